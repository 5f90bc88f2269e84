"""A stored crawl in words: its ending, its status, and one URL's score."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.console import Console

from crawler import Explanation, Status, UrlRecord
from crawler.cli.passages import print_passages, print_verdict
from crawler.cli.terminal import command_line, print_fields
from crawler.exports.text import one_line
from policies.answers.verdicts import describe
from policies.text.strings import counted

if TYPE_CHECKING:
    from crawler import StoredCrawl

_BEST_PASSAGES = 3
_BEST_LINES = (14, 10, 6)  # for one question, two, and more: the ending should fit a screen
_NEAREST_LINES = 2
_COMMONEST_REASONS = 8


def print_ending(out: Console, crawl: "StoredCrawl", *, resumable: bool = True) -> None:
    """Print the best passages for each question, why the crawl stopped, and what to do next."""
    status = crawl.status()
    each = max(1, _BEST_PASSAGES // len(status.questions))
    lines = _BEST_LINES[: len(status.questions)][-1]
    for verdict in status.verdicts:
        best = list(crawl.passages(verdict.question, each))
        out.print(one_line(verdict.question), style="bold underline")
        if status.options.get("harvest") and verdict.verdict == "answered":  # a topic has no answer
            out.print()
            print_passages(out, best, _NEAREST_LINES)
        elif verdict.verdict != "not_found" or not best:
            print_verdict(out, verdict)
            print_passages(out, best, lines)
        else:
            print_verdict(out, verdict, "The nearest text:")
            print_passages(out, best[:1], _NEAREST_LINES)
    spent = f"{counted(status.passages, 'passage')} from {counted(status.pages, 'page')}"
    if status.tokens:
        spent += f" and {counted(status.tokens, 'paid token')}"
    why = status.stop_detail if resumable else status.stop_detail.partition(". ")[0].rstrip(".") + "."
    fields = [("Stopped", why), ("Saved", f"{spent}, in {status.db}"), *_undated(status)]
    if status.passages:
        fields.append(("Read all", command_line("export", status.db, "-o", "report.html")))
    else:
        fields.append(("Look into", command_line("urls", status.db)))
    if resumable and status.stop_reason in ("interrupted", None):  # None: a second Ctrl-C did not wait
        fields.append(("Resume", command_line("resume", status.db)))
    elif (
        resumable and status.stop_reason == "max_pages" and not (status.obstacle and status.obstacle.decisive)
    ):
        fields.append(("Resume", command_line("resume", status.db, "--max-pages", str(2 * status.pages))))
    print_fields(out, fields)


def print_status(out: Console, crawl: "StoredCrawl") -> None:
    status = crawl.status()
    by_service = ", ".join(f"{service} {tokens:,}" for service, tokens in crawl.spending().items() if tokens)
    time_limit = f" of {status.max_minutes:g}" if status.max_minutes else ""
    fields = [
        ("Database", status.db),
        *_verdicts(status),
        ("State", "Running." if status.running else status.stop_detail),
        ("Passages", f"{status.passages:,}, scored by {status.scorer}"),
        *_undated(status),
        ("Pages", f"{status.pages:,} of {status.max_pages:,}"),
        (
            "Tokens",
            f"{status.tokens:,} of {status.max_tokens:,}" + (f" ({by_service})" if by_service else ""),
        ),
        ("Minutes", f"{status.minutes:.1f}{time_limit}"),
        ("URLs", ", ".join(f"{count:,} {state}" for state, count in status.urls.items() if count) or "none"),
    ]
    print_fields(out, fields)
    for plan in status.plans:
        title = f"Plan by {plan.model} after {counted(plan.pages, 'page')}, for: {plan.question}"
        out.print(f"\n{one_line(title)}", style="bold")
        print_fields(out, plan.entries)
    if reasons := crawl.reasons()[:_COMMONEST_REASONS]:
        out.print("\nCommonest reasons for a URL not being read", style="bold")
        for state, reason, count in reasons:
            out.print(f"{count:8,}  {state:7}  {one_line(reason)}")


def print_explanation(out: Console, explanation: Explanation) -> None:
    record = explanation.record
    fields = [
        ("URL", record.url),
        ("Called", record.description),
        ("State", f"{record.state}: {record.reason}" if record.reason else record.state),
        ("Published", record.published),
        ("Updated", record.modified),
        ("Score", f"{record.score:.3f}"),
    ]
    print_fields(out, [(label, value) for label, value in fields if value])
    if explanation.parts:
        out.print(f"\n{'Part':16}{'Value':>8}{'Weight':>8}{'Adds':>9}", style="bold")
    for part in explanation.parts:
        adds = part.value * part.weight
        line = f"{part.name:16}{part.value:z8.3f}{part.weight:8g}{adds:z9.3f}"
        out.print(line, style=None if adds else "dim")
    if len(explanation.trail) > 1:
        out.print("\nReached by", style="bold")
        for step in explanation.trail:
            out.print(f"  {one_line(step.url)}")


def url_table(records: Iterable[UrlRecord]) -> Iterable[str]:
    """Yield the lines of a table. Its columns are fixed, so that a million rows start to flow at once."""
    yield f"{'STATE':8} {'SCORE':>7}  {'UPDATED':10}  URL (REASON)\n"
    for record in records:
        updated = (record.modified or record.published or "-")[:10]
        reason = f" ({record.reason})" if record.reason else ""
        yield f"{record.state:8} {record.score:z7.2f}  {updated:10}  {one_line(record.url + reason)}\n"


def _verdicts(status: Status) -> Iterable[tuple[str, str]]:
    for number, verdict in enumerate(status.verdicts):
        yield "Also" if number else "Question", verdict.question
        yield "Verdict", describe(verdict)


def _undated(status: Status) -> list[tuple[str, str]]:
    if status.undated_kept is None:
        return []
    return [("Undated", f"{counted(status.undated_kept, 'page')} with no date kept by the date filter")]
