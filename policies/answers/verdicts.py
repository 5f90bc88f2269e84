"""Whether the passages answer a question, and what is missing if they do not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from policies.answers.names import Name, names_in
from policies.answers.parts import Part, parts_of
from policies.answers.results import Finding
from policies.passages.scores import ANSWER_SCORE
from policies.text.languages import is_foreign
from policies.text.query import query_for

Outcome = Literal["answered", "partial", "not_found"]

PARTIAL_SCORE = 0.6  # few answers score less, while the best that a site without one has to offer often does
_LEADING = 3  # passages by which the language of the results is told


@dataclass(frozen=True, slots=True)
class Verdict:
    """Whether a question is answered."""

    question: str
    verdict: Outcome
    missing: tuple[str, ...]  # the names and parts that no passage covers
    passage: int | None  # the id of the best one, unless nothing was found


def judge(question: str, findings: Sequence[Finding]) -> Verdict:
    """Return the verdict on a question's best passages, which are in the order of its results."""
    parts = parts_of(question)
    outcomes: list[Outcome] = []
    missing: list[str] = []
    for part in parts:
        outcome, absent = judge_part(question, part, findings)
        outcomes.append(outcome)
        missing += absent or [part.text] * (outcome != "answered" and len(parts) > 1)
    outcome = outcomes[0] if len(set(outcomes)) == 1 else "partial"
    passage = None if outcome == "not_found" else findings[0].id
    return Verdict(question, outcome, tuple(dict.fromkeys(missing)), passage)


def judge_part(question: str, part: Part, findings: Sequence[Finding]) -> tuple[Outcome, list[str]]:
    """Return the verdict on one part of a question, and those of its names that no passage mentions."""
    if absent := _absent_names(question, part, findings):
        return "not_found", [name.text for name in absent]
    # Passages that Forage 0.1.0 saved have one score, for the whole question.
    best = max((it.scores.get(part.query, it.scores.get(question, 0.0)) for it in findings), default=0.0)
    return "answered" if best >= ANSWER_SCORE else "partial" if best >= PARTIAL_SCORE else "not_found", []


def describe(verdict: Verdict) -> str:
    """Return a verdict as a sentence or two, with what is missing."""
    if verdict.verdict == "answered":
        return "Answered."
    parts = {part.text for part in parts_of(verdict.question)}
    names = [each for each in verdict.missing if each not in parts]
    gaps = [f"No passage mentions {' or '.join(names)}."] if names else []
    gaps += [f"No passage clearly covers “{each}”." for each in verdict.missing if each in parts]
    if verdict.verdict == "not_found":
        return " ".join(["Not found.", *gaps])
    return " ".join(["Partly answered.", *(gaps or ["The passages come close, but none clearly answers."])])


def _absent_names(question: str, part: Part, findings: Sequence[Finding]) -> list[Name]:
    text = " ".join(f"{finding.text} {finding.source}" for finding in findings)
    language = query_for(question).language
    absent = [name for name in names_in(part.query) if not name.is_in(text)]
    if absent and findings and is_foreign(" ".join(it.text for it in findings[:_LEADING]), language):
        return [name for name in absent if not name.is_translatable]
    return absent
