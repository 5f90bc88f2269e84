"""The commands that fetch pages into a database."""

import os
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

import crawler
from crawler import ForageError, UsageError
from crawler.cli.help import Command, examples
from crawler.cli.options import crawl_options, given, quiet_option
from crawler.cli.progress import watching
from crawler.cli.refreshing import refresh
from crawler.cli.reports import print_ending
from crawler.cli.terminal import INTERRUPTED, command_line, console
from crawler.demo import QUESTION, served
from crawler.events import Listener, Notice

if TYPE_CHECKING:
    from crawler import Result

_DEMO_DELAY_SECONDS = 0.05
_DEMO_PORT = 8765  # a crawl can be resumed only if the site comes back at the same address


def _not_files(_context: click.Context, _argument: click.Parameter, seeds: tuple[str, ...]) -> object:
    """Refuse a seed that is a file's name, which could pass for a host's and be looked up."""
    if seed := next(filter(os.path.isfile, seeds), None):
        raise UsageError(
            f"{seed} is a file, not a web address. Give a list of seeds with --seeds, a database with "
            "--db, or a document to `forage pick`"
        )
    return seeds


_SEEDS = click.argument("seeds", nargs=-1, metavar="[SEED_URL]...", callback=_not_files)


@click.command(
    cls=Command,
    epilog=examples(
        'forage crawl "How do I undo a commit?" git-scm.com/docs',
        'forage crawl "Why is the sky blue?" --search wikipedia --max-pages 20',
        'forage crawl "heat pumps in cold climates" --seeds sites.csv --since 2023 \\',
        "    --same-host --max-pages 500 --db pumps.db",
    ),
)
@click.argument("question")
@_SEEDS
@click.option(
    "--db",
    type=click.Path(),
    metavar="DB",
    help="A file or a postgresql:// URL. By default, a file named after the question.",
)
@quiet_option
@crawl_options
def crawl(
    question: str,
    seeds: tuple[str, ...],
    listed_seeds: list[str],
    db: str | None,
    quiet: bool,
    **options: Any,
) -> None:
    """Start a crawl; the same command again resumes it.

    It starts from the seeds and from any URL in the question, or else from a search.
    """
    if question.endswith(".db") and os.path.isfile(question):
        raise UsageError(f"{question} is a file, not a question; try {command_line('resume', question)}")

    seeds = (*seeds, *listed_seeds)

    def job(on_event: Listener) -> "Result":
        return crawler.crawl(question, seeds, db=db, on_event=on_event, **given(options))

    _run_to_ending(job, crawler.default_db(question, seeds) if db is None else db, quiet)


@click.command(
    cls=Command,
    epilog=examples(
        "forage resume git.db --max-pages 300", 'forage resume git.db --also "What is the reflog?"'
    ),
)
@click.argument("db", type=click.Path())
@_SEEDS
@quiet_option
@crawl_options
def resume(db: str, seeds: tuple[str, ...], listed_seeds: list[str], quiet: bool, **options: Any) -> None:
    """Go on with a crawl; budgets may be raised.

    An option that you leave out keeps its stored value. Options and seeds that you give apply to
    queued URLs too.
    """
    _run_to_ending(
        lambda on_event: crawler.resume(db, [*seeds, *listed_seeds], on_event=on_event, **given(options)),
        db,
        quiet,
    )


@click.command(cls=Command, epilog=examples("forage worker postgresql://db.example.org/crawls"))
@click.argument("db")
@quiet_option
@crawl_options
def worker(db: str, quiet: bool, **options: Any) -> None:
    """Join a crawl on PostgreSQL, until it ends."""
    with watching(quiet) as on_event:
        result = crawler.work(db, on_event=on_event, **given(options))
        on_event(Notice(result.status.stop_detail))


@click.command(
    cls=Command, epilog=examples("forage demo", "forage demo --models none", "forage demo --serve")
)
@click.option("--db", type=click.Path(), metavar="DB", help="A new file. By default, forage-demo.db.")
@click.option("--serve", is_flag=True, help="Only serve the site, for crawls of your own, until Ctrl-C.")
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    metavar="PORT",
    help=f"By default {_DEMO_PORT} with --serve, and otherwise any free one, as with 0.",
)
@quiet_option
@crawl_options
def demo(db: str | None, serve: bool, port: int | None, quiet: bool, **options: Any) -> None:
    """Crawl a small bundled site, served on loopback.

    This is the real pipeline. It needs no key, and no web access beyond the first download of a model.
    """
    if serve:
        if db is not None or given(options):
            raise UsageError("--serve crawls nothing; give --db and --models to `forage crawl`")
        _serve_demo(_DEMO_PORT if port is None else port, quiet)
    if db is not None and Path(db).exists():  # its URLs name a port that an earlier demo has given up
        raise UsageError(f"{db} exists, and the demo needs a new database; name another, or leave out --db")
    name = db or _unused_demo_db()
    exempt = os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
    if exempt != "*":  # a proxy cannot reach our loopback
        os.environ["no_proxy"] = f"{exempt},127.0.0.1"
    with served(port or 0) as site:

        def job(on_event: Listener) -> "Result":
            on_event(Notice(f"Serving an invented site at {site}, and running"))
            on_event(Notice(command_line("crawl", QUESTION, site, "--delay", str(_DEMO_DELAY_SECONDS))))
            settings: dict[str, Any] = {"delay": _DEMO_DELAY_SECONDS} | given(options)
            return crawler.crawl(QUESTION, [site], db=name, on_event=on_event, **settings)

        _run_to_ending(job, name, quiet, resumable=False)


def _serve_demo(port: int, quiet: bool) -> NoReturn:
    with served(port) as site:
        print(site, flush=True)
        if not quiet:
            hint = command_line("crawl", QUESTION, site)
            console(stderr=True).print(f"Serving an invented site until Ctrl-C. In another terminal:\n{hint}")
        while True:
            time.sleep(3600)


def _unused_demo_db() -> str:
    names = ("forage-demo.db" if number == 1 else f"forage-demo-{number}.db" for number in count(1))
    return next(name for name in names if not Path(name).exists())


def _run_to_ending(
    job: Callable[[Listener], "Result"], db: str, quiet: bool, *, resumable: bool = True
) -> None:
    """Run a crawl and show what it found, also when it is interrupted."""
    interrupted = False
    try:
        with watching(quiet) as on_event:
            job(on_event)
    except KeyboardInterrupt:
        interrupted = True
    if not quiet:
        console(stderr=True).print()
    try:
        with crawler.open_crawl(db) as stored:
            print_ending(console(), stored, resumable=resumable)
    except ForageError:
        if not interrupted:
            raise
        console(stderr=True).print("Interrupted before the crawl began.")
    if interrupted:
        raise click.exceptions.Exit(INTERRUPTED)


COMMANDS = (crawl, resume, refresh, worker, demo)
