import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.research.plans import ResearchPlan, is_due, open_questions, read_plan

BLANK = ResearchPlan("Do otters sleep?", "m", 0)
LINKS = ["http://a.test/1", "http://a.test/2"]


def read(reply, earlier=()):
    return read_plan(
        reply if isinstance(reply, str) else json.dumps(reply), BLANK, LINKS, [BLANK.question], earlier
    )


def test_a_plan_is_found_inside_prose_and_fences():
    assert read('Sure!\n```json\n{"rewrites": ["Otter rest"]}\n``` Anything else?').rewrites == (
        "Otter rest",
    )


def test_a_url_can_be_named_only_by_its_number():
    plan = read({"read": [2, "1", 2, 0, -1, 9, True, "http://b.test/"], "gaps": ["Is http://b.test/x up?"]})
    assert (plan.read, plan.gaps) == ((LINKS[1], LINKS[0]), ("Is up?",))


def test_nothing_is_proposed_twice_and_gaps_run_out():
    earlier = [replace(BLANK, gaps=("A?", "B?"), searches=("kelp",))]
    plan = read(
        {"gaps": ["do otters sleep?", "a?", "C?", "D?"], "searches": ["Kelp", "raft", "raft"]}, earlier
    )
    assert (plan.gaps, plan.searches) == (("C?",), ("raft",))


@pytest.mark.parametrize(
    ("missing", "expected"), [("more", [0, 10, 30, 70]), (None, [0, 10, 30, 70]), ("", [0, 10])]
)
def test_the_model_is_asked_a_few_times_and_not_once_it_is_content(missing, expected):
    made = []
    for pages in range(1000):
        if open_questions([BLANK.question], made) and is_due(made, pages):
            made.append(replace(BLANK, pages=pages, missing=missing))
    assert [plan.pages for plan in made] == expected


texts = st.text() | st.sampled_from(["\ud83d", "a\0\x1b[31m", "x " * 500])
values = st.recursive(st.none() | st.integers() | texts, st.lists)


@given(st.dictionaries(st.sampled_from(["missing", "rewrites", "searches", "gaps", "read"]), values) | texts)
def test_any_reply_gives_a_small_plan_of_printable_text(reply):
    plan = read(reply)
    said = [*plan.rewrites, *plan.searches, *plan.gaps]
    assert len(said) <= 8
    assert all(0 < len(text) <= 200 and text.isprintable() for text in said)
    assert set(plan.read) <= set(LINKS)
