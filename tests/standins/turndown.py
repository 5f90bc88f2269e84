"""HTML to Markdown in Reader's manner. It shares no code with Forage, so that it can check Forage."""

import re
from contextlib import suppress

from ada_url import join_url

_UNSEEN = "script, style, noscript, template, svg, iframe, select, textarea, img"
_FURNITURE = (
    "nav, aside, footer, body > header, [role=navigation], [role=banner], [role=contentinfo], "
    "[class*=sidebar], [id*=sidebar], [class*=breadcrumb], [class~=footer], #footer, [class~=menu], "
    "[hidden], [style*='display:none']"
)
_BLOCKS = {"p", "div", "section", "article", "main", "header", "footer", "nav", "aside", "form", "figure"}
_BLOCKS |= {"dl", "dt", "dd", "details", "summary", "address", "center", "caption", "tr", "td", "th"}
_MARKS = {"b": "**", "strong": "**", "i": "_", "em": "_"}
_SPACE = re.compile(r"[ \t\r\n\f]+")
_SPECIAL = re.compile(r"[\\*`\[\]_]")
_BLANK_LINES = re.compile(r" ?\n(?: ?\n)+(?: (?! ))?")


def absolute(href, base):
    with suppress(ValueError):
        return join_url(base, href or "")
    return None


def article(tree, base):
    """The main article; or, as with Reader, the whole page if that is under 30% of it. Prunes the tree."""
    if tree.body is None:
        return ""
    _remove(tree, _UNSEEN)
    whole, cut = tree.body, type(tree)(tree.body.html)  # `clone` fails on a page with <?xml
    _remove(cut, _FURNITURE)
    main = cut.css_first("main, [role=main], article") or cut.body
    chosen = main if main and len(main.text()) >= 0.3 * len(whole.text()) else whole
    try:
        return _tidy(_inside(chosen, base))
    except RecursionError:
        return chosen.text()


def _remove(tree, selector):
    for node in reversed(tree.css(f":is({selector}):not(html, body)")):
        node.decompose()


def _tidy(markdown):
    return _BLANK_LINES.sub("\n\n", markdown).strip()


def _inside(node, base):
    return "".join([_convert(child, base) for child in node.iter(include_text=True)])


def _one_line(node, base):
    return " ".join(_inside(node, base).split())


def _convert(node, base):
    tag = node.tag
    if tag == "-text":
        return _SPECIAL.sub(r"\\\g<0>", _SPACE.sub(" ", node.text_content))
    if tag in _BLOCKS:
        return f"\n\n{_inside(node, base).strip(' ')}\n\n"
    if tag == "a":
        return _link(node, base)
    if tag in ("code", "tt", "kbd"):
        return f"`{text}`" if (text := " ".join(node.text().split())) else ""
    if tag in _MARKS:
        inner = _inside(node, base)
        text = inner.strip()
        return inner.replace(text, _MARKS[tag] + text + _MARKS[tag]) if text and "\n" not in text else inner
    if tag in ("h1", "h2", "h3", "h4", "h5", "h6"):
        return f"\n\n{'#' * int(tag[1])} {_one_line(node, base)}\n\n"
    if tag == "pre":
        return "\n\n```\n" + node.text().strip("\n") + "\n```\n\n"
    if tag in ("ul", "ol"):
        return _list(node, base)
    if tag == "table" and not node.css_first("td table, pre"):
        return _table(node, base)
    if tag == "blockquote":
        return "\n\n> " + _tidy(_inside(node, base)).replace("\n", "\n> ") + "\n\n"
    return {"br": "\n", "hr": "\n\n* * *\n\n"}.get(tag) or _inside(node, base)


def _link(node, base):
    url = absolute(node.attrs["href"], base) if "href" in node.attrs else None
    if url is None or url.startswith("javascript:"):
        return _inside(node, base)
    title = " ".join((node.attrs.get("title") or "").split()).replace('"', '\\"')
    target = url.replace("(", "\\(").replace(")", "\\)") + (f' "{title}"' if title else "")
    return f"[{_one_line(node, base)}]({target})"


def _list(node, base):
    items = []
    for number, item in enumerate(node.iter(), 1):
        marker = f"{number}." if node.tag == "ol" else "*"
        if text := _tidy(_convert(item, base)):
            items.append(f"{marker:<3} " + text.replace("\n", "\n    "))
    return "\n\n" + "\n".join(items) + "\n\n"


def _table(node, base):
    rows = [[_one_line(cell, base).replace("|", "\\|") for cell in row.iter()] for row in node.css("tr")]
    if not any(rows):
        return ""
    width = max(map(len, rows))
    rows[:1] = [rows[0] + [""] * (width - len(rows[0])), ["---"] * width]
    return "\n\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows) + "\n\n"
