"""Whether the passages answer a question, and what is missing if they do not."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal

from policies.answers.names import Name, names_in
from policies.answers.parts import Part, parts_of
from policies.answers.results import Finding
from policies.passages.scores import bar, log_odds
from policies.text.languages import is_foreign
from policies.text.query import query_for

Outcome = Literal["answered", "partial", "not_found"]

_WEIGHTS = tomllib.loads((files(__package__) / "weights.toml").read_text("utf-8"))
_RIVAL = 5  # the place of the passage with which the best one is compared
_MAX_LEAD = 1.0  # in log-odds; on a very small site, any passage is far ahead of the rest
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
    odds, lead = evidence(question, part, findings)
    confidence = odds + _WEIGHTS["lead"] * lead
    if confidence >= _WEIGHTS["answered"]:
        return "answered", []
    return "partial" if confidence >= _WEIGHTS["partial"] else "not_found", []


def evidence(question: str, part: Part, findings: Sequence[Finding]) -> tuple[float, float]:
    """Return the log-odds of a part's best passage, and its lead over the others of its site.

    A site that lacks the answer tends to have many passages that come equally near. On other sites, such
    passages are more likely to say the same, so they do not count against it.
    """
    # Passages that Forage 0.1.0 saved have one score, for the whole question.
    scored = [(it.scores.get(part.query, it.scores.get(question, 0.0)), it.site) for it in findings]
    best, site = max(scored, default=(0.0, ""))
    rivals = sorted((score for score, other in scored if other == site), reverse=True)[_RIVAL - 1 :]
    lead = log_odds(best) - log_odds(max([bar(best), *rivals]))
    return log_odds(best), min(max(lead, 0.0), _MAX_LEAD)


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
