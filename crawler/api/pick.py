"""Passages from one text, file or URL, with no crawl and no database."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Unpack

from crawler.api.crawl import Keywords
from crawler.api.portal import run_awaited, run_blocking
from crawler.config.settings import Settings
from crawler.engine import endings
from crawler.engine.collector import details_of, page_facts
from crawler.engine.job import Job
from crawler.engine.resources import Resources, open_resources
from crawler.fetch.base import Request, Response, load_page
from crawler.fetch.gate import Gate
from crawler.fetch.http.bodies import MAX_PDF_BYTES
from crawler.fetch.status import raise_for_status, redirect_target
from crawler.page import Page
from crawler.passages.picking import outline_of, pick_passages
from crawler.services.quota import LocalQuota
from policies import urls
from policies.errors import Fault, PageError, UsageError
from policies.passages.selection import Passage
from policies.politeness.delays import MAX_REDIRECTS
from policies.ranking.candidate import Candidate, Tier
from policies.text.fragments import passage_link
from policies.urls.networks import AddressSpace
from storage.records import CitedPassage

_NO_DB = ""


def pick(question: str, text: str, **options: Unpack[Keywords]) -> list[Passage]:
    """Return the passages of a text that bear on a question, best first, with their offsets in it."""
    if not isinstance(text, str):
        raise UsageError("pick takes text; `read_html` or `pick_from` reads bytes and files")
    job = Job.of("crawl", _NO_DB, question, (), options)
    settings = Settings.of(job.given)

    async def run() -> list[Passage]:
        quota = LocalQuota(settings.budget.max_tokens)
        async with open_resources(job, settings.options, quota, own_text=True) as resources:
            asked = settings.question(job.question or "")
            outline = await outline_of(Page("", text=text), settings.picking)
            return await pick_passages(asked, outline, settings.picking, resources.models)

    return run_blocking(run())


def pick_from(question: str, source: str | PathLike[str], **options: Unpack[Keywords]) -> list[CitedPassage]:
    """Return the passages of one file or URL that bear on a question, best first."""
    return run_blocking(_pick_from(question, source, options))


async def apick_from(
    question: str, source: str | PathLike[str], **options: Unpack[Keywords]
) -> list[CitedPassage]:
    """`pick_from`, under asyncio or trio."""
    return await run_awaited(_pick_from(question, source, options))


async def _pick_from(
    question: str, source: str | PathLike[str], options: Mapping[str, Any]
) -> list[CitedPassage]:
    response = await asyncio.to_thread(_file, source)
    job = Job.of("crawl", _NO_DB, question, () if response else [fspath(source)], options)
    settings = Settings.of(job.given, job.secrets.hostnames)
    asked = settings.question(job.question or "")
    quota = LocalQuota(settings.budget.max_tokens)
    async with open_resources(job, settings.options, quota, own_text=response is not None) as resources:
        try:
            page = await (
                resources.parser.parse(response) if response else _download(job.seeds[0], settings, resources)
            )
            if page.needs_javascript:
                raise PageError(
                    Fault.UNFIT, f"{endings.NEEDS_JAVASCRIPT}. {endings.how_to_render(settings.options)}"
                )
        except PageError as error:
            raise PageError(error.fault, f"cannot read {fspath(source)}: {error}") from None
        outline = await outline_of(page, settings.picking)
        passages = await pick_passages(asked, outline, settings.picking, resources.models)
        return _cite(asked, page, passages, resources.providers.scorer)


def _file(source: str | PathLike[str]) -> Response | None:
    """Read the file that `source` names, as if it had been fetched. Return None if `source` is a URL."""
    name = fspath(source)
    if isinstance(source, str) and "://" in name:
        return None
    path = Path(name).expanduser()
    try:
        with path.open("rb") as file:
            body = file.read(MAX_PDF_BYTES + 1)
    except OSError as error:
        hint = "; write a URL with its https://" if isinstance(error, FileNotFoundError) else ""
        raise UsageError(f"cannot open {urls.redact('//' + name)[2:]}: {error.strerror}{hint}") from None
    if len(body) > MAX_PDF_BYTES:
        raise UsageError(f"{name} is larger than the limit of {MAX_PDF_BYTES // 2**20} MB")
    return Response(path.resolve().as_uri(), body)


async def _download(url: str, settings: Settings, resources: Resources) -> Page:
    """Follow redirects as a crawl would: every hop passes the gate, and the rules for private addresses."""
    options = settings.options
    request = Request(url, linked_from=None if options["allow_private"] else AddressSpace.PUBLIC)
    gate = Gate(settings.scope, resources.fetchers.file, options["user_agent"], settings.politeness.delay)
    for hops in range(MAX_REDIRECTS + 1):
        await gate.admit(request, Candidate(request.url, tier=Tier.SEED, hops=hops))
        response = await resources.fetchers.page(
            replace(request, delay_seconds=settings.politeness.delay, admit=gate.admit)
        )
        if urls.key(response.url) != urls.key(request.url):  # the fetcher followed redirects itself
            await gate.admit(replace(request, url=response.url))
        raise_for_status(response)
        target = redirect_target(response)
        if target is None:
            response, page = await load_page(response, resources.parser)
            if (target := page.moved_to) is None:
                return page
        request = Request(target, linked_from=response.address_space)
    raise PageError(Fault.UNFIT, f"more than {MAX_REDIRECTS} redirects")


def _cite(question: str, page: Page, passages: Sequence[Passage], scorer: str) -> list[CitedPassage]:
    facts = page_facts(page, {}, 1)
    url = urls.without_fragment(page.url)
    return [
        CitedPassage(
            id=number,
            question=question,
            text=passage.text,
            score=passage.score,
            scorer=scorer,
            url=url,
            link=passage_link(url, passage.text, page.pdf_page(passage.start)),
            title=page.title,
            heading=passage.heading,
            pdf_page=page.pdf_page(passage.start),
            also_at=(),
            fetched_at=facts.fetched_at,
            start=passage.start,
            end=passage.end,
            text_hash=facts.text_hash,
            gone=False,
            **facts.date_fields() | details_of(passage, page).cited_fields(passage.heading),
        )
        for number, passage in enumerate(passages, 1)
    ]
