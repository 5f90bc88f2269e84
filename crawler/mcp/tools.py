"""The tools. The docstrings of the public methods are what the agent reads."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult
from pydantic import Field

from crawler import Options, RunLimits, aanswer, aask, acrawl, apick_from, aresume, default_db
from crawler.config.checks import checked_question
from crawler.config.options import DEFAULTS
from crawler.mcp import replies, schemas
from crawler.mcp.folder import Folder
from crawler.mcp.progress import reporting
from crawler.mcp.runs import Request, Run, Runs
from policies import urls

MAX_PAGES_A_CALL = 200
MAX_URLS_A_CALL = 20
MAX_RUN_SECONDS = 600
_LISTED_CRAWLS = 20
_PAGES = 25
_REPLY_CHARS = 8000

Question = Annotated[str, Field(max_length=500, description="A whole question, in any language")]
Crawl = Annotated[str, Field(max_length=500, description="The crawl's name, from the end of a reply")]
Pages = Annotated[int, Field(ge=1, le=MAX_PAGES_A_CALL, description="Most pages to fetch for this call")]
ReplyChars = Annotated[int, Field(ge=2000, le=50_000, description="Size of the reply, in characters")]
Urls = Annotated[tuple[str, ...], Field(max_length=MAX_URLS_A_CALL)]
Findings = Annotated[CallToolResult, schemas.Findings]
Standing = Annotated[CallToolResult, schemas.Standing]


class Tools:
    """Each public method is one tool."""

    def __init__(self, folder: Folder, runs: Runs, options: Options, call_seconds: float) -> None:
        self._folder, self._runs, self._options, self._call_seconds = folder, runs, options, call_seconds
        self._naming: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def research(
        self,
        ctx: Context,
        question: Question,
        seeds: Urls = (),
        max_pages: Pages = _PAGES,
        max_chars: ReplyChars = _REPLY_CHARS,
    ) -> Findings:
        """Crawl toward the answer to a question, and return a verdict and the best passages with citations.

        `seeds` are URLs to start from, such as a site's home page; without any, a search finds some.
        The same question and seeds again go on with the same crawl.
        """
        deadline, question = self._deadline(), checked_question(question)
        async with self._in_time(deadline), self._naming[question]:
            db = await self._db_for(question, seeds)
            run = self._runs.start(Request(db, max_pages, question, seeds), self._work)
        crawl = await self._wait(ctx, run, Path(db).name, deadline, question)
        return await asyncio.to_thread(replies.findings, crawl, None, max_chars)

    async def follow_up(
        self,
        ctx: Context,
        crawl: Crawl,
        question: Question,
        max_pages: Pages = _PAGES,
        max_chars: ReplyChars = _REPLY_CHARS,
    ) -> Findings:
        """Go on with a crawl for a gap question, and return its passages. Repeat a question to dig deeper."""
        question = checked_question(question)
        run = self._runs.start(Request(self._folder.crawl(crawl), max_pages, also=(question,)), self._work)
        waited = await self._wait(ctx, run, crawl, self._deadline(), question)
        return await asyncio.to_thread(replies.findings, waited, question, max_chars)

    async def ask(
        self, ctx: Context, crawl: Crawl, question: Question, max_chars: ReplyChars = _REPLY_CHARS
    ) -> Findings:
        """Search the passages that a crawl has saved for a new question. Nothing is fetched or added."""
        named, by_words = self._named(crawl), self._options.get("models") == "none"
        async with self._in_time(self._deadline()), reporting(ctx.report_progress) as listen:
            found = await aask(named.db, question, models="none" if by_words else "auto", on_event=listen)
        return await asyncio.to_thread(replies.answer, named, found.verdict, found.passages, max_chars)

    async def next_urls(
        self, crawl: Crawl, limit: Annotated[int, Field(ge=1, le=100)] = 20
    ) -> Annotated[CallToolResult, schemas.Urls]:
        """List a crawl's unread URLs with weights and descriptions. A higher weight is more promising."""
        return await asyncio.to_thread(replies.shortlist, self._folder.crawl(crawl), limit)

    async def read_urls(
        self,
        ctx: Context,
        crawl: Crawl,
        urls: Annotated[Urls, Field(min_length=1)],
        max_chars: ReplyChars = _REPLY_CHARS,
    ) -> Annotated[CallToolResult, schemas.Reading]:
        """Read these URLs and no others into a crawl, and return their passages for its questions.

        A page that the crawl has read already is not fetched again; `pick` reads it for a later question.
        """
        deadline, named, chosen = self._deadline(), self._named(crawl), _distinct(urls)
        new_ids: set[int] = set()
        if unread := await asyncio.to_thread(replies.unread, named.db, chosen):
            request = Request(named.db, len(unread), seeds=tuple(unread), named_only=True)
            run = self._runs.start(request, self._work)
            named, new_ids = await self._wait(ctx, run, crawl, deadline), set(run.new_passages)
        return await asyncio.to_thread(replies.reading, named, chosen, new_ids, max_chars)

    async def passages(
        self,
        crawl: Crawl,
        question: Question | None = None,
        after: Annotated[int, Field(ge=0, le=10_000, description="The last citation number seen")] = 0,
        max_chars: ReplyChars = _REPLY_CHARS,
    ) -> Findings:
        """Return the saved passages for one question of a crawl (by default its first). No fetching."""
        return await asyncio.to_thread(replies.saved, self._named(crawl), question, max_chars, after)

    async def pick(
        self,
        ctx: Context,
        question: Question,
        source: Annotated[str, Field(max_length=2000, description="A URL, or a file in the server's folder")],
        max_chars: ReplyChars = _REPLY_CHARS,
    ) -> Annotated[CallToolResult, schemas.Passages]:
        """Return the passages of one page or PDF that bear on a question. Nothing is crawled or saved."""
        document = self._folder.document(source)
        async with self._in_time(self._deadline()), reporting(ctx.report_progress) as listen:
            found = await apick_from(question, document, on_event=listen, **self._options)
        return replies.picked(urls.redact(question), found, max_chars)

    async def answer(self, crawl: Crawl) -> Annotated[CallToolResult, schemas.Answers]:
        """Have the user's language model write a few cited sentences for each question. No fetching."""
        async with self._in_time(self._deadline()):
            return replies.written(await aanswer(self._folder.crawl(crawl), **self._options))

    async def status(
        self,
        crawl: Crawl,
        wait: Annotated[bool, Field(description="Wait for it to stop, as long as one call may")] = False,
    ) -> Standing:
        """Say whether a crawl is running, how far it has come, and the verdict on each of its questions."""
        await self._runs.wait(self._folder.crawl(crawl), self._call_seconds if wait else 0)
        return await asyncio.to_thread(replies.standing, self._named(crawl))

    async def list_crawls(self) -> Annotated[CallToolResult, schemas.Crawls]:
        """List the latest crawls, running or not, with their questions and verdicts."""
        named = [self._named(name) for name in self._folder.latest_crawls(_LISTED_CRAWLS)]
        return await asyncio.to_thread(replies.listing, named)

    async def stop(self, crawl: Crawl) -> Standing:
        """Stop a crawl that runs in the background. Nothing is lost, and `follow_up` goes on with it."""
        await self._runs.stop(self._folder.crawl(crawl))
        return await asyncio.to_thread(replies.standing, self._named(crawl))

    def _named(self, name: str) -> replies.Crawl:
        db = self._folder.crawl(name)
        return replies.Crawl(db, name, bool(self._runs.active(db)))

    async def _db_for(self, question: str, seeds: Sequence[str]) -> str:
        """Return the file for a question and seeds. Its name depends on the files that earlier calls make."""
        for run in self._runs.active():
            if run.request.question == question:
                if run.request.seeds == seeds:
                    return run.request.db
                await run.begun.wait()
        path = await asyncio.to_thread(default_db, question, seeds, self._folder.root)
        return str(self._folder.file(Path(path).name))

    async def _work(self, run: Run) -> None:
        """Start or resume a crawl, for as many pages more than it has spent as the call asked for."""
        asked = run.request
        before = await asyncio.to_thread(replies.status_of, asked.db)
        run.pages_before = before.pages if before else 0
        options = self._options | Options(max_pages=run.pages_before + asked.pages, also=asked.also)
        limits = RunLimits(max(MAX_RUN_SECONDS, self._call_seconds), DEFAULTS["patience"], asked.named_only)
        if asked.question is None:
            await aresume(asked.db, asked.seeds, on_event=run.hear, limits=limits, **options)
        else:
            await acrawl(
                asked.question, asked.seeds, db=asked.db, on_event=run.hear, limits=limits, **options
            )

    async def _wait(
        self, ctx: Context, run: Run, name: str, deadline: float, question: str = ""
    ) -> replies.Crawl:
        """Wait until a run ends or the call's time is up. By then the crawl must know the question."""
        async with reporting(ctx.report_progress) as listen:
            await run.wait(listen, deadline - asyncio.get_running_loop().time())
        now = await asyncio.to_thread(replies.status_of, run.request.db)
        if now is None or (question and urls.redact(question) not in now.questions):
            raise self._too_late()
        return self._named(name)

    def _deadline(self) -> float:
        return asyncio.get_running_loop().time() + self._call_seconds

    @asynccontextmanager
    async def _in_time(self, deadline: float) -> AsyncIterator[None]:
        """Cut the work off before the client gives up on it."""
        try:
            async with asyncio.timeout_at(deadline):
                yield
        except TimeoutError:
            raise self._too_late() from None

    def _too_late(self) -> ToolError:
        return ToolError(
            f"There is no result after {self._call_seconds:g} s. A download of the models goes on "
            "meanwhile, and no indexing is lost. Make the same call again."
        )


def _distinct(typed: Sequence[str]) -> list[str]:
    addresses = (urls.typed(each)[0] for each in typed)
    return list({urls.key(address): address for address in addresses}.values())
