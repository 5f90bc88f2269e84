"""One claim, from request to outcome. It writes nothing: the worker commits what it returns."""

import asyncio
import time
from bisect import bisect_right
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from typing import TypeVar

from crawler import parsing, sightings
from crawler.discovery import probes
from crawler.fetching.direct import DirectFetcher
from crawler.fetching.messages import Fetcher, Request, Response
from crawler.fetching.reader import ReaderFetcher
from crawler.fetching.replies import raise_for_status, redirect_target
from crawler.fetching.robots import fetch_robots
from crawler.models import Models
from crawler.page import Page
from crawler.picking import pick_passages
from crawler.setbacks import Setbacks
from crawler.settings import Settings
from policies import politeness, robots, traps, urls
from policies.addresses import Realm
from policies.dates import Evidence, weigh
from policies.errors import BudgetError, Fault, OutageError, PageError
from policies.freshness import last_updated, within
from policies.links import Tier
from storage.outcomes import Claim, HostNews, NewPassage, Outcome, PageFacts
from storage.schema import Stage

K = TypeVar("K")
V = TypeVar("V")

NEEDS_JAVASCRIPT = "empty without JavaScript; Jina Reader renders such pages (--reader jina)"
_THOROUGH_PAGES = 60
_KEPT_REDIRECT_TARGETS = 64
_KEPT_ROBOTS = 512
_MAX_VALIDATOR_CHARS = 500


@dataclass(frozen=True)
class Equipment:
    """What a visit works with."""

    direct: DirectFetcher  # for robots.txt and a site's indexes, whichever route pages take
    fetcher: Fetcher
    models: Models | None
    setbacks: Setbacks
    stored_robots: Callable[[int], Awaitable[str]]
    mask: Callable[[str], int]


class Visitor:
    def __init__(self, questions: Sequence[str], settings: Settings, equipment: Equipment) -> None:
        self._questions, self._settings, self._use = questions, settings, equipment
        self._robots: dict[tuple[int, float], robots.Rules] = {}
        self._arrived: dict[urls.Key, Response] = {}  # pages that a fetcher reached by redirects of its own
        self._pages_read = 0

    async def visit(self, claim: Claim, on_sent: Callable[[], None]) -> Outcome:
        realm = claim.link.realm if self._settings.options["allow_private"] else Realm.PUBLIC
        request = Request(claim.link.url, self._conditions(claim), Realm(realm) if realm else None)
        try:
            if claim.for_robots:
                return await self._visit_robots(claim, request)
            if not (await self._rules(claim)).allows(claim.link.url):
                raise PageError(Fault.FORBIDDEN, "disallowed by robots.txt")
            return await self._visit_url(claim, replace(request, on_sent=on_sent))
        except (PageError, OutageError) as error:
            return await self._use.setbacks.outcome(claim, error)

    async def _visit_robots(self, claim: Claim, request: Request) -> Outcome:
        fetcher = self._use.direct if isinstance(self._use.fetcher, ReaderFetcher) else self._use.fetcher
        text = await fetch_robots(fetcher, request)
        rules = robots.rules(text, self._settings.options["user_agent"])
        sitemaps = probes.probes_from_robots(rules.sitemaps) if self._settings.options["site_index"] else []
        realm = await self._use.direct.realm_of(claim.link.url) if sitemaps else None
        return Outcome(
            claim,
            Stage.QUEUED,
            robots=(text, min(rules.crawl_delay_seconds or 0.0, politeness.MAX_REST_SECONDS)),
            links=sightings.from_probes(sitemaps, claim, (realm or Realm.PUBLIC).value),
        )

    async def _visit_url(self, claim: Claim, request: Request) -> Outcome:
        is_reader_route = isinstance(self._use.fetcher, ReaderFetcher)
        fetcher = self._use.direct if claim.link.kind and is_reader_route else self._use.fetcher
        began = time.monotonic()
        response = self._arrived.pop(urls.key(request.url), None) or await fetcher(request)
        reply_seconds = time.monotonic() - began
        if target := self._redirect(claim, response):
            return self._moved(claim, target, response.realm, charged=False)
        raise_for_status(response)
        if response.status == 304:
            if not claim.known:
                raise PageError(Fault.UNFIT, "HTTP 304 Not Modified, though we had no copy")
            outcome = Outcome(claim, Stage.READ)
        elif claim.link.kind:
            outcome = await self._read_index(claim, response)
        else:
            outcome = await self._read_page(claim, response)
        self._use.setbacks.note_success(request.url)
        if not is_reader_route:  # there the time is Reader's, not the host's
            outcome.host = HostNews(rest_seconds=politeness.rest_after_reply(reply_seconds))
        return outcome

    def _redirect(self, claim: Claim, response: Response) -> str | None:
        """Where the URL leads. Every hop is queued like a link, and so meets the same rules and delays."""
        if response.url == claim.link.url or urls.key(response.url) == urls.key(claim.link.url):
            return redirect_target(response)
        _remember(self._arrived, urls.key(response.url), response, _KEPT_REDIRECT_TARGETS)
        return response.url

    def _moved(self, claim: Claim, target: str, realm: Realm, *, charged: bool) -> Outcome:
        link = sightings.from_redirect(target, claim, realm)
        reason = f"redirects to {link.url[: urls.MAX_URL_CHARS]}"
        return Outcome(claim, Stage.MOVED, reason, charged=charged, gone=True, links=[link])

    async def _read_index(self, claim: Claim, response: Response) -> Outcome:
        read = partial(probes.read_probe, claim.link.kind, response.url, response.body, response.headers)
        found = await asyncio.to_thread(parsing.guarded, partial(read, self._questions))
        links = sightings.from_leads(found.leads, response.realm, claim)
        links += sightings.from_probes(found.probes, claim, response.realm.value)
        facts = page_facts(Page(response.url), response, len(self._questions))
        facts = facts._replace(text_hash=sha256(response.body).hexdigest())
        return Outcome(
            claim, Stage.READ, f"{claim.link.kind} index: {len(links):,} links", page=facts, links=links
        )

    async def _read_page(self, claim: Claim, response: Response) -> Outcome:
        page = await parsing.read_page(response, suspect=claim.crashes > 0)
        if page.moved_to:
            return self._moved(claim, page.moved_to, response.realm, charged=True)
        outcome = Outcome(claim, Stage.READ)
        if page.needs_javascript:
            outcome.stage, outcome.reason = Stage.FAILED, NEEDS_JAVASCRIPT
        elif claim.known and not page.text:  # more likely a fault of the moment than the page's new state
            outcome.stage, outcome.reason = Stage.FAILED, "the page came back empty"
        else:
            await self._harvest(outcome, page, response)
        relevance = max((passage.score for passage in outcome.passages), default=0.0)
        outcome.links = sightings.from_links(page.links, claim, response.realm, relevance, self._use.mask)
        if self._settings.options["site_index"]:
            found = probes.probes_for(page, self._questions)
            outcome.links += sightings.from_probes(found, claim, response.realm.value)
        return outcome

    async def _harvest(self, outcome: Outcome, page: Page, response: Response) -> None:
        """Fill in the page's facts, and its passages for each question that is new to this text."""
        claim, link = outcome.claim, outcome.claim.link
        if link.date and link.date_source != "url":
            role = {"sitemap": "modified", "feed": "published"}.get(link.date_source, "either")
            page = _redated(page, [Evidence(link.date, link.date_source, role)])  # type: ignore[arg-type]
        facts = page_facts(page, response, len(self._questions))
        unchanged = claim.known is not None and claim.known.text_hash == facts.text_hash
        searched = claim.known.questions if claim.known and unchanged else 0
        if self._in_range(page):
            outcome.passages = await self._pick(page, claim, searched)
            if self._worth_dating(page, outcome.passages):
                page = await self._date_through_reader(page, claim)
                facts = facts._replace(published=page.published, modified=page.modified)
        if not self._in_range(page):
            outcome.passages, outcome.reason = (), "last updated outside the dates asked for"
            facts = facts._replace(questions=searched)
        outcome.page = facts

    async def _pick(self, page: Page, claim: Claim, first_question: int) -> list[NewPassage]:
        """The early pages of a run are its best bets, and only they can afford the models' full attention."""
        self._pages_read += 1
        thorough = self._pages_read <= _THOROUGH_PAGES or claim.link.tier > Tier.FOUND
        return [
            NewPassage(asked, it.start, it.end, it.text, it.heading, pdf_page(page, it.start), it.score)
            for asked in range(first_question, len(self._questions))
            for it in await pick_passages(
                self._questions[asked],
                page.text,
                self._settings.picking,
                self._use.models,
                title=page.title,
                thorough=thorough,
            )
        ]

    def _in_range(self, page: Page) -> bool:
        wanted = self._settings.preferences
        if not (wanted.since or wanted.until):
            return True
        return within(last_updated(page.published, page.modified), wanted.since, wanted.until) is not False

    def _worth_dating(self, page: Page, passages: Sequence[NewPassage]) -> bool:
        return bool(passages) and not (page.published or page.modified)

    async def _date_through_reader(self, page: Page, claim: Claim) -> Page:
        """Markdown loses some dates. Reader keeps the HTML for an hour, so the site is rarely asked again."""
        if not isinstance(self._use.fetcher, ReaderFetcher):
            return page
        await asyncio.sleep(claim.gap_seconds)
        try:
            return _redated(page, await self._use.fetcher.date_evidence(page.url))
        except (PageError, BudgetError, OutageError):  # a date is not worth losing the passages for
            return page

    def _conditions(self, claim: Claim) -> dict[str, str]:
        known = claim.known
        if known is None or known.questions < len(self._questions):  # then we need the text, changed or not
            return {}
        validators = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified}
        return {name: value for name, value in validators.items() if value} or {"Cache-Control": "no-cache"}

    async def _rules(self, claim: Claim) -> robots.Rules:
        version = (claim.host_id, claim.robots_at)
        if (rules := self._robots.get(version)) is None:
            text = await self._use.stored_robots(claim.host_id)
            rules = robots.rules(text, self._settings.options["user_agent"])
            _remember(self._robots, version, rules, _KEPT_ROBOTS)
        return rules


def page_facts(page: Page, response: Response, questions: int) -> PageFacts:
    etag, last_modified = (response.headers.get(name, "") for name in ("etag", "last-modified"))
    return PageFacts(
        url=page.url,
        title=page.title,
        text_hash=sha256(page.text.encode()).hexdigest(),
        gist=traps.gist(page.text),
        questions=questions,
        fetched_at=datetime.now(UTC).isoformat(timespec="seconds"),
        etag=etag if 0 < len(etag) <= _MAX_VALIDATOR_CHARS else None,
        last_modified=last_modified if 0 < len(last_modified) <= _MAX_VALIDATOR_CHARS else None,
        published=page.published,
        modified=page.modified,
    )


def pdf_page(page: Page, offset: int) -> int | None:
    return bisect_right(page.pdf_page_starts, offset) or None


def _redated(page: Page, more: Sequence[Evidence]) -> Page:
    evidence = [*page.date_evidence, *more]
    published, modified = weigh(evidence, datetime.now(UTC).date())
    return replace(page, published=published, modified=modified, date_evidence=evidence)


def _remember(cache: dict[K, V], key: K, value: V, limit: int) -> None:
    cache[key] = value
    if len(cache) > limit:
        del cache[next(iter(cache))]
