"""Text that a page ships as data, for its scripts to put in place. No script is run.

Next.js, Nuxt, Inertia, Discourse and their like send a page's content as JSON beside an empty frame.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html import escape

import pyromark
from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.extract.html.elements import label

_MAX_DATA_CHARS = 3_000_000
_MAX_ANSWER_CHARS = 5000
_QUESTION_TAGS = ("h2", "h3", "h4", "h5", "dt")
_MAX_DEPTH = 60
_LEAST_PROSE_CHARS = 30
_HOLDERS = "script:not([src]), [data-page], [data-preloaded], [data-props], [data-react-props]"
_DATA_ATTRIBUTES = ("data-page", "data-preloaded", "data-props", "data-react-props")
_ASSIGNMENT = re.compile(r"""\w["'\]]*\s*=\s*(?:JSON\.parse\()?(?=\{\s*"|\[\s*[{"]|"\{)""")
_FLIGHT = re.compile(r"__next_f\.push\(")  # React Server Components, as Next.js streams them
_FLIGHT_ROW = re.compile(r"^[0-9a-f]+:(?=[\[{])", re.M)
_TEXT_KEY = re.compile(
    r"(?:body|content|text|html|markdown|md|rendered|cooked|answer|paragraphs?|children|value|instructions)$",
    re.I,
)
_SUMMARY_KEY = re.compile(r"(?:description|summary|excerpt|intro|lead|abstract)$", re.I)
_TITLE_KEYS = ("title", "headline", "heading", "question", "name")
_INTERFACE_KEY = re.compile(
    r"i18n|locale|translation|messages|strings|dictionary|config|setting|seo|meta|cookie|consent|footer|nav|menu"
    r"|error|notfound|theme|emoji",
    re.I,
)
_ELEMENTS = frozenset(
    [
        "p",
        "div",
        "section",
        "li",
        "ul",
        "ol",
        "h1",
        "h2",
        "h3",
        "h4",
        "table",
        "tr",
        "td",
        "th",
        "a",
        "b",
        "strong",
        "em",
        "span",
        "nav",
        "footer",
    ]
)
_MARKUP = re.compile(r"</(?:p|div|li|h[1-6]|td|a|strong|em|span)>")
_SENTENCE = re.compile(r"\w\w \w+ \w.*[\w)\"”%][.!?](?:\s|$)|[。！？]")
_CODE = re.compile(r"[{};]\s*[\w.#-]+\s*[:({]|\{\{")
_decode = json.JSONDecoder(strict=False).raw_decode


def shipped_html(tree: LexborHTMLParser) -> str:
    """The prose in a page's data, as HTML. Empty if there are only summaries, as any page has of itself."""
    collector = _Collector()
    for value in _data(tree):
        collector.visit("", value, 0)
    return "".join(collector.parts) if collector.has_text else ""


def place_answers(tree: LexborHTMLParser) -> None:
    """Put each answer in a page's FAQ data after its question, where the page shows the question alone."""
    scripts = tree.css('script[type="application/ld+json"]')
    items = [item for script in scripts for value in _parsed(script.text()) for item in _objects(value, 0)]
    answers = {
        label(str(item.get("name"))): LexborHTMLParser(answer["text"][:_MAX_ANSWER_CHARS]).text(separator=" ")
        for item in items
        if isinstance(answer := item.get("acceptedAnswer"), dict) and isinstance(answer.get("text"), str)
    }
    for question in tree.css("h2, h3, h4, h5, dt, summary, button"):
        answer = answers.pop(label(question.text()), "")
        if answer and not _is_answered(question):
            holder = (
                question.parent if question.parent and question.parent.tag in _QUESTION_TAGS else question
            )
            holder.insert_after(LexborHTMLParser(f"<p>{escape(answer)}</p>").css("p")[0])


def _is_answered(question: LexborNode) -> bool:
    """Whether some text follows a question before the next question does."""
    node = question
    for _ in range(_MAX_DEPTH):
        if node.next is None:
            if node.parent is None:
                break
            node = node.parent
            continue
        node = node.next
        if text := node.text(strip=True):
            return "?" not in text[-3:] and node.tag not in ("script", "footer")
    return False


class _Collector:
    """Gathers each distinct text of some JSON values, in order, under the title beside it."""

    def __init__(self) -> None:
        self.parts: dict[str, None] = {}
        self.has_text = False
        self._title = ""

    def visit(self, key: str, value: object, depth: int) -> None:
        if depth > _MAX_DEPTH:
            return
        if isinstance(value, str):
            self._string(key, value, depth)
        elif isinstance(value, list) and _is_element(value):
            self._add(_element_html(value, depth), is_text=True)
        elif isinstance(value, list):
            for item in value:
                self.visit(key, item, depth + 1)
        elif isinstance(value, dict):
            self._object(value, depth)

    def _object(self, fields: dict[str, object], depth: int) -> None:
        titles = [title for title in map(fields.get, _TITLE_KEYS) if isinstance(title, str)]
        if titles:
            self._title = titles[0]
        for key, value in fields.items():
            if not _INTERFACE_KEY.search(key) and value not in titles:
                self.visit(key, value, depth + 1)
        if titles:
            self._title = ""

    def _string(self, key: str, text: str, depth: int) -> None:
        if len(text) < _LEAST_PROSE_CHARS:
            return
        is_text = not key or bool(_TEXT_KEY.search(key))  # Nuxt's values stand in one list, without keys
        if text.startswith(('{"', '[{"')):
            for value in _parsed(text):
                self.visit(key, value, depth + 1)
        elif _MARKUP.search(text):
            self._add(text, is_text=is_text)
        elif (
            (is_text or _SUMMARY_KEY.search(key)) and _SENTENCE.search(text[:1000]) and not _CODE.search(text)
        ):
            self._add(pyromark.html(text.encode(errors="replace").decode()), is_text=is_text)

    def _add(self, html: str, *, is_text: bool) -> None:
        if html not in self.parts:
            if self._title:
                self.parts[f"<h2>{escape(self._title)}</h2>"] = None
            self.parts[html], self._title = None, ""
            self.has_text |= is_text and len(re.sub("<[^>]*>", "", html)) >= _LEAST_PROSE_CHARS


def _data(tree: LexborHTMLParser) -> Iterator[object]:
    """The JSON values that a page holds, and any whole texts."""
    flight = []
    for node in dict.fromkeys(tree.css(_HOLDERS)):
        attributes = node.attributes
        kind, source = (attributes.get("type") or "").lower(), node.text() if node.tag == "script" else ""
        if not source:
            yield from (value for name in _DATA_ATTRIBUTES for value in _parsed(attributes.get(name) or ""))
        elif "json" in kind:
            yield from _parsed(source)
        elif "markdown" in kind:
            yield source.strip()
        elif push := _FLIGHT.search(source):
            flight += [it[-1] for it in _parsed(source, push.end()) if isinstance(it, list) and it]
        elif assignment := _ASSIGNMENT.search(source, 0, 2000):
            yield from _parsed(source, assignment.end())
    rows = "".join(part for part in flight if isinstance(part, str))
    for row in _FLIGHT_ROW.finditer(rows):
        yield from _parsed(rows[row.end() : rows.find("\n", row.end()) % (len(rows) + 1)])


def _parsed(source: str, start: int = 0) -> Iterator[object]:
    """The JSON value that begins at `start`, if there is one."""
    if len(source) <= _MAX_DATA_CHARS:
        with suppress(ValueError, RecursionError):
            yield _decode(source[start:].lstrip())[0]


def _objects(value: object, depth: int) -> Iterator[dict[str, object]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list) and depth < _MAX_DEPTH:
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _objects(inner, depth + 1)


def _is_element(value: list[object]) -> bool:
    """Whether a list is React's `["$", tag, key, properties]` for an element of running text."""
    return len(value) >= 4 and value[0] == "$" and str(value[1]) in _ELEMENTS and isinstance(value[3], dict)


def _element_html(value: object, depth: int) -> str:
    if isinstance(value, str):
        return "" if re.match(r"\$[^$]", value) else escape(value.removeprefix("$"))  # "$L1" is a reference
    if not isinstance(value, list) or depth > _MAX_DEPTH:
        return str(value) if type(value) in (int, float) else ""
    if len(value) < 4 or value[0] != "$" or not isinstance(value[3], dict):
        return "".join(_element_html(item, depth + 1) for item in value)
    inner, href = _element_html(value[3].get("children"), depth + 1), value[3].get("href")
    if isinstance(href, str):
        return f'<a href="{escape(href)}">{inner}</a>'
    if str(value[1]) in _ELEMENTS:
        return f"<{value[1]}>{inner}</{value[1]}>"
    return "" if value[1] in ("script", "style", "title") else inner
