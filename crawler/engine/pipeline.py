"""One claim, from request to outcome. It writes nothing: the worker commits what it returns."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from hashlib import sha256

from cachetools import LRUCache

from crawler.config.settings import Settings
from crawler.engine import candidates, endings
from crawler.engine.collector import PassageCollector, page_facts
from crawler.engine.directives import Directives, reason_for
from crawler.engine.indexes import SiteIndexes
from crawler.engine.logins import LOGIN_LOST, LoginWatch
from crawler.engine.pacing import ServerPacer
from crawler.engine.retry import RetryPolicy
from crawler.extract.pool import ParserPool
from crawler.fetch.base import Fetchers, Request, Response, load_page
from crawler.fetch.gate import Gate
from crawler.fetch.status import raise_for_status, redirect_target
from policies import urls
from policies.errors import Fault, OutageError, PageError
from policies.politeness import delays, directives, robots
from policies.ranking import versions
from policies.reasons import Code, Reason
from policies.urls import scope
from policies.urls.networks import AddressSpace
from storage.frontier.outcomes import Claim, HostUpdate, Outcome
from storage.schema import Stage

_ENOUGH_SITEMAPS = Reason(Code.SITEMAP_SHARE, "sitemaps have had their share of --max-pages")
_CAME_BACK_EMPTY = Reason(Code.OTHER, "the page came back empty")
_SUSPECT_AFTER_DEATHS = 2  # one is most likely a kill from outside
_KEPT_REDIRECT_TARGETS = 64
_KEPT_ROBOTS = 512
_HASH_OF_NOTHING = sha256().hexdigest()


class PagePipeline:
    """Takes a claim through the gate, a fetcher, the parser and the collector, to its outcome."""

    def __init__(
        self,
        questions: Sequence[str],
        settings: Settings,
        fetchers: Fetchers,
        parser: ParserPool,
        collector: PassageCollector,
        retry_policy: RetryPolicy,
        logins: LoginWatch,
        indexes: SiteIndexes,
        *,
        stored_robots: Callable[[int], Awaitable[str]],
        address_space_of: Callable[[str], Awaitable[AddressSpace | None]],
        mask: Callable[[str], int],
        stored_waivers: Callable[[int], Awaitable[frozenset[str]]],
    ) -> None:
        self._questions, self._options = questions, settings.options
        self._fetchers, self._parser, self._collector = fetchers, parser, collector
        self._retry_policy, self._refusals, self._logins = retry_policy, retry_policy.refusals, logins
        self._stored_robots, self._address_space_of, self._mask = stored_robots, address_space_of, mask
        self._gate = Gate(
            settings.scope, fetchers.file, self._options["user_agent"], settings.politeness.delay
        )
        self._pacer, self._connections = ServerPacer(), asyncio.Semaphore(settings.politeness.concurrency)
        self._indexes, self._directives = indexes, Directives(stored_waivers)
        self._robots: LRUCache[tuple[int, float], robots.Rules] = LRUCache(_KEPT_ROBOTS)
        # Pages that a fetcher reached by redirects of its own, until their URLs are claimed.
        self._arrived: LRUCache[urls.Key, Response] = LRUCache(_KEPT_REDIRECT_TARGETS)

    async def visit(self, claim: Claim, on_sent: Callable[[], None]) -> Outcome:
        """Return the claim's outcome. `on_sent` is called when its request leaves."""
        if ban := self._gate.scope.ban(claim.link):  # it was queued under other rules, or other headers
            return Outcome(
                claim, Stage.OUT_OF_SCOPE, Reason(Code.OUT_OF_SCOPE, ban), charged=False, host=None
            )
        request = self._request(claim)
        try:
            if claim.for_robots:
                return await self._visit_robots(claim, request)
            self._gate.check(claim.link, rules := await self._rules(claim))
            if claim.alias_of and self._may_stand_in(claim, claim.alias_of, rules):
                return _aliased(claim, claim.alias_of)
            if not self._indexes.has_room_for(claim):
                return Outcome(claim, Stage.OUT_OF_SCOPE, _ENOUGH_SITEMAPS, charged=False, host=None)
            if foreseen := self._refusals.foreseen(claim):
                return foreseen
            outcome = await self._visit_url(claim, replace(request, on_sent=on_sent))
        except (PageError, OutageError) as error:
            return await self._retry_policy.outcome(claim, error)
        self._retry_policy.note_success(claim)
        return outcome

    def _may_stand_in(self, claim: Claim, alias: str, rules: robots.Rules) -> bool:
        """Tell whether an alias would be fetched. If not, only the URL as written can show the page."""
        own_site = [scope.site(urls.key(alias).origin)]
        return rules.allows(alias) and not self._gate.scope.refusal(claim.link._replace(url=alias), own_site)

    def _request(self, claim: Claim) -> Request:
        space = claim.link.address_space if self._options["allow_private"] else AddressSpace.PUBLIC
        return Request(
            claim.link.url,
            self._conditions(claim),
            AddressSpace(space) if space else None,
            delay_seconds=claim.gap_seconds,
            is_retry=claim.link.attempts > 0,
            admit=self._gate.admit,
        )

    @asynccontextmanager
    async def _turn(self, claim: Claim) -> AsyncIterator[None]:
        """Wait until the claim's server may be asked, and hold one of the `--concurrency` slots."""
        await self._pacer.wait(urls.key(claim.link.url).origin, claim.gap_seconds)
        async with self._connections:
            yield

    async def _visit_robots(self, claim: Claim, request: Request) -> Outcome:
        sent_at: list[float] = []
        async with self._turn(claim):
            text = await self._gate.fetch_robots(
                replace(request, on_sent=lambda: sent_at.append(time.monotonic()))
            )
        rules = robots.rules(text, self._options["user_agent"])
        sitemaps = self._indexes.in_robots(rules.sitemaps, claim)
        space = await self._address_space_of(claim.link.url) if sitemaps else None
        return Outcome(
            claim,
            Stage.QUEUED,
            rested_seconds=time.monotonic() - sent_at[-1] if sent_at else 0.0,
            robots=(text, min(rules.crawl_delay_seconds or 0.0, delays.MAX_WAIT_SECONDS)),
            links=candidates.from_index_requests(sitemaps, claim, (space or AddressSpace.PUBLIC).value),
        )

    async def _visit_url(self, claim: Claim, request: Request) -> Outcome:
        fetch = self._fetchers.file if claim.link.kind else self._fetchers.page
        async with self._turn(claim):
            began = time.monotonic()
            response = self._arrived.pop(urls.key(request.url), None) or await fetch(request)
            reply_seconds = time.monotonic() - began
        target = self._redirect_target(claim, response)
        if not claim.link.kind:
            self._logins.check_reply(claim.link.url, response.status, target)
        if target:
            return self._moved(claim, target, response, charged=False)
        raise_for_status(response)
        if response.status == 304:
            if not claim.known:
                raise PageError(Fault.UNFIT, "HTTP 304 Not Modified, though we had no copy")
            outcome = Outcome(claim, Stage.READ)
        else:
            outcome = await (self._indexes.read if claim.link.kind else self._read_page)(claim, response)
        if not response.relayed and outcome.stage is not Stage.MOVED:
            outcome.host = HostUpdate(backoff_seconds=delays.slow_reply_backoff(reply_seconds))
        return outcome

    def _redirect_target(self, claim: Claim, response: Response) -> str | None:
        """Return where the URL leads. Every hop is queued like a link, and so meets the same rules."""
        if response.url == claim.link.url or urls.key(response.url) == urls.key(claim.link.url):
            return redirect_target(response)
        self._arrived[urls.key(response.url)] = response
        return response.url

    async def _read_page(self, claim: Claim, response: Response) -> Outcome:
        response, page = await load_page(
            response, self._parser, suspect=claim.crashes >= _SUSPECT_AFTER_DEATHS
        )
        if page.moved_to:
            return self._moved(claim, page.moved_to, response, charged=True)
        sent = directives.in_header(response.headers.get("x-robots-tag", ""), self._options["user_agent"])
        page = replace(page, robots=page.robots | sent)
        binding, waived = await self._directives.sort(claim, page.robots)
        if directives.NOSNIPPET in binding:  # what was saved before it said so is kept
            facts = None if claim.known else page_facts(page, response.headers, questions=0)
            outcome = Outcome(claim, Stage.READ, page=facts)
        elif page.needs_javascript:
            outcome = Outcome(claim, Stage.FAILED, Reason(Code.JAVASCRIPT, endings.NEEDS_JAVASCRIPT))
        elif claim.known and not page.text and claim.known.text_hash != _HASH_OF_NOTHING:
            outcome = Outcome(claim, Stage.FAILED, _CAME_BACK_EMPTY)  # likely just for the moment
        else:
            outcome = await self._collector.collect(claim, page, response)
        relevance = max((passage.score for passage in outcome.passages), default=0.0)
        original = versions.original(page.url, page.canonical)
        outcome.is_copy = bool(original and urls.key(original).origin == urls.key(page.url).origin)
        outcome.language = candidates.language_of(page)
        if self._logins.is_logged_out(page.url, page.links):
            outcome.reason = LOGIN_LOST
        elif not claim.known and outcome.stage is Stage.READ:
            self._refusals.check_page(claim, page, relevance)
        outcome.waived = waived
        if binding and not outcome.reason:
            outcome.reason = reason_for(binding)
        if directives.NOFOLLOW in binding:
            return outcome
        outcome.links = candidates.from_links(page, claim, response.address_space, relevance, self._mask)
        requests = self._indexes.on_page(page)
        outcome.links += candidates.from_index_requests(requests, claim, response.address_space.value)
        return outcome

    def _moved(self, claim: Claim, target: str, response: Response, *, charged: bool) -> Outcome:
        """Return the outcome of a redirect. It ends no run of refusals, since it may lead to the next one."""
        self._refusals.check_redirect(claim, target)
        link = candidates.from_redirect(target, claim, response.address_space)
        reason = Reason(Code.REDIRECT, f"redirects to {link.url[: urls.MAX_URL_CHARS]}")
        update = HostUpdate(claim.host_failures)
        return Outcome(claim, Stage.MOVED, reason, charged=charged, gone=True, host=update, links=[link])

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
            self._robots[version] = rules
            self._gate.remember(claim.link.url, rules)
        return rules


def _aliased(claim: Claim, target: str) -> Outcome:
    """Return the outcome for a URL that is not asked for, since its host's habits tell what it would give."""
    reason = Reason(Code.REDIRECT, f"taken to be another address of {target}")
    links = [candidates.from_alias(target, claim)]
    return Outcome(claim, Stage.MOVED, reason, charged=False, host=None, links=links)
