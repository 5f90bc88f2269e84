from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.errors import UsageError
from policies.ranking import score
from policies.ranking.candidate import MAX_LABEL_CHARS, MAX_SOURCES, Candidate, Mark, Tier, pool, query_hash
from policies.ranking.features import NAMED_PRIOR, Preferences, Ranker
from policies.ranking.relevance import OPEN_PARTS, Matcher, QuestionStats, best_cosines
from policies.ranking.stats import VisitStats
from policies.text.query import query_for
from policies.urls import paths, traps

QUESTION = "How do I descale an espresso machine?"
TODAY = date(2026, 6, 1)


def ranker(question=QUESTION, **preferences):
    return Ranker([question], Preferences(diversity=8, **preferences), TODAY)


def total(by, path="/page", group=None, languages=(), **evidence):
    link = Candidate(f"https://example.org{path}", **evidence)
    return score.total(by.link_parts(link, path, VisitStats(), group or VisitStats(), languages), by.weights)


def test_words_count_in_the_anchor_the_path_and_the_context():
    by = ranker()
    in_anchor, in_path = total(by, label="Descaling"), total(by, "/descaling.html", label="Stone")
    assert in_anchor == in_path > total(by, label="Stone", context="on descaling") > total(by, label="Stone")


def test_a_rare_word_counts_for_more_than_a_common_one():
    by, questions = ranker(), [QuestionStats(QUESTION)]
    for _ in range(200):
        by.count_link(questions, Candidate("https://example.org/x", "espresso"), "/x")
    by.update(questions)
    assert total(by, label="descale") > total(by, label="espresso") > total(by)


def test_a_word_that_leads_nowhere_decays():
    by, questions = ranker(), [QuestionStats(QUESTION)]
    by.count_visit(questions, Candidate("https://example.org/x", "espresso"), "/x", [0.0])
    by.count_visit(questions, Candidate("https://example.org/x", "descale"), "/x", [1.0])
    by.update(questions)
    assert total(by, label="descale") > total(by, label="espresso")


def test_sheer_link_count_loses_to_one_relevant_word():
    by, crowd = ranker(), VisitStats(links=10**7)
    popular = total(by, "/a/b/c/d/page", crowd, sources=MAX_SOURCES)
    popular += score.total(by.host_parts("https://big.example", crowd), by.weights)
    assert total(by, label="descale") > popular


def test_a_url_in_the_question_beats_a_seed_which_beats_any_link():
    heaviest = dict.fromkeys(list(ranker().weights)[1:], score.MAX_WEIGHT)
    by = ranker(weights=heaviest)
    best = {"label": QUESTION, "searched": 1, "similarity": 1, "reranker": 1, "referred": 1, "share": 1}
    assert total(by, tier=Tier.IN_QUESTION) > total(by, tier=Tier.SEED, **best)
    assert total(by, "/a.zip", tier=Tier.SEED, attempts=3) > total(by, **best)


def test_freshness_matters_only_when_recent_things_are_wanted():
    def lead_of_the_newer(by):
        return total(by, date="2026-05", date_source="feed") - total(by, date="2015-05", date_source="feed")

    assert 0 < lead_of_the_newer(ranker()) < 20
    assert lead_of_the_newer(ranker("What is the latest espresso machine?")) > 400
    assert lead_of_the_newer(ranker(recent=True)) > 400
    assert lead_of_the_newer(ranker(since=date(2020, 1, 1))) > 400


def test_a_translation_loses_unless_it_is_in_the_language_of_the_question():
    by = ranker("Wie entkalke ich eine Maschine für Espresso?")
    de, en, fr = (total(by, f"/{code}/page", languages=["de", "en", "fr"]) for code in ("de", "en", "fr-FR"))
    assert de > en > fr


def test_a_site_in_one_foreign_language_loses_nothing():
    assert total(ranker(), "/de/page", languages=["de"]) == total(ranker(), "/en/page")


def test_every_weight_that_the_first_release_named_is_accepted():
    names = """relevance similarity reranker search referrer hub share frequency cluster learned depth
    freshness language format retries host_relevance host_popularity host_learned diversity blocklist"""
    given = dict.fromkeys(names.split(), 1.0)
    assert score.weights(given, recent=False).items() >= given.items()


def test_gated_hosts_and_hosts_with_walls_rank_lower():
    by = ranker()
    assert by.host_parts("https://www.wsj.com", VisitStats())["blocklist"] == -1
    assert by.host_parts("https://notwsj.com", VisitStats())["blocklist"] == 0
    assert by.host_parts("https://notwsj.com", VisitStats(visits=3, walls=2))["blocklist"] == -1
    assert ranker(gated=["notwsj.com"]).host_parts("https://wsj.com", VisitStats())["blocklist"] == 0


@pytest.mark.parametrize(
    "weights", [{"relevence": 1}, {"relevance": -4}, {"depth": float("nan")}, {"requested": 1}]
)
def test_a_wrong_weight_is_refused_by_name(weights):
    with pytest.raises(UsageError, match=next(iter(weights))):
        score.weights(weights, recent=False)


visit_stats = st.builds(
    lambda links, visits, paid, lost: VisitStats(
        links, visits, visits * paid, int(visits * lost), int(visits * lost)
    ),
    st.integers(0, 10**8),
    st.integers(0, 10**6),
    st.floats(0, 1),
    st.floats(0, 1),
)


@given(st.text(), st.text(), st.integers(0, 10**4), visit_stats, visit_stats)
def test_every_part_is_bounded(label, context, depth, group, host):
    by = ranker(recent=True)
    link = Candidate("https://example.org/x", label, context, depth=depth, sources=MAX_SOURCES)
    parts = tuple(
        (by.link_parts(link, "/x", host, group) | by.host_parts("https://example.org", host)).values()
    )
    assert all(-1 <= part <= 1 for part in parts)


@given(st.lists(st.lists(st.sampled_from(["next", "home", "descale", "espresso", "x" * 30]), max_size=3)))
def test_pooling_keeps_every_word_of_the_question_in_bounded_room(anchors):
    mask, known = query_for(QUESTION).mask, Candidate("https://example.org/", sources=0)
    labels = [" ".join(words) for words in anchors]
    for label in labels:
        known = pool(known, Candidate(known.url, label), mask)
    assert mask(known.label) == mask(" ".join(labels))
    assert len(known.label) <= MAX_LABEL_CHARS
    assert known.sources == min(len(labels), MAX_SOURCES)


def test_models_are_asked_again_only_when_a_link_says_more():
    mask = query_for(QUESTION).mask
    known = Candidate("https://example.org/", "Care and upkeep at home", similarity=0.1, reranker=0.2)
    same, more = (pool(known, Candidate(known.url, label), mask) for label in ("Next", "Descaling"))
    assert (same.reranker, same.marks) == (0.2, 0)
    assert (more.reranker, more.marks) == (None, Mark.STALE)


def test_cosines_are_ranked_alike_on_any_scale():
    def similarities(cosines):
        question = QuestionStats(QUESTION)
        question.note_cosines(cosines)
        return list(map(Matcher(query_for(QUESTION), question, share=1.0).similarity, cosines))

    wide, narrow = similarities([0.0, 0.2, 0.9]), similarities([0.5, 0.6, 0.95])
    assert wide == pytest.approx(narrow, abs=0.02)
    assert wide[0] < wide[1] < 0 < wide[2]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/cal/2027/03", "/cal/1999/12/31"),
        ("/cal/2027/march", "/cal/2028/april"),
        ("/list?page=2&sort=up", "/list?page=900&sort=down"),
        ("/shop/shop/shop/", "/a/b/a/b/a/"),
    ],
)
def test_endless_paths_share_a_shape(one, other):
    assert paths.shape(one) == paths.shape(other) is not None
    assert other.startswith(paths.fixed_start(one))


def test_an_ordinary_path_has_no_shape():
    assert [paths.shape(path) for path in ("/", "/docs/intro.html", "/guide/")] == [None] * 3


def test_a_gist_ignores_numbers_and_headings_but_not_words():
    text = "# {0}\n\nThere are no events at all on {0} {1} this year, so please look again {2}."
    assert traps.gist(text.format("May", 1, "soon")) == traps.gist(text.format("June", 22, "soon"))
    assert traps.gist(text.format("May", 1, "soon")) != traps.gist(text.format("May", 1, "later"))


def test_a_search_result_for_an_answered_part_gives_way():
    first, second = "How long does sourdough bread rise?", "Which ferry takes dogs to the island?"
    by = Ranker([f"{first} {second}"], Preferences(diversity=8), TODAY)

    def strengths(open_parts):
        by.update([QuestionStats(f"{first} {second}", queries={OPEN_PARTS: open_parts})])
        hits = (
            Candidate("https://example.org/x", searched=1, searched_for=query_hash(it))
            for it in (first, second)
        )
        return [by.link_parts(hit, "/x", VisitStats(), VisitStats())["search"] for hit in hits]

    assert strengths([first, second]) == strengths([]) == [1, 1]
    assert strengths([second]) == [pytest.approx(0.3), 1]


def test_a_link_for_a_part_that_seems_answered_counts_half():
    first, second = "How long does sourdough bread rise?", "Which ferry takes dogs to the island?"
    question = f"{first} {second}"

    def relevances(open_parts):
        matcher = Matcher(query_for(question), QuestionStats(question, queries={OPEN_PARTS: open_parts}), 1)
        return [matcher.relevance(label, "") for label in ("Sourdough bread", "Dogs on the ferry")]

    bread, ferry = relevances([first, second])
    assert bread > 0
    assert relevances([second]) == [pytest.approx(bread / 2), ferry]


def test_a_share_shrinks_the_lead_of_a_cosine_but_not_its_lag():
    for_open_part, for_answered_part = [0.6, 0.4, 0.5], [0.4, 0.7, 0.4]
    best = best_cosines([for_open_part, for_answered_part], [1, 0.5], of_question=[0.2, 0.2, 0.2])
    assert best == pytest.approx([0.3, 0.3, 0.2])


@pytest.mark.parametrize(
    ("question", "label", "marks", "is_named"),
    [
        ("Does the ferry of Seaways take dogs?", "The Seaways timetable", 0, True),
        ("Seaways is slow. Does its ferry take dogs?", "Seaways", 0, True),
        ("Does the ferry of Seaways take dogs?", "Ferry timetables", 0, False),
        ("Does the ferry of Seaways take dogs?", "Seaways", Mark.EXTERNAL, False),
        ("Does the ferry of Seaways take dogs? When is high tide?", "Boats", Mark.EXTERNAL, True),
    ],
)
def test_a_seeds_link_may_name_the_site_that_a_question_is_about(question, label, marks, is_named):
    by, origin = Ranker([question], Preferences(diversity=8), TODAY), "https://seaways.example"
    origin = origin if marks else "https://example.org"
    assert by.names_host(Candidate(f"{origin}/", label, depth=1, marks=marks), origin) is is_named


def test_only_a_named_host_gains_for_being_unexplored():
    by = ranker()
    closest = Candidate("https://example.org/x", QUESTION, similarity=1.0)
    by.update([QuestionStats(QUESTION, links=1000, cosines=[10, 1.0, 0.2])])
    priors = (NAMED_PRIOR, by.host_prior(closest, "/x"))
    gains = [by.host_parts("https://example.org", VisitStats(prior=it))["unexplored"] for it in priors]
    assert gains == [1, 0]
