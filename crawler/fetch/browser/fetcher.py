"""The browser route: fetch plainly, and render what turns out to need it."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from cachetools import LRUCache, TTLCache

from crawler.config.options import Options
from crawler.events import Listener, Notice
from crawler.extract.pool import ParserPool
from crawler.fetch.base import Request, Response
from crawler.fetch.browser import install
from crawler.fetch.browser.install import NoBrowserError
from crawler.fetch.browser.relay import CACHE_SECONDS, Relay, Subresources
from crawler.fetch.http.client import HttpFetcher
from crawler.page import Page
from policies import rendering, urls
from policies.errors import Fault, PageError
from policies.urls.networks import may_follow

if TYPE_CHECKING:
    from crawler.fetch.browser.chromium import Chromium

_RENDERED_HEADERS = ("content-language", "x-robots-tag")  # validators describe the shell, and not its text
_BRIEF_CHARS = 200  # no more than an app's own error message


class BrowserFetcher:
    """Fetches over HTTP, and lets each HTML reply be rendered once the crawl has seen what it holds.

    The browser is given the reply that was fetched, so no page is requested twice.
    """

    def __init__(self, http: HttpFetcher, parser: ParserPool, options: Options, on_event: Listener) -> None:
        self._http, self._parser, self._on_event = http, parser, on_event
        self._mode = options["render"]
        self._executable = options["browser"] and install.program(options["browser"])
        self._subresources = Subresources(http, options["host_concurrency"])
        self._templates: LRUCache[tuple[str, str], rendering.TemplateStats] = LRUCache(4096)
        self._shells: TTLCache[str, Response] = TTLCache(16, CACHE_SECONDS)  # an app's hash routes share one
        self._chromium: Chromium | None = None
        self._is_missing = False

    async def __call__(self, request: Request, /) -> Response:
        shell = self._shells.get(request.url.partition("#")[0]) if _is_hash_route(request.url) else None
        if shell and not may_follow(request.linked_from, shell.address_space):
            shell = None
        response = replace(shell, url=request.url) if shell else await self._http(request)
        if response.status != 200 or "html" not in response.headers.get("content-type", "html"):
            return response
        return replace(response, render=partial(self._render, request, response))

    async def is_available(self) -> bool:
        """Start the browser if need be, and tell whether it runs. With `--render always`, it has to."""
        if not self._is_missing:
            try:
                await self._browser().start()
            except NoBrowserError as error:
                if self._mode == "always" or self._executable:
                    raise
                if not self._is_missing:  # several pages may have waited for the one launch
                    self._on_event(Notice(f"Pages that need JavaScript cannot be read: {error}"))
                self._is_missing = True
        return not self._is_missing

    async def close(self) -> None:
        if self._chromium:
            await self._chromium.close()

    def _browser(self) -> "Chromium":
        if self._chromium is None:
            if not install.has_playwright():
                raise NoBrowserError(f"no browser is set up; to mend that, run {install.command()}")
            from crawler.fetch.browser.chromium import Chromium

            self._chromium = Chromium(
                self._executable or install.system_browser(), self._http.network.user_agent
            )
        return self._chromium

    async def _render(self, request: Request, response: Response, plain: Page) -> tuple[Response, Page]:
        """Return the reply and page as a browser shows them, or as they are if that would add nothing."""
        seems_empty = plain.needs_javascript or _is_hash_route(request.url)
        if plain.moved_to or not (seems_empty or self._templates or self._mode == "always"):
            return response, plain
        stats = self._templates.setdefault(rendering.template_of(request.url), rendering.TemplateStats())
        if self._mode == "auto" and not stats.should_render(
            seems_empty=seems_empty, has_text=bool(plain.text)
        ):
            return response, replace(plain, needs_javascript=False)
        if not await self.is_available():
            return response, plain
        self._shells.setdefault(request.url.partition("#")[0], response)
        relay = Relay(self._subresources, request, response)
        html, moved_to = await self._browser().render(response, relay, expects_text=seems_empty)
        if moved_to:
            return response, Page(plain.url, moved_to=moved_to)
        headers = {name: response.headers[name] for name in _RENDERED_HEADERS if name in response.headers}
        headers["content-type"] = "text/html; charset=utf-8"
        rendered = replace(response, body=html.encode(errors="replace"), headers=headers)
        page = await self._parser.parse(rendered)
        _check_complete(page, plain, relay.failure)
        stats.note(
            added_chars=len(page.text) - len(plain.text), added_links=len(page.links) - len(plain.links)
        )
        return rendered, replace(page, needs_javascript=False)


def _is_hash_route(url: str) -> bool:
    return "#" in urls.without_fragment(url)


def _check_complete(page: Page, plain: Page, failure: PageError | None) -> None:
    """Raise `PageError` if the scripts brought no text, with the `failure` of a request if any."""
    is_brief = len(page.text) - len(plain.text) < _BRIEF_CHARS
    is_unfilled = plain.needs_javascript and (page.needs_javascript or page.text == plain.text)
    if failure and (is_brief if failure.fault is Fault.BUSY else is_unfilled):
        raise failure
    if not (page.text or page.links):
        raise PageError(Fault.UNFIT, "empty even with JavaScript")
