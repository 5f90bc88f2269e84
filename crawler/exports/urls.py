"""The URLs that a crawl knows of, as records or as a shortlist for a language model's prompt."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Literal, TextIO

from crawler.exports.rows import write_jsonl
from crawler.exports.text import one_line, to_json
from policies.errors import UsageError
from storage.records import State, UrlRecord

if TYPE_CHECKING:
    from crawler.api.stored import StoredCrawl

SHORTLIST_URLS = 20
_DESCRIPTION_CHARS = 160


def write_urls(
    crawl: "StoredCrawl",
    out: TextIO,
    format: Literal["jsonl", "url-list"],
    state: State | None = None,
    limit: int | None = None,
) -> None:
    """Write the URLs in `state`. A url-list of queued ones, which is the default, is the shortlist."""
    if format not in ("jsonl", "url-list"):
        raise UsageError(f"{format!r} is not a format for URLs; choose jsonl or url-list")
    if limit is not None and limit < 1:
        raise UsageError(f"the limit must be at least 1, not {limit}")
    if format == "jsonl":
        write_jsonl(islice(crawl.urls(state), limit), out)
    elif state in (None, "queued"):
        out.writelines(url_list(crawl.shortlist(limit or SHORTLIST_URLS)))
    else:
        out.writelines(url_list(islice(crawl.urls(state), limit or SHORTLIST_URLS)))


def url_list(records: Iterable[UrlRecord]) -> Iterator[str]:
    """The lines of a `<url-list>` block."""
    yield "<url-list>\n"
    for record in records:
        description = one_line(record.description, _DESCRIPTION_CHARS)
        yield f"+ weight: {record.score:.2f} {_quoted(record.url)}: {_quoted(description)}\n"
    yield "</url-list>\n"


def _quoted(text: str) -> str:
    """A JSON string in which a page can neither close the block nor open another."""
    return to_json(text).replace("<", "\\u003c")
