"""One claim, from request to outcome. It writes nothing: the worker commits what it returns."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from hashlib import sha256
from typing import TypeVar

from crawler.config.settings import Settings
from crawler.discovery import site_search
from crawler.discovery.site_search import sitemap
from crawler.discovery.site_search.base import IndexReply
from crawler.engine import candidates, endings, parser_pool
from crawler.engine.collector import PassageCollector, page_facts
from crawler.engine.logins import LOGIN_LOST, LoginWatch
from crawler.engine.pacing import ServerPacer
from crawler.engine.resources import Resources
from crawler.engine.retry import RetryPolicy
from crawler.fetch.base import Request, Response
from crawler.fetch.gate import Gate
from crawler.fetch.status import raise_for_status, redirect_target
from crawler.page import Page
from policies import urls
from policies.errors import Fault, OutageError, PageError
from policies.politeness import delays, robots, soft_errors
from policies.reasons import Code, Reason
from policies.stopping import LIKELY_ANSWER
from policies.urls.networks import AddressSpace
from storage.frontier.outcomes import Claim, HostUpdate, Outcome
from storage.schema import Stage

K = TypeVar("K")
V = TypeVar("V")

_ENOUGH_SITEMAPS = Reason(Code.SITEMAP_SHARE, "sitemaps have had their share of --max-pages")
_CAME_BACK_EMPTY = Reason(Code.OTHER, "the page came back empty")
_SUSPECT_AFTER_DEATHS = 2  # one is most likely a kill from outside
_KEPT_REDIRECT_TARGETS = 64
_KEPT_ROBOTS = 512
_HASH_OF_NOTHING = sha256().hexdigest()


class PagePipeline:
    def __init__(
        self,
        questions: Sequence[str],
        settings: Settings,
        resources: Resources,
        retry_policy: RetryPolicy,
        logins: LoginWatch,
        *,
        stored_robots: Callable[[int], Awaitable[str]],
        mask: Callable[[str], int],
        sitemaps_read: int,
    ) -> None:
        self._questions, self._options = questions, settings.options
        self._resources, self._retry_policy = resources, retry_policy
        self._logins = logins
        self._gate = Gate(
            settings.scope, resources.fetch_file, self._options["user_agent"], settings.pace.delay
        )
        self._stored_robots, self._mask = stored_robots, mask
        self._collector = PassageCollector(questions, settings, resources)
        self._max_sitemaps = delays.max_sitemaps(settings.budget.max_pages) - sitemaps_read
        self._connections = asyncio.Semaphore(settings.pace.concurrency)
        self._refusals, self._pacer = retry_policy.refusals, ServerPacer()
        self._sitemaps: set[int] = set()
        self._robots: dict[tuple[int, float], robots.Rules] = {}
        self._arrived: dict[urls.Key, Response] = {}  # pages that a fetcher reached by redirects of its own

    async def visit(self, claim: Claim, on_sent: Callable[[], None]) -> Outcome:
        realm = claim.link.address_space if self._options["allow_private"] else AddressSpace.PUBLIC
        request = Request(claim.link.url, self._conditions(claim), AddressSpace(realm) if realm else None)
        if reason := self._gate.scope.ban(claim.link):  # it was queued under other rules, or other headers
            return Outcome(
                claim, Stage.OUT_OF_SCOPE, Reason(Code.OUT_OF_SCOPE, reason), charged=False, host=None
            )
        try:
            if claim.for_robots:
                return await self._visit_robots(claim, request)
            self._gate.check(claim.link, await self._rules(claim))
            if not self._within_share(claim):
                return Outcome(claim, Stage.OUT_OF_SCOPE, _ENOUGH_SITEMAPS, charged=False, host=None)
            if foreseen := self._refusals.foreseen(claim):
                return foreseen
            outcome = await self._visit_url(claim, replace(request, on_sent=on_sent))
        except (PageError, OutageError) as error:
            return await self._retry_policy.outcome(claim, error)
        self._retry_policy.note_success(claim)
        return outcome

    async def _visit_robots(self, claim: Claim, request: Request) -> Outcome:
        async with self._turn(claim):
            text = await self._gate.fetch_robots(request)
        rules = robots.rules(text, self._options["user_agent"])
        site = urls.key(claim.link.url).origin + "/"
        sitemaps = sitemap.named_in_robots(rules.sitemaps, site) if self._options["site_index"] else []
        realm = await self._resources.direct.realm_of(claim.link.url) if sitemaps else None
        return Outcome(
            claim,
            Stage.QUEUED,
            robots=(text, min(rules.crawl_delay_seconds or 0.0, delays.MAX_REST_SECONDS)),
            links=candidates.from_index_requests(sitemaps, claim, (realm or AddressSpace.PUBLIC).value),
        )

    async def _visit_url(self, claim: Claim, request: Request) -> Outcome:
        async with self._turn(claim):
            began = time.monotonic()
            response = self._arrived.pop(urls.key(request.url), None) or await self._fetch(claim, request)
            reply_seconds = time.monotonic() - began
        target = self._redirect(claim, response)
        if not claim.link.kind:
            self._logins.check_reply(claim.link.url, response.status, target)
        if target:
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
        if (
            not self._resources.reader and outcome.stage is not Stage.MOVED
        ):  # with Reader the time is not the host's
            outcome.host = HostUpdate(rest_seconds=delays.rest_after_reply(reply_seconds))
        return outcome

    @asynccontextmanager
    async def _turn(self, claim: Claim) -> AsyncIterator[None]:
        """Wait until the claim's server may be asked, and hold one of the `--concurrency` slots."""
        await self._pacer.wait(urls.key(claim.link.url).origin, claim.gap_seconds)
        async with self._connections:
            yield

    async def _fetch(self, claim: Claim, request: Request) -> Response:
        if claim.link.kind or not self._resources.reader:
            return await self._resources.fetch_file(request)
        try:
            return await self._resources.reader(request)
        except OutageError as error:  # one page that Reader cannot serve looks just the same
            await asyncio.sleep(claim.gap_seconds)
            if not await self._resources.reader.works(request.url):
                raise
            fault = Fault.UNFIT if claim.link.attempts else Fault.BUSY  # the outage may only just have ended
            raise PageError(fault, f"{error}, for this page alone") from None

    def _redirect(self, claim: Claim, response: Response) -> str | None:
        """Where the URL leads. Every hop is queued like a link, and so meets the same rules and delays."""
        if response.url == claim.link.url or urls.key(response.url) == urls.key(claim.link.url):
            return redirect_target(response)
        _remember(self._arrived, urls.key(response.url), response, _KEPT_REDIRECT_TARGETS)
        return response.url

    async def _read_index(self, claim: Claim, response: Response) -> Outcome:
        site = next(iter(urls.named_in(claim.link.context)), "")
        content_type = response.headers.get("content-type", "")
        reply = IndexReply(claim.link.kind, response.url, response.body, content_type, site)
        found = await parser_pool.read_aside(partial(site_search.read_index, reply, self._questions))
        links = candidates.from_hits(found.hits, response.realm, claim)
        links += candidates.from_index_requests(found.requests, claim, response.realm.value)
        facts = page_facts(Page(response.url), response.headers, len(self._questions))
        facts = facts._replace(text_hash=sha256(response.body).hexdigest())
        return Outcome(
            claim,
            Stage.READ,
            Reason(Code.OTHER, f"{claim.link.kind} index: {len(links):,} links"),
            page=facts,
            links=links,
        )

    async def _read_page(self, claim: Claim, response: Response) -> Outcome:
        page = await self._resources.parser.read_page(
            response, suspect=claim.crashes >= _SUSPECT_AFTER_DEATHS
        )
        if page.moved_to:
            return self._moved(claim, page.moved_to, response.realm, charged=True)
        if page.needs_javascript:
            outcome = Outcome(claim, Stage.FAILED, Reason(Code.JAVASCRIPT, endings.NEEDS_JAVASCRIPT))
        elif claim.known and not page.text and claim.known.text_hash != _HASH_OF_NOTHING:
            outcome = Outcome(claim, Stage.FAILED, _CAME_BACK_EMPTY)  # likely just for the moment
        else:
            outcome = await self._collector.harvest(claim, page, response.headers)
        if self._logins.is_logged_out(page.url, page.links):
            outcome.reason = LOGIN_LOST
        relevance = max((passage.score for passage in outcome.passages), default=0.0)
        if not claim.known and outcome.stage is Stage.READ and outcome.reason != LOGIN_LOST:
            self._check_for_wall(claim, page, relevance)
        outcome.links = candidates.from_links(page, claim, response.realm, relevance, self._mask)
        if self._options["site_index"]:
            found = site_search.requests_for(page, self._questions)
            outcome.links += candidates.from_index_requests(found, claim, response.realm.value)
        return outcome

    def _check_for_wall(self, claim: Claim, page: Page, relevance: float) -> None:
        links = (link.url for link in page.links)
        is_answer = relevance >= LIKELY_ANSWER  # copies of an answer are no wall
        signature = None if is_answer else soft_errors.page_signature(page.url, page.title, page.text, links)
        self._refusals.check_page(claim, signature)

    def _moved(self, claim: Claim, target: str, realm: AddressSpace, *, charged: bool) -> Outcome:
        """The outcome of a redirect. It ends no run of refusals, since it may lead to the next one."""
        if not (claim.known or claim.link.kind or claim.link.hops):
            self._refusals.check_redirect(claim, soft_errors.redirect_signature(claim.link.url, target))
        link = candidates.from_redirect(target, claim, realm)
        reason = Reason(Code.REDIRECT, f"redirects to {link.url[: urls.MAX_URL_CHARS]}")
        news = HostUpdate(claim.host_failures)
        return Outcome(claim, Stage.MOVED, reason, charged=charged, gone=True, host=news, links=[link])

    def _within_share(self, claim: Claim) -> bool:
        """Count a sitemap that is new to the crawl, and tell whether the budget has room for it."""
        if claim.link.kind != "sitemap" or claim.known or claim.link.hops:
            return True
        if len(self._sitemaps) < self._max_sitemaps:
            self._sitemaps.add(claim.url_id)
        return claim.url_id in self._sitemaps

    def _conditions(self, claim: Claim) -> dict[str, str]:
        known = claim.known
        if known is None:
            return {}
        validators = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified}
        if known.questions < len(self._questions):  # then we need the text, changed or not
            validators = {}
        return {name: value for name, value in validators.items() if value} or {"Cache-Control": "no-cache"}

    async def _rules(self, claim: Claim) -> robots.Rules:
        version = (claim.host_id, claim.robots_at)
        if (rules := self._robots.get(version)) is None:
            rules = robots.rules(await self._stored_robots(claim.host_id), self._options["user_agent"])
            _remember(self._robots, version, rules, _KEPT_ROBOTS)
        return rules


def _remember(cache: dict[K, V], key: K, value: V, limit: int) -> None:
    cache[key] = value
    if len(cache) > limit:
        del cache[next(iter(cache))]
