"""Markdown tables of what a set of crawls achieved."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import mean, median

from bench.answers.scoring import Crawl

BUDGETS = (10, 25, 50)
Crawls = Sequence[Crawl]


def share(flags: Iterable[bool]) -> str:
    flags = list(flags)
    return f"{mean(flags):.0%}" if flags else ""


def within(numbers: Sequence[int | None]) -> str:
    shares = (share(number is not None and number <= budget for number in numbers) for budget in BUDGETS)
    return " / ".join(shares) if numbers else ""


def count(flags: Iterable[bool]) -> str:
    flags = list(flags)
    return f"{sum(flags)} of {len(flags)}" if flags else ""


def answerable(crawls: Crawls) -> Crawls:
    """Return the crawls that have an answer to find, or none if this crawler keeps no text."""
    return [it for it in crawls if it.question.answers] if any(it.exported for it in crawls) else []


def wasted(crawls: Crawls) -> str:
    live = [it for it in crawls if it.question.web == "liveweb" and it.requests]
    return (
        f"{sum(it.wasted_fetches for it in live) / sum(len(it.requests) for it in live):.0%}" if live else ""
    )


COLUMNS: dict[str, Callable[[Crawls], str]] = {
    "Questions": lambda crawls: str(len(crawls)),
    "Page fetched within 10 / 25 / 50": lambda crawls: within(
        [it.fetched_at for it in crawls if it.question.gold]
    ),
    "Answer saved within 10 / 25 / 50": lambda crawls: within([it.saved_at for it in answerable(crawls)]),
    "In the top three": lambda crawls: share(it.in_top for it in answerable(crawls)),
    "In the export": lambda crawls: share(it.rank is not None for it in answerable(crawls)),
    "Median characters": lambda crawls: (
        f"{median(it.exported_chars for it in crawls):,.0f}" if any(it.exported for it in crawls) else ""
    ),
    "Mean fetches": lambda crawls: f"{mean(len(it.requests) for it in crawls):.0f}",
    "Top three, called answered": lambda crawls: count(
        it.verdict == "answered" for it in crawls if it.verdict and it.in_top
    ),
    "Not saved, called answered": lambda crawls: count(
        it.verdict == "answered" for it in answerable(crawls) if it.verdict and it.saved_at is None
    ),
    "Unanswerable, called answered": lambda crawls: count(
        it.verdict == "answered" for it in crawls if it.verdict and not it.question.answers
    ),
    "Fetches on actions and old versions": wasted,
    "Best passage cited at one": lambda crawls: count(
        it.cites_old_version for it in answerable(crawls) if it.question.web == "liveweb"
    ),
}


def markdown(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a table whose first column is aligned left, and the others right."""
    lines = [head, ["---", *["--:"] * (len(head) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def summary(groups: Mapping[str, Crawls]) -> str:
    """Return a row for each group, without the columns that apply to none."""
    columns = {title: [measure(it) for it in groups.values()] for title, measure in COLUMNS.items()}
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    return markdown(["Crawls", *columns], zip(groups, *columns.values(), strict=True))


def details(crawls: Crawls) -> str:
    """Return a row for each crawl."""
    head = ["Question", "Site", "Kind", "Fetches", "Page fetched at", "Saved at", "Rank", "Verdict", "Record"]
    rows = (
        (
            it.question.id,
            it.question.site,
            it.question.kind,
            len(it.requests),
            it.fetched_at,
            it.saved_at,
            it.rank,
            it.verdict,
            it.file.name,
        )
        for it in crawls
    )
    return markdown(head, (["" if cell is None else cell for cell in row] for row in rows))
