"""What is typed into a search box for a question, and how far to trust what comes back."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from crawler.discovery.base import Hit
from policies import urls
from policies.answers.parts import parts_of
from policies.text.query import query_for

MAX_KEYWORDS = 9  # WordPress takes ten or more for one phrase
MAX_FURTHER_QUERIES = 3
MAX_QUERY_CHARS = 250  # MediaWiki refuses more than 300

_MAX_WEB_QUERY_CHARS = 400
_OPERATOR = re.compile(r'(?<!\S)(?:[-!:<]|(?:site|filetype|ext|in(?:url|title|text)):)[^\s"?,]+')
_MAX_KEYWORD_CHARS = 60
_FIRST_RESULT_STRENGTH = 0.9
_RANK_DECAY = 0.9
_LOOSENING_DECAY = 0.75


@lru_cache(maxsize=32)
def queries_for(question: str) -> tuple[str, ...]:
    """Return up to three queries, each with fewer of the question's words than the one before.

    They hold bare words in lower case, so `site:`, `!bang`, `-word` and `OR` mean nothing to an engine.
    """
    words = [word[:_MAX_KEYWORD_CHARS] for word in query_for(question).keywords]
    opening = question.lstrip()
    best = sorted(words, key=lambda word: _rarity(word, opening.startswith(word)), reverse=True)[
        :MAX_KEYWORDS
    ]
    while len(" ".join(best).lower()) > MAX_QUERY_CHARS:
        best.pop()
    sizes = (len(best), (len(best) + 1) // 2, 2 if len(best) > 4 else 1)
    queries = (" ".join(dict.fromkeys(w.lower() for w in words if w in best[:size])) for size in sizes)
    return tuple(filter(None, dict.fromkeys(queries)))


def web_queries_for(question: str) -> tuple[str, ...]:
    """Return the question as it was asked, which a web engine understands best, and then its keywords.

    What an engine would take for an operator, such as `!important` or `-l`, is put in quotation marks.
    """
    asked = _OPERATOR.sub(r'"\g<0>"', urls.redact(question))
    whole = [asked] if queries_for(question) and len(asked) <= _MAX_WEB_QUERY_CHARS else []
    return tuple(dict.fromkeys([*whole, *queries_for(question)]))


def further_queries(question: str, missing: Sequence[str]) -> list[str]:
    """Return what to ask once a question's first search has led to no answer, the most promising first.

    That is each name or part that is `missing`, then the rarer half of the keywords, and then the other half.
    """
    full, *looser = queries_for(question) or [""]
    others = [word for word in full.split() if looser and word not in looser[0].split()]
    parts = {part.text: part.query for part in parts_of(question)}
    queries = [
        *(parts.get(text, text) for text in missing),
        *looser[:1],
        " ".join(others) * (len(others) > 1),
    ]
    return list(dict.fromkeys(filter(None, queries)))[:MAX_FURTHER_QUERIES]


def by_rank(results: Iterable[Hit], question: str, loosenings: int) -> list[Hit]:
    """Give each hit a strength. Engines' own scores share no scale, so only their order counts."""
    first = _FIRST_RESULT_STRENGTH * _LOOSENING_DECAY**loosenings
    distinct: dict[str, Hit] = {}
    for hit in results:
        distinct.setdefault(hit.url, hit)
    return [
        hit._replace(strength=first * _RANK_DECAY**rank, question=question)
        for rank, hit in enumerate(distinct.values())
    ]


def _rarity(word: str, opens_question: bool) -> tuple[bool, int]:
    """Guess how rare a word is. With no corpus at hand, names and identifiers come first, then long words."""
    cased = word[1:] if opens_question else word
    is_name = cased != cased.lower() or "_" in word or (word[0].isalpha() and word[-1] in "0123456789+#")
    return is_name, len(word)
