import asyncio
import subprocess
import sys
from itertools import pairwise
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.config.settings import Picking
from crawler.models.local.backend import LocalBackend
from crawler.passages.cascade import pick_passages
from policies.errors import ModelError
from policies.passages.fusion import ANSWER_SCORE, MIN_SCORE
from tests.crawler.passages.samples import ANSWER, OTHER, QUESTION, filler, page, with_models
from tests.labelled import passages as passage_sets
from tests.needs import shared

EVERY_SCORER = pytest.mark.parametrize(
    ("choice", "thorough"), [("none", True), ("local", True), ("local", False)]
)
PIECES = [
    "bread ",
    "rise. ",
    "Other words ",
    "\n",
    "\n\n",
    "# Sourdough\n\n",
    "```\n",
    " " * 70,
    "面包。",
    "x" * 99,
]


def pick(question, text, choice="none", *, thorough=True, title="", scorer=None, **picking):
    return with_models(
        lambda models: pick_passages(
            question, text, Picking(**picking), models, title=title, thorough=thorough
        ),
        choice,
        scorer=scorer,
    )


@pytest.fixture
def read_by_models(monkeypatch):
    """Every text that reaches a local model."""
    seen = []
    score_pairs, embed_groups = LocalBackend.score_pairs, LocalBackend.embed_groups

    def scoring(self, question, texts):
        seen.extend(texts)
        return score_pairs(self, question, texts)

    def embedding(self, groups):
        seen.extend(text for group in groups for text in group)
        return embed_groups(self, groups)

    monkeypatch.setattr(LocalBackend, "score_pairs", scoring)
    monkeypatch.setattr(LocalBackend, "embed_groups", embedding)
    return seen


@given(
    st.lists(st.sampled_from(PIECES), max_size=150).map("".join),
    st.integers(1, 900),
    st.sampled_from([0, 0.3, 1]),
)
def test_passages_are_exact_apart_ordered_and_within_the_cap(text, page_chars, min_score):
    passages = asyncio.run(pick_passages(QUESTION, text, Picking(page_chars, min_score), None))
    assert all(it.text.strip() and text[it.start : it.end] == it.text for it in passages)
    assert sum(len(it.text) for it in passages) <= page_chars
    assert all(1 >= a.score >= b.score >= min_score for a, b in pairwise(passages))
    in_order = sorted(passages, key=lambda it: it.start)
    assert all(text[a.end : b.start].strip() for a, b in pairwise(in_order))
    assert passages or min_score or not text.strip()


@EVERY_SCORER
def test_the_answer_is_saved_and_the_rest_is_not(choice, thorough):
    [passage] = pick(QUESTION, page(), choice, thorough=thorough)
    assert passage.text == f"## Kitchen\n\n{ANSWER}"
    assert passage.heading == "Kitchen"
    assert passage.score >= ANSWER_SCORE


@EVERY_SCORER
def test_an_irrelevant_page_saves_nothing_unless_the_least_score_is_zero(choice, thorough):
    text = page(answer="Prices rise when a currency is weak.")
    assert pick(QUESTION, text, choice, thorough=thorough) == []
    assert pick(QUESTION, filler(60), choice, thorough=thorough, min_score=0)


@EVERY_SCORER
def test_an_answer_outscores_a_page_that_is_only_on_the_subject(choice, thorough):
    on_subject = page(
        answer="Sourdough bread is sold in most bakeries, and many people like its sharp taste."
    )
    answering, related = (
        pick(QUESTION, it, choice, thorough=thorough)[0].score for it in (page(), on_subject)
    )
    assert answering >= ANSWER_SCORE > related >= MIN_SCORE


@EVERY_SCORER
def test_a_broad_question_gets_one_long_passage(choice, thorough):
    steps = (
        f"Step {n} of a database migration alters one table, and is recorded once done." for n in range(14)
    )
    section = "## Migrations\n\n" + "\n\n".join(steps)
    text = f"{filler(20)}\n\n{section}\n\n## Other\n\n{filler(20)}"
    assert [it.text for it in pick("database migrations", text, choice, thorough=thorough)] == [section]


def test_the_title_speaks_for_the_text_below_it():
    text = "Leave it for twelve hours, until it has doubled in size."
    assert pick(QUESTION, text) == []
    assert pick(QUESTION, text, title="Letting sourdough bread rise")


@pytest.mark.parametrize("choice", ["none", "local"])
def test_text_without_spaces_is_searched(choice):
    text = (
        "今天港口的天气很好，许多船只停靠在码头。" * 30
        + "酸面包需要发酵十二个小时。"
        + "乐队正在排练新的交响曲。" * 30
    )
    assert "十二个小时" in pick("酸面包需要发酵多久？", text, choice, page_chars=300)[0].text


@pytest.mark.parametrize("question", ["Wie lange muss ein Sauerteigbrot gehen?", "酸面包需要发酵多久？"])
def test_models_find_the_answer_in_another_language(question):
    assert ANSWER in pick(question, page(), "local", page_chars=300)[0].text


def test_models_find_a_paraphrase_that_shares_no_word():
    text = page(8, answer="A physician should examine any infant whose temperature stays high overnight.")
    assert "physician" in pick("When does a baby with fever need a doctor?", text, "local")[0].text


def test_a_huge_page_in_another_language_is_sampled_and_then_searched(read_by_models, monkeypatch):
    monkeypatch.setattr("crawler.passages.cascade._EMBEDDED_BYTES", 12_000)
    text = page(400, answer=f"Notes on baking with sourdough. {OTHER[0]}\n\n{ANSWER}")
    assert ANSWER in pick("Wie lange muss ein Sauerteigbrot gehen?", text, "local")[0].text
    assert len("".join(read_by_models)) < len(text) / 3


@pytest.mark.parametrize("chunking", ["none", "naive", "late", "long-late"])
def test_every_way_to_embed_finds_the_answer(chunking):
    assert ANSWER in pick(QUESTION, page(), "local", chunking=chunking)[0].text


def test_models_are_spared_where_words_settle_it(read_by_models):
    assert pick(QUESTION, filler(60), "local") == []
    assert pick(QUESTION, page(answer="Prices rise."), "local", thorough=False) == []
    assert read_by_models == []


def test_model_work_does_not_grow_with_the_page(read_by_models):
    assert ANSWER in pick(QUESTION, page(20_000), "local")[0].text
    assert len(read_by_models) < 60


def test_lexical_picking_imports_no_numpy():
    code = (
        "import asyncio, sys; from crawler.picking import *;"
        "assert asyncio.run(pick_passages('bread', 'Bread.', Picking(), None)); print('numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def likes_glaciers(question, texts):
    return [0.9 if "glacier" in text else 0.1 for text in texts]


async def likes_glaciers_later(question, texts):
    return likes_glaciers(question, texts)


@pytest.mark.parametrize("scorer", [likes_glaciers, likes_glaciers_later])
def test_a_users_scorer_has_the_last_word(scorer):
    passages = pick(QUESTION, page(), scorer=scorer, thorough=False)
    assert {it.score for it in passages} == {0.9}
    assert all("glacier" in it.text and ANSWER not in it.text for it in passages)


@pytest.mark.parametrize(
    ("scores", "complaint"),
    [([], "0 scores for 1 texts"), ([7], "from 0 to 1"), ([float("nan")], "nan"), (None, "one number")],
)
def test_unusable_scores_are_named(scores, complaint):
    with pytest.raises(ModelError, match=complaint):
        pick(QUESTION, ANSWER, scorer=lambda question, texts: scores)


@pytest.mark.parametrize(("name", "floor"), [("SQuAD", 0.85), ("XQuAD", 0.9), ("QMSum", 0.42)])
def test_words_alone_keep_their_quality_on_public_sets(name, floor):
    cases = passage_sets.public(shared("passages"))[name]
    picked = (pick(case.question, case.text, page_chars=case.chars, min_score=0) for case in cases)
    assert fmean(case.credit(passages) for case, passages in zip(cases, picked, strict=True)) >= floor


@pytest.mark.parametrize("language", ["th", "hi", "tr"])
def test_sharing_a_language_does_not_make_a_page_relevant(language):
    one, other = (it for it in passage_sets.documents(shared("passages"), "xquad") if it["lang"] == language)
    saved = [pick(asked["question"], other["text"][:6000], "local") for asked in one["questions"][::60]]
    assert not any(saved)
