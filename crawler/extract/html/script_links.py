"""Addresses that a script would open, where the markup spells them out. No script is run."""

import re

from crawler.extract.html.blocks import Attributes

ATTRIBUTES = frozenset(("onclick", "data-href", "data-url", "data-link", "routerlink"))

# A string that is joined to another is only part of an address.
_OPENS = re.compile(
    r"""(?: \blocation(?:\.href)?\s*=\s*
          | \b(?:location\.(?:assign|replace)|open|navigate|router\.push)\(\s* )
        (['"]) ([^'"\s]+) \1 (?!\s*\+)""",
    re.VERBOSE,
)
_PAGE_ARGUMENT = re.compile(r"""\(\s*(['"])([^'"\s]+\.(?:html?|php|aspx?|pdf)(?:\?[^'"\s]*)?)\1\s*[,)]""")
_SENDS_DATA = re.compile(r"\b(?:fetch|ajax|post|confirm|submit|sendBeacon)\b", re.I)
_ADDRESS = re.compile(r"(?:https?:|\.{0,2})/[^\s{}]*|[\w/-]+\.(?:html?|php|aspx?|pdf)(?:[?#]\S*)?")
_MAX_SCRIPT_CHARS = 3000


def scripted_address(attributes: Attributes) -> str | None:
    """The address that a click on this element would open, if any."""
    href = attributes.get("href") or ""
    if ATTRIBUTES.isdisjoint(attributes) and "(" not in href:
        return None
    script = f"{attributes.get('onclick') or ''} {href}"[:_MAX_SCRIPT_CHARS]
    if _SENDS_DATA.search(re.sub(r"""(['"]).*?\1""", "", script)):
        return None  # it acts, and does not merely lead somewhere
    if found := _OPENS.search(script) or _PAGE_ARGUMENT.search(script):
        return found[2].replace("\\/", "/")
    for name in ("data-href", "data-link", "routerlink", "data-url"):
        address = attributes.get(name)
        # Widgets also keep the address of their own data in `data-url`.
        if address and _ADDRESS.fullmatch(address) and (name != "data-url" or _is_clickable(attributes)):
            return address
    return None


def _is_clickable(attributes: Attributes) -> bool:
    return attributes.get("role") == "link" or bool(
        re.search("click|link|card", attributes.get("class") or "")
    )
