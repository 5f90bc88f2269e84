from itertools import pairwise
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.models.local.backend import RERANK_MODEL, LocalBackend
from crawler.passages.picking import score_passages
from policies.errors import ModelError
from policies.passages.scores import ANSWER_SCORE, LIKELY_ANSWER, MIN_SCORE
from tests.crawler.passages.samples import ANSWER, OTHER, QUESTION, filler, page, pick, with_models
from tests.labelled import passages as passage_sets
from tests.needs import shared

EVERY_SCORER = pytest.mark.parametrize("choice", ["none", "local"])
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


@pytest.fixture
def read_by_models(monkeypatch):
    """Every chunk that the embedder reads."""
    seen, late_matches = [], LocalBackend.late_matches

    def reading(self, question, texts):
        seen.extend(body for _, body in texts)
        return late_matches(self, question, texts)

    monkeypatch.setattr(LocalBackend, "late_matches", reading)
    return seen


@given(
    st.lists(st.sampled_from(PIECES), max_size=150).map("".join),
    st.integers(1, 900),
    st.sampled_from([0, 0.3, 1]),
)
def test_passages_are_exact_apart_ordered_and_within_the_cap(text, page_chars, min_score):
    passages = pick(text, page_chars=page_chars, min_score=min_score)
    assert all(it.text.strip() and text[it.start : it.end] == it.text for it in passages)
    assert sum(len(it.text) for it in passages) <= page_chars
    assert all(1 >= a.score >= b.score >= min_score for a, b in pairwise(passages))
    in_order = sorted(passages, key=lambda it: it.start)
    assert all(text[a.end : b.start].strip() for a, b in pairwise(in_order))
    assert passages or min_score or not text.strip()


@EVERY_SCORER
def test_the_answer_is_saved_and_the_rest_is_not(choice):
    [passage] = pick(page(), choice)
    assert passage.text == f"## Kitchen\n\n{ANSWER}"
    assert passage.heading == "Kitchen"
    assert passage.score >= ANSWER_SCORE


@EVERY_SCORER
def test_an_irrelevant_page_saves_nothing_unless_the_least_score_is_zero(choice):
    text = page(answer="Prices rise when a currency is weak.")
    assert pick(text, choice) == []
    assert pick(filler(60), choice, min_score=0)


@EVERY_SCORER
def test_an_answer_outscores_a_page_that_is_only_on_the_subject(choice):
    on_subject = page(
        answer="Sourdough bread is sold in most bakeries, and many people like its sharp taste."
    )
    answering, related = (pick(it, choice)[0].score for it in (page(), on_subject))
    assert answering >= ANSWER_SCORE > related >= MIN_SCORE


@EVERY_SCORER
def test_a_broad_question_gets_one_long_passage(choice):
    steps = (
        f"Step {n} of a database migration alters one table, and is recorded once done." for n in range(14)
    )
    section = "## Migrations\n\n" + "\n\n".join(steps)
    text = f"{filler(20)}\n\n{section}\n\n## Other\n\n{filler(20)}"
    assert [it.text for it in pick(text, choice, "database migrations")] == [section]


def test_the_title_speaks_for_the_text_below_it():
    text = "Leave it for twelve hours, until it has doubled in size."
    assert pick(text) == []
    assert pick(text, page={"title": "Letting sourdough bread rise"})


@pytest.mark.parametrize("choice", ["none", "local"])
def test_text_without_spaces_is_searched(choice):
    text = (
        "今天港口的天气很好，许多船只停靠在码头。" * 30
        + "酸面包需要发酵十二个小时。"
        + "乐队正在排练新的交响曲。" * 30
    )
    assert "十二个小时" in pick(text, choice, "酸面包需要发酵多久？", page_chars=300)[0].text


@pytest.mark.parametrize(
    "question",
    ["Wie lange muss ein Sauerteigbrot gehen?", "面包在烘烤前需要发酵多久？", "酸面包需要发酵多久？"],
)
def test_models_find_the_answer_in_another_language(question):
    assert ANSWER in pick(page(), "local", question, page_chars=300)[0].text


def test_models_find_a_paraphrase_that_shares_no_word():
    text = page(8, answer="A physician should examine any infant whose temperature stays high overnight.")
    assert "physician" in pick(text, "local", "When does a baby with fever need a doctor?")[0].text


def test_a_huge_page_in_another_language_costs_no_more(read_by_models):
    text = page(400, answer=f"Notes on baking with sourdough. {OTHER[0]}\n\n{ANSWER}")
    assert ANSWER in pick(text, "local", "Wie lange muss ein Sauerteigbrot gehen?")[0].text
    assert len(read_by_models) <= 32


@pytest.mark.parametrize("chunking", ["none", "naive", "late", "long-late"])
def test_every_way_to_embed_finds_the_answer(chunking):
    assert ANSWER in pick(page(), "local", chunking=chunking)[0].text


def test_an_unpromising_page_gets_only_a_glance(read_by_models):
    assert pick(filler(60), "local", best={QUESTION: ANSWER_SCORE}) == read_by_models == []
    assert pick(filler(60), "local", best={QUESTION: 0}) == []
    assert len(read_by_models) <= 3


def test_model_work_does_not_grow_with_the_page(read_by_models):
    assert ANSWER in pick(page(20_000), "local")[0].text
    assert len(read_by_models) < 60


def test_a_page_is_read_closely_only_if_it_could_reach_the_bar(read_by_models):
    text = page(answer="Most bakeries sell a sourdough loaf, and many people like its sharp taste.")
    assert pick(text, "local", best={QUESTION: 0.99}) == read_by_models == []
    assert pick(text, "local", best={QUESTION: 0.99}, min_score=MIN_SCORE)
    assert pick(page(), "local", best={QUESTION: 0.99})


def test_a_reranker_that_the_user_names_has_a_say():
    [plain], [reranked] = pick(page(), "local"), pick(page(), "local", rerank_model=RERANK_MODEL)
    assert reranked.text == plain.text
    assert ANSWER_SCORE <= reranked.score != plain.score


def test_a_chunk_scores_for_the_best_wording_of_the_question():
    assert pick(page(), question="Wann ist der Teig fertig?") == []
    assert ANSWER in pick(page(), question="Wann ist der Teig fertig?", rewrites=[QUESTION])[0].text


@EVERY_SCORER
def test_each_part_of_a_question_gets_its_own_passage(choice):
    other = "Which instrument does the orchestra tune to?"
    text = f"## Kitchen\n\n{ANSWER}\n\n## Ice\n\n{OTHER[2]}\n\n## Music\n\n{OTHER[3]}"
    passages = pick(text, choice, f"{QUESTION} {other}")
    best_for = {it.heading: max(it.part_scores, key=it.part_scores.get) for it in passages}
    assert best_for == {"Kitchen": QUESTION, "Music": other}


@EVERY_SCORER
def test_saved_passages_are_scored_for_a_new_question_on_the_same_scale(choice):
    passages = [("Notes", "Ice", OTHER[2]), ("Notes", "Kitchen", ANSWER)]
    unrelated, answering = with_models(lambda models: score_passages(QUESTION, passages, models), choice)
    assert unrelated[QUESTION] < MIN_SCORE < ANSWER_SCORE <= answering[QUESTION]


def likes_glaciers(question, texts):
    return [0.9 if "glacier" in text else 0.1 for text in texts]


async def likes_glaciers_later(question, texts):
    return likes_glaciers(question, texts)


@pytest.mark.parametrize("scorer", [likes_glaciers, likes_glaciers_later])
def test_a_users_scorer_has_the_last_word(scorer):
    passages = pick(page(), scorer=scorer)
    assert {it.score for it in passages} == {0.9}
    assert all("glacier" in it.text and ANSWER not in it.text for it in passages)


@pytest.mark.parametrize(
    ("scores", "complaint"),
    [([], "0 scores for 1 texts"), ([7], "from 0 to 1"), ([float("nan")], "nan"), (None, "one number")],
)
def test_unusable_scores_are_named(scores, complaint):
    with pytest.raises(ModelError, match=complaint):
        pick(ANSWER, scorer=lambda question, texts: scores)


@pytest.mark.parametrize(("name", "floor"), [("SQuAD", 0.85), ("XQuAD", 0.9), ("QMSum", 0.42)])
def test_words_alone_keep_their_quality_on_public_sets(name, floor):
    cases = passage_sets.public(shared("passages"))[name]
    picked = (pick(case.text, question=case.question, page_chars=case.chars, min_score=0) for case in cases)
    assert fmean(case.credit(passages) for case, passages in zip(cases, picked, strict=True)) >= floor


def test_sharing_a_language_seldom_makes_a_page_relevant():
    best = []
    for language in ("th", "hi", "tr", "zh"):
        xquad = passage_sets.documents(shared("passages"), "xquad")
        one, other = (it for it in xquad if it["lang"] == language)
        saved = [pick(other["text"][:6000], "local", asked["question"]) for asked in one["questions"][::30]]
        best += [passages[0].score if passages else 0 for passages in saved]
    assert fmean(map(bool, best)) <= 0.2
    assert max(best) < LIKELY_ANSWER


def test_an_answer_in_another_language_is_found_late_in_a_crawl_too():
    question = "¿Cuánto tiempo tiene que fermentar el pan de masa madre?"
    assert ANSWER in pick(page(), "local", question, best={question: LIKELY_ANSWER})[0].text


def test_a_rewrite_counts_for_the_part_of_the_question_that_it_rewords():
    question = "When was the harbour dredged, and how much time must a loaf be left to prove?"
    rewrite = "How long must a loaf of sourdough bread rise before it is baked?"
    assert pick(ANSWER, question=question) == []
    [found] = pick(ANSWER, question=question, rewrites=[rewrite])
    harbour, loaf = found.part_scores.values()
    assert loaf > LIKELY_ANSWER > harbour
