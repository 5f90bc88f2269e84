"""The search forms of a page."""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.page import SearchForm
from policies.urls import resolve

_MAX_FORMS = 20
_TEXT_TYPES = ("text", "search")
_PRIVATE_TYPES = frozenset(("password", "email", "file", "tel"))


def search_forms(tree: LexborHTMLParser, url: str, base: str) -> list[SearchForm]:
    """The distinct forms that send one line of text by GET."""
    found = (_search_form(form, url, base) for form in tree.tags("form")[:_MAX_FORMS])
    return list(dict.fromkeys(filter(None, found)))


def _search_form(form: LexborNode, url: str, base: str) -> SearchForm | None:
    if (form.attrs.get("method") or "get").lower() != "get":
        return None
    controls = [(_type(node), node) for node in form.css("input, select, textarea")]
    fields = [node.attrs.get("name") for kind, node in controls if kind in _TEXT_TYPES]
    if len(fields) != 1 or not fields[0] or any(kind in _PRIVATE_TYPES for kind, _ in controls):
        return None
    written = (form.attrs.get("action") or "").strip()
    action = resolve(written, base) if written else url
    if action is None or form.css_first("textarea"):
        return None
    return SearchForm(action, fields[0], tuple(_defaults(controls)), has_action=bool(written))


def _type(control: LexborNode) -> str:
    return (control.attrs.get("type") or "text").lower() if control.tag == "input" else control.tag or ""


def _defaults(controls: list[tuple[str, LexborNode]]) -> Iterator[tuple[str, str]]:
    """The names and values that a browser would send beside the text, if nothing else were touched."""
    for kind, node in controls:
        attributes = node.attributes
        if not (name := attributes.get("name")) or "disabled" in attributes:
            continue
        if kind == "hidden":
            yield name, attributes.get("value") or ""
        elif kind in ("checkbox", "radio") and "checked" in attributes:
            yield name, attributes.get("value") or "on"
        elif kind == "select" and (option := node.css_first("option[selected]") or node.css_first("option")):
            yield name, option.attributes.get("value", option.text().strip()) or ""
