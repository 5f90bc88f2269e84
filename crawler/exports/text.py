"""Page text made safe to show: whatever a page wrote, it stays text."""

import json
import re

# A whole sequence goes, since its remains ("[31m") would be litter.
_ESCAPE_SEQUENCE = (
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|(?:\x1b\]|\x9d)[^\x07\x1b\x9c\x9d\n]*(?:\x07|\x1b\\|\x9c)"
)
# Direction overrides can make text read as other text. The joiners that Persian and emoji need stay.
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_UNSAFE = re.compile(f"{_ESCAPE_SEQUENCE}|{_CONTROL}")
_UNSAFE_IN_JSON = re.compile(f"{_CONTROL}|[\u2028\u2029]")
_LINE_BREAK = re.compile(r"\r\n|[\r\x0b\x0c\x85\u2028\u2029]")


def plain(text: str) -> str:
    """Return the text without escape sequences or control characters, other than newlines and tabs."""
    if text.replace("\n", "").isprintable():  # as nearly all is, and this is far quicker to find out
        return text
    return _UNSAFE.sub("", _LINE_BREAK.sub("\n", text))


def one_line(text: str, max_chars: int | None = None) -> str:
    """Return plain text on a single line, cut with an ellipsis if it is longer than `max_chars`."""
    line = " ".join(plain(text).split())
    return line if max_chars is None or len(line) <= max_chars else line[: max_chars - 1].rstrip() + "…"


def to_json(value: object) -> str:
    """Return JSON on one line that loses nothing, is readable in any script, and is safe on a terminal."""
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))
