"""A site's own indexes in the page pipeline: queueing those that a page shows, and reading their replies."""

from collections.abc import Iterable, Sequence
from functools import partial
from hashlib import sha256

from crawler.config.settings import Settings
from crawler.discovery.site_search import IndexFinder, read_index, sitemap
from crawler.discovery.site_search.base import IndexReply, IndexRequest
from crawler.engine import candidates
from crawler.engine.collector import page_facts
from crawler.extract.pool import in_thread
from crawler.fetch.base import Response
from crawler.page import Page
from policies import urls
from policies.answers.parts import parts_of
from policies.politeness import delays
from policies.reasons import Code, Reason
from policies.text.strings import counted
from storage.frontier.outcomes import Claim, Outcome
from storage.schema import Stage


class SiteIndexes:
    """Finds and reads the indexes of the sites that one worker visits."""

    def __init__(
        self, questions: Sequence[str], planned: Iterable[str], settings: Settings, sitemaps_read: int
    ) -> None:
        """Each part of each question is searched for apart, and so is each query that a plan has made."""
        parts = (part.query for question in questions for part in parts_of(question))
        self._queries = list(dict.fromkeys([*parts, *planned]))
        self._question_count, self._is_on = len(questions), settings.options["site_index"]
        self._finder = IndexFinder(self._queries)
        self._max_sitemaps = delays.max_sitemaps(settings.budget.max_pages) - sitemaps_read
        self._sitemaps: set[int] = set()

    def on_page(self, page: Page) -> list[IndexRequest]:
        return self._finder.on_page(page) if self._is_on else []

    def in_robots(self, sitemap_urls: Sequence[str], claim: Claim) -> list[IndexRequest]:
        site = urls.key(claim.link.url).origin + "/"
        return sitemap.named_in_robots(sitemap_urls, site) if self._is_on else []

    def has_room_for(self, claim: Claim) -> bool:
        """Count a sitemap that is new to the crawl, and tell whether the budget has room for it."""
        if claim.link.kind != "sitemap" or claim.known or claim.link.hops:
            return True
        if len(self._sitemaps) < self._max_sitemaps:
            self._sitemaps.add(claim.url_id)
        return claim.url_id in self._sitemaps

    async def read(self, claim: Claim, response: Response) -> Outcome:
        """Return the outcome of an index: the pages and the further indexes that it names."""
        site = next(iter(urls.named_in(claim.link.context)), "")
        content_type = response.headers.get("content-type", "")
        reply = IndexReply(claim.link.kind, response.url, response.body, content_type, site)
        hits, requests = await in_thread(partial(read_index, reply, self._queries))
        requests = [*requests, *self._finder.after(reply, hits)]
        links = candidates.from_hits(hits, response.address_space, claim)
        links += candidates.from_index_requests(requests, claim, response.address_space.value)
        facts = page_facts(Page(response.url), response.headers, self._question_count)
        facts = facts._replace(text_hash=sha256(response.body).hexdigest())
        reason = Reason(Code.OTHER, f"{claim.link.kind} index: {counted(len(links), 'link')}")
        return Outcome(claim, Stage.READ, reason, page=facts, links=links)
