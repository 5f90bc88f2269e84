"""What the tools say, read from a stored crawl. These block, so the server calls them on a thread."""

from collections.abc import Collection, Sequence
from itertools import islice

from crawler import CitedPassage, Status, StopReason, StoredCrawl, UrlRecord, UsageError, open_crawl
from crawler.exports.markdown import cited, escape
from crawler.exports.urls import url_list
from policies import urls

# The stored sentences name options of the command line, which an agent does not have.
_STOPS: dict[StopReason | None, str] = {
    None: "It is still running.",
    "unpromising": "It stopped because nothing promising was left.",
    "answered": "It stopped because new pages added nothing.",
    "exhausted": "Every page within reach has been read.",
    "max_pages": "The page budget is spent; `follow_up` and `read_urls` go on.",
    "max_minutes": "The time for one call is up; `follow_up` goes on.",
    "max_tokens": "The crawl's paid tokens are spent, and only the user can allow more.",
    "interrupted": "It was interrupted; `follow_up` goes on.",
}
_LISTED_REASONS = 3
_MAX_PASSAGES = 500  # more than the longest reply can hold


def spent(db: str) -> int:
    """Return the pages that a crawl has used."""
    try:
        with open_crawl(db) as crawl:
            now = crawl.status()
    except UsageError:  # it has not begun
        return 0
    return now.pages


def has_begun(db: str) -> bool:
    """Whether `db` holds a crawl."""
    try:
        with open_crawl(db) as crawl:
            return bool(crawl.status().questions)
    except UsageError:
        return False


def findings(db: str, name: str, question: str | None, max_chars: int, skip: int = 0) -> str:
    """The best passages of one question, the main one if none is named, and where the crawl stands."""
    with open_crawl(db) as crawl:
        now = crawl.status()
        question = question or now.questions[0]
        ending = f"{_standing(now, name)} {_why_stopped(now)}\n"
        if not now.passages:
            ending += "".join(
                f"- {count:,} {state}: {escape(reason, 120)}\n"
                for state, reason, count in crawl.reasons()[:_LISTED_REASONS]
            )
        passages = list(islice(crawl.passages(question, skip + _MAX_PASSAGES), skip, None))
    if skip and not passages:
        return f"There are no passages after number {skip}.\n{ending}"
    return "".join(cited({question: passages}, ending, max_chars, first=skip + 1))


def shortlist(db: str, limit: int) -> str:
    with open_crawl(db) as crawl:
        records = crawl.shortlist(limit)
    return "".join(url_list(records)) if records else "No URL is queued."


def unread(db: str, addresses: Sequence[str]) -> list[str]:
    """Those that a crawl would spend a page on. Counting the others would buy pages that nobody chose."""
    with open_crawl(db) as crawl:
        records = {address: _record(crawl, address) for address in addresses}
    return [url for url, record in records.items() if not record or record.state not in ("read", "failed")]


def reading(db: str, name: str, addresses: Sequence[str], new_ids: Collection[int], max_chars: int) -> str:
    """The passages of some URLs and what became of each. `new_ids` finds those behind a redirect."""
    keys = set(map(urls.key, addresses))

    def is_wanted(passage: CitedPassage) -> bool:
        return passage.id in new_ids or not keys.isdisjoint(map(urls.key, (passage.url, *passage.also_at)))

    with open_crawl(db) as crawl:
        now = crawl.status()
        found = {asked: list(filter(is_wanted, crawl.passages(asked))) for asked in now.questions}
        outcomes = "".join(f"- {escape(url, 200)}: {_outcome(_record(crawl, url))}\n" for url in addresses)
    found = {asked: passages for asked, passages in found.items() if passages} or {now.questions[0]: []}
    return "".join(cited(found, "", max_chars)) + f"{outcomes}\n{_standing(now, name)}\n"


def _why_stopped(now: Status) -> str:
    stop = _STOPS.get(now.stop_reason) or escape(now.stop_detail)
    if now.obstacle is None:
        return stop
    if now.obstacle.decisive or now.stop_reason == "exhausted":
        stop = "More pages or time would not help for now."
    return f"{escape(now.obstacle.description)} {stop}"


def _standing(now: Status, name: str) -> str:
    return (
        f"Crawl `{urls.redact(name)}`: pages fetched {now.pages:,}, "
        f"URLs queued {now.urls.get('queued', 0):,}, passages saved {now.passages:,}, scored by {now.scorer}."
    )


def _record(crawl: StoredCrawl, url: str) -> UrlRecord | None:
    try:
        return crawl.explain(url).record
    except UsageError:  # the crawl has not met it
        return None


def _outcome(record: UrlRecord | None) -> str:
    if record is None:
        return "not reached"
    return f"{record.state} ({escape(record.reason, 120)})" if record.reason else record.state
