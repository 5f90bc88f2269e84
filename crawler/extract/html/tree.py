"""Parsing HTML, within limits that keep the parser's time and memory in proportion to the page.

The HTML standard has a parser search the open elements for each new tag, compare each attribute with
those before it, and reopen every unclosed `<b>` in each later paragraph. All three are quadratic.
"""

import re
from collections import defaultdict

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from policies.errors import Fault, PageError

MAX_CHARS = 50_000_000
MAX_ELEMENTS = 1_000_000
MAX_DEPTH = 5_000
MAX_ATTRIBUTES = 2_000
_MAX_SEARCH_STEPS = 1_000_000_000  # the depth, summed over all tags
_MAX_REOPENED = 300_000
_SMALL_TAGS, _SMALL_CHARS = 20_000, 400_000  # a smaller page cannot hold up the parser for long

_FORMATTING = "b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_FORMATTING_TAG = re.compile(rf"<(?=[^/adhlp])(?i:{_FORMATTING})[\s/][^>]{{0,999}}")
_TOKEN = re.compile(
    r"<(?:!--.*?(?:-->|\Z)|(script|style|textarea)[\s>](?:[^<]++|<(?!/\1))*+"
    r"""|(a|span|code)(?: [\w-]{1,40}="[^"<>]{0,200}"){0,9}>[^<]*+</\2>"""  # the commonest, opened and closed
    r"""|(/?)([a-z][^\s/>]*+)((?:[^>=]++|=\s*+"[^"]*+"?|=\s*+'[^']*+'?|=)*+))""",
    re.I | re.S,
)
_ATTRIBUTE = re.compile(r"""[^\s/=]+(?:\s*=\s*(?:"[^"]*"?|'[^']*'?|\S*))?""")
_REOPENED = frozenset(_FORMATTING.split("|"))
_NEVER_NESTED_TAGS = "a area base br col embed frame hr img input link meta param source track wbr"
_NEVER_NESTED = frozenset(_NEVER_NESTED_TAGS.split())
_END_IMPLIED = frozenset(("p", "li", "dt", "dd", "td", "th", "tr", "option"))
_CONTAINERS = _END_IMPLIED | {"div", "ul", "ol", "dl", "table", "select", "section", "article", "pre", "svg"}
_SIBLINGS = {"dt": "dd", "th": "td"}


def parse(html: str) -> LexborHTMLParser:
    """Raises PageError for markup past the limits."""
    check_length(html)
    tags = html.count("<")
    if tags > MAX_ELEMENTS and tags - html.count("</") > MAX_ELEMENTS:
        raise _refusal(f"has more than {MAX_ELEMENTS:,} elements")
    if tags > _SMALL_TAGS or len(html) > _SMALL_CHARS or _may_reopen_much(html, tags):
        _Nesting().check(html)
    return LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)


def check_length(text: str) -> None:
    if len(text) > MAX_CHARS:
        raise _refusal(f"is longer than {MAX_CHARS:,} characters")


def _may_reopen_much(html: str, tags: int) -> bool:
    """Only formatting tags that differ in their attributes can pile up."""
    return tags > 2000 and len(set(_FORMATTING_TAG.findall(html))) * tags > _MAX_REOPENED


class _Nesting:
    """A rough copy of the parser's stack of open elements, at a constant cost for each tag."""

    def __init__(self) -> None:
        self._open: list[tuple[str, str]] = []  # name and attributes
        self._containers = [""]
        self._counts: defaultdict[str, int] = defaultdict(int)  # of open containers
        self._unclosed: set[tuple[str, str]] = set()

    def check(self, html: str) -> None:
        steps = reopened = 0
        for token in _TOKEN.finditer(html):
            _, leaf, slash, name, attributes = token.groups()
            if leaf:
                steps += 2 * len(self._open)
                reopened += len(self._unclosed)
            elif name:
                name = name.lower()
                steps += len(self._open)
                if slash:
                    self._end(_SIBLINGS.get(name, name))
                else:
                    self._start(_SIBLINGS.get(name, name), attributes)
                    reopened += len(self._unclosed)
            if steps > _MAX_SEARCH_STEPS or reopened > _MAX_REOPENED:
                raise _refusal("leaves too many elements unclosed")

    def _start(self, name: str, attributes: str) -> None:
        if len(attributes) > 2 * MAX_ATTRIBUTES and len(_ATTRIBUTE.findall(attributes)) > MAX_ATTRIBUTES:
            raise _refusal(f"has an element with more than {MAX_ATTRIBUTES:,} attributes")
        if name in _CONTAINERS:
            if self._containers[-1] == "p":
                self._end("p")
            if name == "tr" and self._containers[-1] == "td":
                self._end("td")
            if name in _END_IMPLIED and self._containers[-1] == name:
                self._end(name)
            self._containers.append(name)
            self._counts[name] += 1
        elif name in _NEVER_NESTED or (self._counts["svg"] and attributes.endswith("/")):
            return
        self._open.append((name, attributes))
        if len(self._open) > MAX_DEPTH:
            raise _refusal(f"nests elements more than {MAX_DEPTH:,} deep")

    def _end(self, name: str) -> None:
        if name not in _CONTAINERS:
            if self._open and self._open[-1][0] == name:
                self._open.pop()
            elif self._unclosed and name in _REOPENED:
                self._unclosed.pop()
        elif self._counts[name]:
            closed = None
            while closed != name:
                element = closed, _ = self._open.pop()
                if closed in _CONTAINERS:
                    self._counts[self._containers.pop()] -= 1
                if closed in _REOPENED:
                    self._unclosed.add(element)
                elif closed == "td":  # formatting does not outlive a cell
                    self._unclosed.clear()


def _refusal(problem: str) -> PageError:
    return PageError(Fault.UNFIT, f"the page {problem}")
