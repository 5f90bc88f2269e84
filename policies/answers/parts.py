"""Splits a question that asks several things into its parts, each with a query that stands alone."""

import re
from functools import lru_cache
from typing import NamedTuple

from policies.answers.names import names_in
from policies.text.query import query_for

MAX_PARTS = 6


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})\\b"


_QUESTION_WORD = _any_of(
    """what which who whom whose when where why how  was welche[mnrs]? wer wann wo warum wie
    qué cuál(?:es)? quién(?:es)? cuándo dónde cómo cuánt[oa]s? por\\squé  quel(?:le)?s? quand où pourquoi
    comment combien  quale quali chi quando dove perché quant[oaie]  qual quais quem onde  wat welke waar hoe
    что какой какая какие кто когда где почему как сколько"""
)
_AUXILIARY = _any_of("do does did is are can could should will would must has have")
_AND = _any_of("and also und y et e en и")
_ASKS = re.compile(rf"\b{_QUESTION_WORD}|(?:^|[.,:] ){_AUXILIARY}|[?？]", re.IGNORECASE)
_JOINT = re.compile(
    rf"""(?<=[?？]) \s* (?:{_AND},?\s+)* (?=[^\s?？!"”')])
      | [,;] \s+ (?:{_AND},?\s+)+
      | (?<=\w\s) {_AND} \s+ (?=¿?{_QUESTION_WORD})
      | [,;] \s+ (?=¿?{_QUESTION_WORD} [^?]* ,\ {_AND}\ {_QUESTION_WORD}) | ; \s+""",
    re.IGNORECASE | re.VERBOSE,
)
_PRONOUN = re.compile(
    r"\b"
    + _any_of("it its that this they them their there he his she her es das dies dazu eso ello cela ça"),
    re.IGNORECASE,
)
_COMPARES = re.compile(r"\b(?:differ|diffé|difer|compar|untersch|vergleich|vs\b|versus|respectively)", re.I)
_BETWEEN_NAMES = re.compile(rf",? (?:{_AND}|or|vs\.?|versus|from|with|to) |, ", re.IGNORECASE)
_COMPARING_VERB = re.compile(r"^ (?:differ|compare) (?:in|for|on|when)\b")  # no passage on one of them has it
_COMPARED_PAIR = re.compile(
    r"""\b(?: (?:do|between) \ (\w+) \ and \ (\w+) (?= \ (?:differ|compare|in|for|when)\b | [?,] | $ )
            | (\w+) \ (?:vs\.?|versus) \ (\w+) )""",
    re.IGNORECASE | re.VERBOSE,
)

# A later part leans on the one before it if it has at most so many keywords
_KEYWORDS_WITH_PRONOUN, _KEYWORDS_WITHOUT_NAME = 3, 2


class Part(NamedTuple):
    """One thing that a question asks."""

    text: str  # as the question has it
    query: str  # with what it leaves unsaid


@lru_cache(maxsize=256)
def parts_of(question: str) -> tuple[Part, ...]:
    """Return the parts of a question, in order. One that asks a single thing is its own only part."""
    parts: list[Part] = []
    for clause in _clauses(question):
        query = _standing_alone(clause, parts[-1].query) if parts else clause
        parts += _compared(query) or [Part(clause, query)]
    parts = list({part.query: part for part in parts}.values())
    return tuple(parts) if 1 < len(parts) <= MAX_PARTS else (Part(question, question),)


def _clauses(question: str) -> list[str]:
    """Return the stretches that each ask something. Text that asks nothing stays with its neighbour."""
    clauses: list[str] = []
    start = 0
    for joint in _JOINT.finditer(question):
        before, after = question[start : joint.start()], question[joint.end() :]
        has_subject = clauses or len(before.split()) > 2 or before.endswith("？")  # unlike "When and where"
        if (
            has_subject
            and _ASKS.search(before)
            and _ASKS.search(after if before[-1] in "?？" else after[:-1])
        ):
            clauses.append(before.strip())
            start = joint.end()
    return [*clauses, question[start:].strip()]


def _standing_alone(clause: str, previous: str) -> str:
    """Return a query for a clause such as "and what does Django do about it?"."""
    keywords, has_names = query_for(clause).terms, bool(names_in(clause))
    most = _KEYWORDS_WITH_PRONOUN if _PRONOUN.search(clause) else 0 if has_names else _KEYWORDS_WITHOUT_NAME
    if len(keywords) > most:
        return clause
    if not has_names:
        return f"{previous.rstrip('?？')}, {clause}"
    earlier_names = " ".join(name.text for name in names_in(previous))
    subject = [word for word in query_for(previous).keywords[1:] if word not in earlier_names]
    return f"{clause.rstrip('?？')}: {' '.join(subject)}?"


def _compared(clause: str) -> list[Part]:
    """Return a part for each of the names that a clause compares, with the others left out of its query."""
    if not _COMPARES.search(clause):
        return []
    run: list[tuple[int, int]] = []
    for start, end in _comparable(clause):
        if not (run and _BETWEEN_NAMES.fullmatch(clause, run[-1][1], start)):
            if len(run) > 1:
                break
            run = []
        run.append((start, end))
    if len(run) < 2:
        return []
    before, after = clause[: run[0][0]], _COMPARING_VERB.sub("", clause[run[-1][1] :])
    return [Part(clause[start:end], before + clause[start:end] + after) for start, end in run]


def _comparable(clause: str) -> list[tuple[int, int]]:
    """Return the spans of a clause's names. A plain word that is compared with one counts too."""
    spans = {(start := clause.index(name.text), start + len(name.text)) for name in names_in(clause)}
    for pair in _COMPARED_PAIR.finditer(clause):
        both = {pair.span(group) for group in range(1, len(pair.groups()) + 1) if pair[group]}
        if both & spans:
            spans |= {it for it in both if not any(start < it[1] and it[0] < end for start, end in spans)}
    return sorted(spans)
