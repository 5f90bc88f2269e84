"""Small operations on text that storage, extraction and messages share."""

_READ_PER_KEPT_CHAR = 10  # bounds the work on a huge text that is mostly spaces


def storable(text: str) -> str:
    """Return the text at the same length, without what a database refuses: NUL and lone surrogates."""
    text = text.replace("\0", " ")
    return text if text.isascii() else text.encode(errors="replace").decode()


def clipped_line(text: str, max_chars: int) -> str:
    """Return the start of the text as one line, with single spaces."""
    return " ".join(text[: _READ_PER_KEPT_CHAR * max_chars].split())[:max_chars]


def counted(number: int, noun: str, plural: str = "") -> str:
    """Return "1 page" or "1,200 pages"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
