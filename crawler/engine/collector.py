"""What is kept of a page: its facts, and its passages for each question that is new to its text."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256

from crawler.config.settings import Settings
from crawler.engine.rereading import reread
from crawler.fetch.base import Response
from crawler.models import Models
from crawler.page import Page
from crawler.passages.harvest import harvest_passages, has_edition_for
from crawler.passages.picking import outline_of, pick_passages
from policies.answers.names import names_around
from policies.dates.evidence import Evidence, Role, weigh
from policies.passages import revisions
from policies.passages.scores import LIKELY_ANSWER
from policies.passages.selection import Passage
from policies.passages.topics import is_topic
from policies.ranking import link_types, versions
from policies.ranking.freshness import last_updated, within
from policies.reasons import Code, Reason
from policies.research.plans import ResearchPlan, rewrites_of
from policies.text import credentials
from policies.text.languages import language_of
from policies.urls import traps
from storage.corpus.details import Details
from storage.frontier.outcomes import Claim, NewPassage, Outcome, PageFacts
from storage.schema import Stage

_MAX_VALIDATOR_CHARS = 500
_LISTED_DATES: dict[str, Role] = {
    "sitemap": "modified",
    "feed": "published",
    "search": "either",
    "wiki": "modified",
}


class PassageCollector:
    """Picks and dates the passages of each page that a worker reads."""

    def __init__(
        self,
        questions: Sequence[str],
        settings: Settings,
        models: Models | None,
        plans: Sequence[ResearchPlan] = (),
    ) -> None:
        self._rewrites = {question: rewrites_of(plans, question) for question in questions}
        self._questions, self._settings, self._models = questions, settings, models

    async def collect(self, claim: Claim, page: Page, response: Response) -> Outcome:
        """Return the outcome of a page that was read, with its facts and its new passages."""
        page = _without_echoes(page)
        if role := _LISTED_DATES.get(claim.link.date_source):
            page = _redated(page, [Evidence(claim.link.date, claim.link.date_source, role)])
        facts, known, searched = page_facts(page, response.headers, len(self._questions)), claim.known, 0
        if known and known.text_hash == facts.text_hash:
            searched = known.questions
            if not facts.is_dated:  # the same text keeps the dates that were paid for, or listed, before
                facts = facts._replace(**known.dates())
        elif known and claim.saved and not claim.refreshing:  # only a refresh replaces passages
            searched = known.questions
        passages = await self._pick(claim, page, searched) if self._in_range(facts) else []
        if response.more_dates and not facts.is_dated and self._is_worth_dating(passages):
            page = _redated(page, await response.more_dates())
            facts = facts._replace(published=page.published, modified=page.modified)
        if claim.refreshing and not known and not passages:  # it may be a notice, whose date would hide it
            facts = facts._replace(last_modified=None)
        if self._in_range(facts):
            outcome = Outcome(claim, Stage.READ, page=facts, passages=passages)
        else:
            reason = Reason(Code.OTHER, "last updated outside the dates asked for")
            outcome = Outcome(claim, Stage.READ, reason, page=facts._replace(questions=searched))
        return await asyncio.to_thread(reread, outcome, page, searched) if known else outcome

    async def _pick(self, claim: Claim, page: Page, first_question: int) -> list[NewPassage]:
        """Return the page's passages for each question from `first_question` on."""
        questions, picking = list(enumerate(self._questions))[first_question:], self._settings.picking
        weight = versions.authority(claim.link, page.canonical, page.robots)
        topics = [each for each in questions if picking.harvest and is_topic(*each)]
        passages = await self._harvest(claim, page, topics)
        if not (questions := [each for each in questions if each not in topics]):
            return passages
        outline = await outline_of(page, picking)
        for asked, question in questions:
            best = claim.best.get(asked, {question: 0.0})
            if any(each.question_id == asked for each in claim.saved):  # its own may have set the bar
                best = dict.fromkeys(best, 0.0)
            for it in await pick_passages(
                question, outline, picking, self._models, best=best, rewrites=self._rewrites[question]
            ):
                part_scores = {query: score * weight for query, score in it.part_scores.items()}
                scores = None if best.keys() == {question} else part_scores
                names = names_around(question, it.text, page.text)
                details = details_of(it, page)._replace(part_scores=scores, names=names or None)
                passages.append(_new_passage(asked, replace(it, score=it.score * weight), page, details))
        return passages

    async def _harvest(self, claim: Claim, page: Page, topics: list[tuple[int, str]]) -> list[NewPassage]:
        """Return all the text on each topic, unless the page is an old revision, a view or a translation."""
        if not claim.link.is_typed and link_types.is_view(claim.path):
            return []
        return [
            _new_passage(asked, passage, page, details_of(passage, page))
            for asked, topic in topics
            if claim.link.is_typed or not has_edition_for(topic, page, self._settings.scope)
            for passage in await harvest_passages(topic, page, self._settings.picking, self._models)
        ]

    def _in_range(self, facts: PageFacts) -> bool:
        """Tell whether a page is within `--since` and `--until`. One with no date is."""
        wanted = self._settings.preferences
        if not (wanted.since or wanted.until):
            return True
        return within(last_updated(facts.published, facts.modified), wanted.since, wanted.until) is not False

    def _is_worth_dating(self, passages: Sequence[NewPassage]) -> bool:
        """Tell whether to pay for more dates. A weak passage is worth it only if dates were asked about."""
        wanted = self._settings.preferences
        least = 0.0 if wanted.since or wanted.until or wanted.recent else LIKELY_ANSWER
        return any(passage.score >= least for passage in passages)


def page_facts(page: Page, headers: Mapping[str, str], questions: int) -> PageFacts:
    return PageFacts(
        url=page.url,
        title=page.title,
        text_hash=sha256(page.text.encode()).hexdigest(),
        gist=traps.gist(page.text),
        questions=questions,
        fetched_at=datetime.now(UTC).isoformat(timespec="seconds"),
        etag=_validator(headers.get("etag", "")),
        last_modified=_validator(headers.get("last-modified", "")),
        published=page.published,
        modified=page.modified,
        line_hashes=revisions.line_hashes(page.text),
    )


def _new_passage(question_id: int, it: Passage, page: Page, details: Details) -> NewPassage:
    place = it.start, it.end, it.text, it.heading, page.pdf_page(it.start)
    return NewPassage(question_id, *place, it.score, details.dumps())


def details_of(passage: Passage, page: Page) -> Details:
    """Return what is to be kept of a passage besides its text, place and score."""
    published, modified = dates = page.dates_at(passage.start)
    flat_dates = [*(published or [None] * 3), *(modified or [None] * 3)]
    return Details(
        heading_path=passage.heading_path if len(passage.heading_path) > 1 else None,
        columns=passage.columns or None,
        focus=passage.focus or None,
        language=_language(page.text, page.language),
        dates=None if dates == (page.published, page.modified) else flat_dates,
    )


@lru_cache(maxsize=1)  # it is asked for each passage of a page in turn
def _language(text: str, declared: str) -> str:
    return language_of(text, declared)


def _validator(value: str) -> str | None:
    """Only what can be stored, and sent back as a header."""
    return value if 0 < len(value) <= _MAX_VALIDATOR_CHARS and value.isprintable() else None


def _without_echoes(page: Page) -> Page:
    """The page without the token that it was opened with, which the models must not be shown."""
    title, text = (credentials.without_echoes(each, page.url) for each in (page.title, page.text))
    return replace(page, title=title, text=text)


def _redated(page: Page, more: Sequence[Evidence]) -> Page:
    if not more:
        return page
    evidence = [*page.date_evidence, *more]
    published, modified = weigh(evidence, datetime.now(UTC).date())
    return replace(page, published=published, modified=modified, date_evidence=evidence)
