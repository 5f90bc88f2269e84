"""The robots directives of a page, from its `<meta name="robots">` tags and its X-Robots-Tag header."""

import re

NOFOLLOW, NOSNIPPET = "nofollow", "nosnippet"
OBEYED = frozenset({NOFOLLOW, NOSNIPPET})

_MAX_CHARS = 2000
_SYNONYMS = {"none": ("noindex", NOFOLLOW), "max-snippet:0": (NOSNIPPET,)}
_DIRECTIVE = re.compile(r"[\w-]+(?: *: *[\w-]+)?")
_FOR_AGENT = re.compile(r"(?:^|,) *(?!max-|unavailable_after)([a-z][\w.-]*) *:")


def parse(text: str) -> frozenset[str]:
    """Return the directives in a list, in lower case and with their synonyms added."""
    found = [directive.replace(" ", "") for directive in _DIRECTIVE.findall(text[:_MAX_CHARS].lower())]
    return frozenset(found).union(*(_SYNONYMS.get(directive, ()) for directive in found))


def in_header(header: str, user_agent: str) -> frozenset[str]:
    """Return the directives of an X-Robots-Tag header that apply to this crawler.

    `googlebot: nofollow` addresses one crawler, and so do the directives after it.
    """
    our_name = re.split(r"[/\s]", user_agent.lower())[0]
    for_all, *addressed = _FOR_AGENT.split(header.lower())
    ours = (text for name, text in zip(addressed[::2], addressed[1::2], strict=True) if name == our_name)
    return parse(",".join([for_all, *ours]))
