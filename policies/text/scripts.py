"""What sets writing systems apart: their characters, as the insides of `[...]`, and their sentence ends."""

import re

THAI = "\u0e00-\u0e7f"
KANA = "\u3040-\u30fa\u30fc"
HAN = "\u3400-\u9fff"
HANGUL = "\uac00-\ud7af"
FULL_WIDTH = "\u3000-\u303f\u30fb\uff00-\uffef"  # the punctuation that goes with Han and kana
CJK = KANA + HAN + HANGUL
UNSPACED = THAI + CJK  # no spaces between words, or (Hangul) endings that no stemmer here removes
MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0980-\u0dff"  # parts of words that `\w` omits

SENTENCE_END = re.compile(
    r"""[.!?।؟。！？\n] (?:
        (?<=[。！？]) [」』）”]?
      | (?<=\n) (?=[-|] \s | \d+\.\s)                           # before a list item or a table row
      | (?<!\n) (?<!\b\w\.) (?<!\b[DM]r\.) ["”’)]? (?=\s+[^\sa-z])  # but not after an initial or "e.g."
    )""",
    re.VERBOSE,
)


def split_sentences(text: str) -> list[str]:
    """Split a text after each sentence and each line. The pieces add up to the text."""
    return [piece for piece in _PIECE.findall(text) if piece]


_PIECE = re.compile(rf"(?s:.*?) (?: (?:{SENTENCE_END.pattern}) [ ]* \n? | \n | \Z )", re.VERBOSE)
