"""Formulas as one line of text: their TeX source where a page has it, or else MathML written out."""

import re

from selectolax.lexbor import LexborNode

_MAX_DEPTH = 40
_DISPLAY_STYLE = re.compile(r"\{\\(?:display|text)style (.*)\}", re.S)
_ATOM = re.compile(r"[−-]?(?:\d+(?:\.\d+)?|[^\W\d_]+|.)|\([^()]*\)")
_INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065), " ")
_FORMS = {
    "mfrac": "{}/{}",
    "msup": "{}^{}",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "munder": "{}_{}",
    "munderover": "{}_{}^{}",
    "mroot": "{}^(1/{})",
}
_SEPARATORS = {"mtable": "; ", "mtr": ", ", "mfenced": ", "}
_NOT_SHOWN = frozenset(("annotation", "annotation-xml", "mphantom", "-comment"))


def formula(math: LexborNode) -> str:
    """The text of a `<math>` element."""
    tex = math.css_first('annotation[encoding*="tex" i]')
    source = (tex.text() if tex else math.attrs.get("alttext") or "").strip()
    if plain := _DISPLAY_STYLE.fullmatch(source):
        return plain[1]
    return source or _written_out(math, 0).translate(_INVISIBLE_OPERATORS)


def grouped(term: str) -> str:
    """A term as an operand: in brackets, unless it is one number, name or sign."""
    return term if _ATOM.fullmatch(term) else f"({term})"


def _written_out(node: LexborNode, depth: int) -> str:
    tag = node.tag or ""
    children = [child for child in node.iter() if child.tag not in _NOT_SHOWN]
    if not children or depth == _MAX_DEPTH:
        return node.text().strip()
    terms = [_written_out(child, depth + 1) for child in children]
    form = _FORMS.get(tag, "")
    if form.count("{}") == len(terms):
        text = form.format(*map(grouped, terms))
        return f" {text} " if tag == "mfrac" else text  # or one and a half would read 11/2
    text = _SEPARATORS.get(tag, "").join(terms).strip()
    return f"sqrt({text})" if tag == "msqrt" else f"({text})" if tag in ("mfenced", "mtable") else text
