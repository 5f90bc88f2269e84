"""The order of results, and what is said of them."""

import pytest

from policies.answers.results import SHORTLISTED, Finding, shortlist
from policies.answers.verdicts import describe, judge

QUESTION = "When does the ferry to Tessel leave?"
SECOND = "Which bakery sells rye bread?"
BOTH = f"{QUESTION} {SECOND}"
TEXT = "The ferry to Tessel leaves the north pier at 9 every morning, and is back before the shops close."


def findings(*scores, query=QUESTION, first_id=1):
    return [Finding(n, f"Tessel note {n}", "", {query: score}) for n, score in enumerate(scores, first_id)]


def ids(question, found):
    return [finding.id for finding in shortlist(question, found)]


def test_weak_passages_are_left_out_once_there_are_better_ones():
    assert ids(QUESTION, findings(0.35, 0.5)) == [2, 1]
    assert ids(QUESTION, findings(0.35, 0.5, 0.95, 0.8)) == [3, 4]
    assert len(ids(QUESTION, findings(*[0.5] * 100))) == SHORTLISTED


def test_a_restatement_is_left_out_unless_it_has_another_fact():
    texts = [f"{TEXT} Dogs travel free.", f"As we said: {TEXT}", TEXT.replace("9", "10")]
    assert ids(
        QUESTION, [Finding(n, text, "", {QUESTION: 0.9 - n / 100}) for n, text in enumerate(texts)]
    ) == [0, 2]


def test_each_part_has_a_place_at_the_top_however_well_the_other_scores():
    found = [*findings(0.99, 0.98, 0.97), *findings(0.5, 0.45, query=SECOND, first_id=4)]
    assert ids(BOTH, found) == [1, 4, 2, 5, 3]


def test_a_next_hop_that_found_an_answer_comes_third():
    hops = [
        *findings(0.8, query="Who founded Seaways?", first_id=5),
        *findings(0.6, query="Who?", first_id=6),
    ]
    assert ids(QUESTION, [*findings(0.7, 0.7, 0.7), *hops]) == [1, 2, 5, 3]


@pytest.mark.parametrize(
    ("scores", "outcome", "passage"),
    [((0.8, 0.4), "answered", 1), ((0.6,), "partial", 1), ((0.4,), "not_found", None)],
)
def test_the_best_score_decides(scores, outcome, passage):
    verdict = judge(QUESTION, findings(*scores))
    assert (verdict.verdict, verdict.missing, verdict.passage) == (outcome, (), passage)


def test_a_fair_passage_answers_only_if_it_stands_out_on_its_site():
    crowd = findings(0.78, 0.77, 0.77, 0.76, 0.76)
    assert judge(QUESTION, crowd).verdict == "partial"
    assert judge(QUESTION, [it._replace(site=f"site {it.id}") for it in crowd]).verdict == "answered"
    assert judge(QUESTION, findings(0.78, 0.6, 0.5, 0.5, 0.5)).verdict == "answered"
    assert judge(QUESTION, findings(*[0.9] * 10)).verdict == "answered"


def test_no_score_makes_up_for_a_missing_name():
    elsewhere = Finding(1, "The ferry to Ellen leaves at nine.", "Timetable", {QUESTION: 0.95})
    assert describe(judge(QUESTION, [elsewhere])) == "Not found. No passage mentions Tessel."
    assert judge(QUESTION, [elsewhere._replace(source="Tessel timetable")]).verdict == "answered"


def test_another_language_may_spell_a_name_its_own_way():
    question = "When does the ferry leave for Munich?"
    text = "Die Fähre nach München legt jeden Morgen um neun Uhr ab, und sie ist am Abend wieder da."
    assert judge(question, [Finding(1, text, "", {question: 0.9})]).verdict == "answered"


def test_a_part_without_an_answer_is_named():
    verdict = judge(BOTH, findings(0.9))
    assert (verdict.verdict, verdict.missing) == ("partial", (SECOND,))
    assert describe(verdict) == f"Partly answered. No passage clearly covers “{SECOND}”."
    assert judge(BOTH, [*findings(0.9), *findings(0.8, query=SECOND)]).verdict == "answered"
    assert judge(BOTH, []).verdict == "not_found"
