"""What the tools say, read from a stored crawl. These block, so the tools call them on a thread."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel

from crawler import (
    Answer,
    CitedPassage,
    Status,
    StopReason,
    StoredCrawl,
    UrlRecord,
    UsageError,
    Verdict,
    open_crawl,
)
from crawler.exports.markdown import Citations, escape
from crawler.exports.text import one_line, plain
from crawler.exports.urls import url_list
from crawler.mcp import schemas
from policies import urls
from policies.answers.verdicts import describe

# The stored sentences name options of the command line, which an agent does not have.
_STOPS: dict[StopReason | None, str] = {
    None: "It goes on in the background; `status` waits for it, and `stop` ends it.",
    "answered": "It stopped because new pages added nothing.",
    "unpromising": "It stopped because nothing promising was left.",
    "exhausted": "Every page within reach has been read.",
    "max_pages": "The page budget is spent; `follow_up` and `read_urls` go on.",
    "max_minutes": "The time for one run is up; `follow_up` goes on.",
    "max_tokens": "The crawl's paid tokens are spent, and only the user can allow more.",
    "interrupted": "It was interrupted; `follow_up` goes on.",
}
_LISTED_REASONS = 3
_MAX_PASSAGES = 500  # more than the longest reply can hold
_LABEL_CHARS = 160


class Crawl(NamedTuple):
    """A crawl that a reply is about."""

    db: str
    name: str
    has_run: bool = False  # the server is running it, or about to


def status_of(db: str) -> Status | None:
    """Return the status of the crawl in `db`, or None if none has begun there."""
    with suppress(UsageError), open_crawl(db) as stored:
        return stored.status()
    return None


def findings(crawl: Crawl, question: str | None, max_chars: int) -> CallToolResult:
    """Return one question's verdict and results. If nothing was found, no passage is quoted."""
    with open_crawl(crawl.db) as stored:
        now = stored.status()
        verdict = _verdict(now, question)
        passages = list(stored.passages(verdict.question, _MAX_PASSAGES))
        notes = [] if now.passages else _commonest_reasons(stored)
    if verdict.verdict == "not_found" and passages:
        passages, notes = [], ["`passages` shows the nearest text that was saved.\n"]
    return _findings(crawl, now, verdict, passages, max_chars, notes=notes)


def saved(crawl: Crawl, question: str | None, max_chars: int, skip: int) -> CallToolResult:
    """Return one question's results and then its other saved passages, less the first `skip`."""
    with open_crawl(crawl.db) as stored:
        now = stored.status()
        verdict, limit = _verdict(now, question), skip + _MAX_PASSAGES
        found = chain(stored.passages(verdict.question, limit), stored.passages(verdict.question, limit, 0))
        passages = list({passage.id: passage for passage in found}.values())[skip:]
    notes = [f"There are no passages after number {skip}.\n"] if skip and not passages else []
    return _findings(crawl, now, verdict, passages, max_chars, notes=notes, first=skip + 1)


def answer(
    crawl: Crawl, verdict: Verdict, passages: Sequence[CitedPassage], max_chars: int
) -> CallToolResult:
    """Return what `ask` found."""
    with open_crawl(crawl.db) as stored:
        now = stored.status()
    if verdict.verdict == "not_found":
        return _findings(crawl, now, verdict, [], max_chars, notes=["`follow_up` fetches pages for it.\n"])
    return _findings(crawl, now, verdict, passages, max_chars)


def picked(question: str, passages: Sequence[CitedPassage], max_chars: int) -> CallToolResult:
    citations = Citations({question: passages}, "", max_chars)
    return _reply("".join(citations), schemas.Passages(passages=_structured(citations)))


def written(answers: Sequence[Answer]) -> CallToolResult:
    """Return each answer, marked as a model's, with links to its sources."""
    lines = []
    for answer in answers:
        lines += [f"# {escape(answer.question)}", f"{escape(answer.model)} wrote: {one_line(answer.text)}"]
        lines += [f"[{number}] <{one_line(it.link)}>" for number, it in enumerate(answer.sources, 1)]
    return _reply(
        "\n\n".join(lines), schemas.Answers(answers=[*map(schemas.Written.model_validate, answers)])
    )


def standing(crawl: Crawl) -> CallToolResult:
    """Return where a crawl stands, with the verdict on each of its questions."""
    with open_crawl(crawl.db) as stored:
        now = stored.status()
    return _reply(_summary(crawl, now), _standing(crawl, now, now.verdicts))


def listing(crawls: Iterable[Crawl]) -> CallToolResult:
    """Return where each crawl stands. A file that holds none is left out."""
    found = [(crawl, now) for crawl in crawls if (now := status_of(crawl.db))]
    text = "\n".join(_summary(*each) for each in found) or "There is no crawl yet; `research` starts one."
    return _reply(text, schemas.Crawls(crawls=[_standing(crawl, now, now.verdicts) for crawl, now in found]))


def shortlist(db: str, limit: int) -> CallToolResult:
    """Return the queued URLs that are most worth fetching."""
    with open_crawl(db) as stored:
        records = stored.shortlist(limit)
    text = "".join(url_list(records)) if records else "No URL is queued."
    return _reply(text, schemas.Urls(urls=_urls(records)))


def unread(db: str, addresses: Sequence[str]) -> list[str]:
    """Return the URLs that would cost a page. Counting the others would buy pages that nobody chose."""
    with open_crawl(db) as stored:
        records = {address: _record(stored, address) for address in addresses}
    return [url for url, record in records.items() if not record or record.state not in ("read", "failed")]


def reading(
    crawl: Crawl, addresses: Sequence[str], new_ids: Collection[int], max_chars: int
) -> CallToolResult:
    """Return the passages of some URLs and what became of each. `new_ids` finds those behind a redirect."""
    keys = {urls.key(urls.redact(address)) for address in addresses}

    def is_wanted(passage: CitedPassage) -> bool:
        return passage.id in new_ids or not keys.isdisjoint(map(urls.key, (passage.url, *passage.also_at)))

    with open_crawl(crawl.db) as stored:
        now = stored.status()
        found = {asked: list(filter(is_wanted, stored.passages(asked, None, 0))) for asked in now.questions}
        records = {urls.redact(address): _record(stored, address) for address in addresses}
    found = {asked: passages for asked, passages in found.items() if passages} or {now.questions[0]: []}
    verdicts = [verdict for verdict in now.verdicts if verdict.question in found]
    citations = Citations(found, "", max_chars, verdicts=verdicts)
    outcomes = "".join(f"- {escape(url, 200)}: {_outcome(record)}\n" for url, record in records.items())
    content = schemas.Reading(
        **dict(_standing(crawl, now, verdicts)),
        passages=_structured(citations),
        urls=_urls(filter(None, records.values())),
    )
    return _reply("".join(citations) + f"{outcomes}\n{_progress(crawl, now)}\n", content)


def _findings(
    crawl: Crawl,
    now: Status,
    verdict: Verdict,
    passages: Sequence[CitedPassage],
    max_chars: int,
    *,
    notes: Sequence[str] = (),
    first: int = 1,
) -> CallToolResult:
    ending = "".join([*notes, _progress(crawl, now), " ", _why_stopped(crawl, now), "\n"])
    citations = Citations({verdict.question: passages}, ending, max_chars, first, [verdict])
    content = schemas.Findings(**dict(_standing(crawl, now, [verdict])), passages=_structured(citations))
    return _reply("".join(citations), content)


def _reply(text: str, content: BaseModel) -> CallToolResult:
    return CallToolResult(
        content=[TextContent(text=text)], structured_content=content.model_dump(mode="json")
    )


def _verdict(now: Status, question: str | None) -> Verdict:
    wanted = urls.redact(" ".join((question or now.questions[0]).split()))
    if verdict := next((each for each in now.verdicts if each.question == wanted), None):
        return verdict
    raise UsageError(f"{wanted!r} is not a question of this crawl; `ask` and `follow_up` take new ones")


def _structured(citations: Citations) -> list[schemas.Citation]:
    shown = chain.from_iterable(citations.passages.values())
    return [schemas.Citation.model_validate(replace(each, text=plain(each.text))) for each in shown]


def _urls(records: Iterable[UrlRecord]) -> list[schemas.Url]:
    clipped = (replace(each, description=one_line(each.description, _LABEL_CHARS)) for each in records)
    return list(map(schemas.Url.model_validate, clipped))


def _standing(crawl: Crawl, now: Status, verdicts: Iterable[Verdict]) -> schemas.Standing:
    return schemas.Standing(
        crawl=urls.redact(crawl.name),
        running=crawl.has_run or now.running,
        stop_reason=None if crawl.has_run else now.stop_reason,
        note=_why_stopped(crawl, now),
        pages_fetched=now.pages,
        urls_queued=now.urls.get("queued", 0),
        passages_saved=now.passages,
        verdicts=list(verdicts),
    )


def _summary(crawl: Crawl, now: Status) -> str:
    verdicts = (f"- {escape(it.question, _LABEL_CHARS)} {escape(describe(it))}\n" for it in now.verdicts)
    return f"{_progress(crawl, now)} {_why_stopped(crawl, now)}\n{''.join(verdicts)}"


def _progress(crawl: Crawl, now: Status) -> str:
    return (
        f"Crawl `{urls.redact(crawl.name)}`: pages fetched {now.pages:,}, "
        f"URLs queued {now.urls.get('queued', 0):,}, passages saved {now.passages:,}, scored by {now.scorer}."
    )


def _why_stopped(crawl: Crawl, now: Status) -> str:
    if crawl.has_run or now.running:
        return _STOPS[None] if crawl.has_run else "Another program is running it."
    stop = _STOPS.get(now.stop_reason) or escape(now.stop_detail)
    if now.obstacle is None:
        return stop
    if now.obstacle.decisive or now.stop_reason == "exhausted":
        stop = "More pages or time would not help for now."
    if now.obstacle.kind == "javascript":  # only the user can install a browser
        stop += f" Tell the user: {escape(now.obstacle.advice, 600)}"
    return f"{escape(now.obstacle.description)} {stop}"


def _commonest_reasons(stored: StoredCrawl) -> list[str]:
    commonest = islice(stored.reasons(), _LISTED_REASONS)
    return [f"- {count:,} {state}: {escape(reason, 120)}\n" for state, reason, count in commonest]


def _record(stored: StoredCrawl, url: str) -> UrlRecord | None:
    try:
        return stored.explain(url).record
    except UsageError:  # the crawl has not met it
        return None


def _outcome(record: UrlRecord | None) -> str:
    if record is None:
        return "not reached"
    return f"{record.state} ({escape(record.reason, 120)})" if record.reason else record.state
