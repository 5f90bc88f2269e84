from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.dates.evidence import Dated, Evidence, weigh

TODAY = date(2025, 6, 15)


def weighed(*lines):
    return weigh([Evidence(*line.split()) for line in lines], TODAY)


def test_published_and_modified_each_keep_their_source():
    published, modified = weighed("2024-06-01 json-ld modified", "2019-03-04 meta published")
    assert published == Dated("2019-03-04", "meta", "high")
    assert modified == Dated("2024-06-01", "json-ld", "high")


def test_agreement_raises_confidence_and_repetition_does_not():
    assert weighed("2021-04-17 byline either", "2021-04-17 byline published")[0].confidence == "medium"
    assert weighed("2021-04-17 byline either", "2021-04-17 url published")[0].confidence == "high"


def test_contradiction_lowers_confidence():
    published, _ = weighed("2021-04-17 meta published", "2020-01-01 json-ld published")
    assert published.confidence == "low"


def test_a_month_is_a_witness_for_a_day_inside_it():
    assert weighed("2021-04-17 text either")[0].confidence == "low"
    assert weighed("2021-04-17 text either", "2021-04 url published")[0] == ("2021-04-17", "text", "medium")


@pytest.mark.parametrize("value", ["2025-06-17", "2025-07", "2026", "1970-01-01", "0001-01-01"])
def test_future_and_placeholder_dates_count_for_nothing(value):
    assert weighed(f"{value} json-ld published", f"{value} meta modified") == (None, None)


def test_an_update_is_never_given_as_the_publication():
    assert weighed("2021-04-17 last-modified modified") == (None, ("2021-04-17", "last-modified", "low"))


def test_an_update_before_the_publication_is_dropped():
    assert weighed("2021-04-17 meta published", "2020-01-01 sitemap modified")[1] is None


def test_a_shown_date_that_matches_the_update_does_not_replace_the_publication():
    published, modified = weighed(
        "2019-03-04 label published",
        "2024-06-01 label modified",
        "2024-06-01 meta either",
        "2024-06-01 time either",
    )
    assert (published.value, modified.value, modified.confidence) == ("2019-03-04", "2024-06-01", "high")


def test_a_date_after_the_last_update_is_not_the_pages():
    assert weighed("2020-02-05 byline either", "2020-01-29 label modified")[0] is None


EVIDENCE = st.builds(
    Evidence,
    st.builds(
        lambda day, chars: day.isoformat()[:chars],
        st.dates(date(2024, 12, 28), date(2025, 1, 3)),
        st.sampled_from([4, 7, 10]),
    ),
    st.sampled_from(["meta", "url", "text", "byline", "time", "sitemap", "unheard-of"]),
    st.sampled_from(["published", "modified", "either"]),
)


@given(st.lists(EVIDENCE, max_size=8))
def test_the_verdict_comes_from_the_evidence_whatever_its_order(evidence):
    published, modified = verdict = weigh(evidence, TODAY)
    assert verdict == weigh(evidence[::-1] * 2, TODAY)
    assert {dated[:2] for dated in verdict if dated} <= {item[:2] for item in evidence}
    assert published or not any(item.role == "published" for item in evidence)
    if published and modified:
        assert modified.value >= published.value[: len(modified.value)]
