"""The options of a crawl, each defined once, and their translation into the API's keywords."""

from collections.abc import Callable, Iterable
from typing import Any, BinaryIO, TypeVar, get_args, get_type_hints

import click
from click.core import ParameterSource

from crawler.cli.help import Option
from crawler.config.options import Options

_F = TypeVar("_F", bound=Callable[..., Any])
_KEYWORDS = get_type_hints(Options)
_LIST_FILE = click.File("rb", lazy=True)


def _patterns(_context: click.Context, _option: click.Parameter, files: tuple[BinaryIO, ...]) -> list[str]:
    if not files:
        return []
    from crawler.config.list_files import read_patterns

    return [entry for file in files for entry in read_patterns(file)]


def _seeds(_context: click.Context, _option: click.Parameter, files: tuple[BinaryIO, ...]) -> list[str]:
    if not files:
        return []
    from crawler.config.list_files import read_seeds

    return [entry for file in files for entry in read_seeds(file)]


def _headers(_context: click.Context, _option: click.Parameter, lines: tuple[str, ...]) -> object:
    from crawler.config.secrets import parse_headers

    return parse_headers(lines)


def _weights(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, float]:
    try:
        return {name.strip(): float(weight) for name, weight in (pair.split("=") for pair in pairs)}
    except ValueError:
        raise click.BadParameter("write NAME=X, as in freshness=0.5") from None


def _group(title: str, *options: dict[str, Any]) -> list[dict[str, Any]]:
    return [option | {"group": title} for option in options]


def _option(names: str, kind: object, metavar: str | None, help: str, **more: Any) -> dict[str, Any]:
    return {"names": names.split(), "type": kind, "metavar": metavar, "help": help, **more}


def _flag(names: str, help: str) -> dict[str, Any]:
    return {"names": names.split(), "is_flag": True, "help": help}


def _choice(keyword: str, help: str) -> dict[str, Any]:
    return _option(f"--{keyword}", click.Choice(get_args(_KEYWORDS[keyword])), None, help)


# fmt: off
_ALL = [
    *_group(
        "Where to start",
        _option("--seeds listed_seeds", _LIST_FILE, "FILE", "More seeds: a list or a spreadsheet's CSV; "
                "- reads stdin.", multiple=True, callback=_seeds),
        _option("--also", str, "QUESTION", "A further question. Repeatable.", multiple=True),
        _option("--search", click.Choice(get_args(get_args(_KEYWORDS["search"])[0])), None,
                "Ask a search engine for seeds. Repeatable. With no seeds: Jina if there is a key, "
                "else Wikipedia.", multiple=True),
        _option("--search-url", str, "URL", "The address of the search engine; one for each --search.",
                multiple=True),
        _flag("--site-index/--no-site-index", "Use sitemaps, llms.txt and sites' own search indexes. "
              "On by default."),
        _flag("--retry-failed", "Queue the URLs that failed again."),
    ),
    *_group(
        "When to stop",
        _option("--max-pages", int, "N", "Requests to sites, counted across resumes."),
        _option("--max-tokens", int, "N", "Paid tokens."),
        _option("--max-minutes", float, "N", "Running time. No limit by default."),
        _option("--patience", int, "N", "Stop after N pages that added nothing, once there is an answer. "
                "0, the default if --max-pages is given, never stops early."),
    ),
    *_group(
        "Where to go",
        _option("--include", str, "GLOB", "Follow only links whose host or URL matches. Repeatable.",
                multiple=True),
        _option("--exclude", str, "GLOB", "Fetch nothing whose host or URL matches. Repeatable.",
                multiple=True),
        _flag("--same-host/--no-same-host", "Stay on the hosts of the seeds."),
        _option("--max-depth", int, "N", "Go at most N links from a seed."),
        _option("--blocklist", _LIST_FILE, "FILE", "Hosts, URL prefixes and globs never to fetch.",
                multiple=True, callback=_patterns),
        _option("--gated", _LIST_FILE, "FILE", "Hosts to rank lower, in place of the bundled list of "
                "paywalls and logins.", multiple=True, callback=_patterns),
        _option("--diversity", int, "K", "The top K links of each host compete."),
        _option("--weight weights", str, "NAME=X", "The weight of one part of a link's score, as "
                "`explain` names it. Repeatable.", multiple=True, callback=_weights),
    ),
    *_group(
        "What to keep",
        _option("--page-chars", int, "N", "Most characters saved per page and question."),
        _option("--min-score", float, "X", "The lowest passage score to save, from 0 to 1. 0 keeps the "
                "best of every page."),
        _option("--since", str, "DATE", "Keep pages last updated on or after this date."),
        _option("--until", str, "DATE", "Keep pages last updated on or before this date."),
        _flag("--recent/--no-recent", "Prefer new pages, and drop none."),
    ),
    *_group(
        "Models",
        _choice("models", "What scores passages. auto is Jina if JINA_API_KEY is set, else local; none "
                "matches words only, and downloads nothing."),
        _option("--models-url", str, "URL", "Another address for Jina's model API."),
        _option("--rerank-model", str, "NAME", "Another reranker: a name or a folder."),
        _option("--embedding-model", str, "NAME", "Another embedding model: a name or a folder."),
        _choice("chunking", "How chunks are embedded."),
    ),
    *_group(
        "Fetching",
        _choice("reader", "Fetch through Jina Reader or directly. auto is Jina if JINA_API_KEY is set."),
        _option("--reader-url", str, "URL", "A self-hosted Reader."),
        _option("--header headers", str, "HOST=NAME:VALUE", "A header or cookie for one host. Repeatable, "
                "never stored; also read from FORAGE_HEADERS.", multiple=True, callback=_headers),
        _option("--user-agent", str, "TEXT", "The name that sites see."),
        _option("--contact", str, "TEXT", "Your e-mail address or URL, added to that name; also read from "
                "FORAGE_CONTACT."),
        _option("--delay", float, "SECONDS", "Gap between requests to one host."),
        _option("--concurrency", int, "N", "Fetches under way in all."),
        _option("--host-concurrency", int, "N", "Fetches under way per host."),
    ),
    *_group(
        "Several processes, on PostgreSQL",
        _option("--workers", int, "N", "Crawl with N workers."),
        _option("--ray", str, "ADDRESS", "Run the workers on this Ray cluster."),
    ),
]
# fmt: on

quiet_option = click.option("-q", "--quiet", is_flag=True, help="Show no progress: only results and errors.")


def crawl_options(*only: str) -> Callable[[_F], _F]:
    """Give a command the options with these names, or all of them."""

    def decorate(command: _F) -> _F:
        for option in reversed(_named(only) if only else _ALL):
            settings = {key: value for key, value in option.items() if key != "names"}
            command = click.option(*option["names"], cls=Option, **settings)(command)
        return command

    return decorate


def _named(names: Iterable[str]) -> list[dict[str, Any]]:
    by_name = {option["names"][0].partition("/")[0]: option for option in _ALL}
    return [by_name[name] for name in names]


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Only what the user typed, so that everything else keeps its stored value."""
    source = click.get_current_context().get_parameter_source
    return {name: value for name, value in options.items() if source(name) is ParameterSource.COMMANDLINE}
