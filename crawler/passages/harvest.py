"""Harvesting: all of a page's text that is on a topic, as passages of even size."""

import asyncio
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from crawler.config.settings import Picking
from crawler.models import Models
from crawler.page import Page
from policies import urls
from policies.passages import topics
from policies.passages.chunking import Section, sections
from policies.passages.even import even_spans
from policies.passages.selection import Passage
from policies.ranking.candidate import Candidate
from policies.text.credentials import redact
from policies.text.languages import code_of, language_of
from policies.text.query import query_for
from policies.urls import translations
from policies.urls.scope import Scope, site

ON_TOPIC = 0.3  # the least score that is kept; a missed page costs a corpus more than a stray one

_SECTION_HANDICAP = 1.5  # in log-odds: a section of a page that is on something else is seldom on the topic
_FOREIGN_HANDICAP = 1.0  # cosines alone are easily misled
_SURE = 0.6  # from here a page is kept whole, even if only some of its headings name the topic
_LEAST_PRIOR = 0.5
_MAX_SECTIONS_ASKED = 40
_LEAST_CHARS = 60
_OPENING_CHARS = 300
_NAME_CHARS = 120


class Subject(NamedTuple):
    """A page or a section that may be on the topic."""

    name: str
    title: str
    text: str


async def harvest_passages(topic: str, page: Page, picking: Picking, models: Models | None) -> list[Passage]:
    """Return the page's passages in order: all of it if it is on the topic, else any sections that are."""
    min_score = ON_TOPIC if picking.min_score is None else picking.min_score
    text = page.text
    edges = [at for doubt in page.doubtful if doubt.prior < _LEAST_PRIOR for at in (doubt.start, doubt.end)]
    every_section = list(sections(text, edges))
    main = [it for it in every_section if bisect_right(edges, it.start) % 2 == 0]  # outside boilerplate
    link_texts = {link.text for link in page.links if link.in_main_text}
    own = await asyncio.to_thread(topics.own_sections, text, main, link_texts)
    if not own:
        return []
    query, whole = query_for(topic), subject_of(page)
    is_foreign = language_of(text, page.language) != query.language
    [score] = await _scores(topic, [whole], models, is_foreign)
    scores = dict.fromkeys(own, score)
    headed = [it for it in own if query.mask(_name_of(it))]
    only_sections_name_it = headed and not query.mask(f"{whole.name} {whole.title}") and score < _SURE
    if score < min_score or (only_sections_name_it and min_score):
        asked = (own if is_foreign else headed)[:_MAX_SECTIONS_ASKED]
        parts = [Subject(_name_of(it), _name_of(it), text[it.start : it.end]) for it in asked]
        found = await _scores(topic, parts, models, is_foreign, _SECTION_HANDICAP)
        scores = dict(zip(asked, found, strict=True))
    kept = {section: score for section, score in scores.items() if score >= min_score}
    return await asyncio.to_thread(list, _passages(text, every_section, kept, picking.passage_chars))


def has_edition_for(topic: str, page: Page, scope: Scope) -> bool:
    """Tell whether a page in another language offers an edition in the topic's, which the crawl may read."""
    wanted = query_for(topic).language
    offered = (
        it.url for it in page.links if wanted == (code_of(it.hreflang) or translations.named_by(it.text))
    )
    home = {site(urls.key(page.url).origin)}
    return language_of(page.text, page.language) != wanted and any(
        not scope.refusal(Candidate(url), home) for url in offered
    )


def subject_of(page: Page) -> Subject:
    return Subject(topics.page_name(redact(page.url), page.title), page.title, page.text)


async def features(topic: str, subjects: Sequence[Subject], models: Models | None) -> list[dict[str, float]]:
    """Return each subject's features. They include cosines if the embedder's scale is known."""
    query = query_for(topic)
    found = await asyncio.to_thread(lambda: [topics.word_features(query, *each) for each in subjects])
    if models and models.calibrated:
        texts = [
            text for it in subjects for text in (it.name[-_NAME_CHARS:], it.title[:_NAME_CHARS], _opening(it))
        ]
        cosines = await models.similarity(topic, texts)
        for at, each in enumerate(found):
            name, title, opening = cosines[3 * at : 3 * at + 3]
            each |= {"name_cosine": max(name, title), "opening_cosine": opening}
    return found


async def _scores(
    topic: str, subjects: Sequence[Subject], models: Models | None, is_foreign: bool, handicap: float = 0.0
) -> list[float]:
    found = await features(topic, subjects, models)
    if models and models.calibrated:
        scores = [topics.probability(each, "both", handicap) for each in found]
        across = [topics.probability(each, "cosines", handicap + _FOREIGN_HANDICAP) for each in found]
        return list(map(max, scores, across)) if is_foreign else scores  # there, words say little
    by_words = [topics.probability(each, "words", handicap) for each in found]
    if models is None or not subjects:
        return by_words
    reranked = await models.rerank(topic, [_opening(each) for each in subjects])
    return list(reranked) if models.is_custom else list(map(max, by_words, reranked))


def _name_of(section: Section) -> str:
    """A section's last two headings, less the outermost, which is the page's own."""
    return " ".join(section.headings[1:][-2:] or section.headings)


def _opening(subject: Subject) -> str:
    return f"{subject.title[:_NAME_CHARS]}: {subject.text[:_OPENING_CHARS]}"


def _passages(
    text: str, every_section: Sequence[Section], kept: dict[Section, float], passage_chars: int
) -> Iterator[Passage]:
    """Cut each run of neighbouring sections, so that short ones share a passage."""
    starts = [section.start for section in every_section]
    for is_kept, group in groupby(every_section, kept.__contains__):
        run = list(group)
        if not is_kept or run[-1].end - run[0].start < _LEAST_CHARS:
            continue
        for start, end in even_spans(text, run[0].start, run[-1].end, passage_chars):
            section = every_section[bisect_right(starts, start) - 1]
            heading = "".join(section.headings[-1:])
            yield Passage(text[start:end], start, end, kept[section], heading, section.headings)
