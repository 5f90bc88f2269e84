"""The table of options. Keywords, checks, command-line options and the reference all follow from it.

To add an option, annotate it in one of the groups below, and read it as `settings.options["name"]`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from datetime import date
from os import PathLike
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypedDict, Union, get_args, get_origin

VERSION = "0.1.0"
HARVEST_DEFAULTS = {"max_pages": 1000, "patience": 40}


@dataclass(frozen=True)
class Option:
    """One row of the table.

    Some placeholders also choose how a value is read: `DATE`, `QUESTION`, `URL` (of a service, whose
    password is not stored) and `FILE` (a list file on the command line, and its entries in Python).
    """

    help: str
    placeholder: str = ""
    _: KW_ONLY
    default: Any = None
    unset: str = ""  # what happens without a value, if there is no default to show
    limits: tuple[float, float] = (0, 10**15)  # of a number
    stored: bool = True  # else it holds for one run
    commands: str = ""  # that take it besides `crawl` and `resume`
    flag: str | None = ""  # if it is not the keyword with dashes; None if it is for Python only
    # These are filled in from the annotation and its group.
    name: str = ""
    group: str = ""
    kind: Any = str  # of the value, or of each entry of a list
    choices: tuple[str, ...] = ()
    is_list: bool = False

    @property
    def is_repeatable(self) -> bool:
        return self.is_list or self.kind is Mapping

    @property
    def shown_default(self) -> str:
        if self.default is None:
            return self.unset
        if self.kind is bool:
            return "on" if self.default else "off"
        return self.default if self.kind is str else f"{self.default:,}"


# fmt: off
class _Start(TypedDict, total=False):
    """Where to start"""

    also: Annotated[Sequence[str], Option("A further question, with passages of its own.", "QUESTION")]
    language: Annotated[str | None, Option(
        "The language of the questions, such as `uk` or `fi`.", "CODE", unset="guessed from each question",
        commands="pick mcp")]
    questions: Annotated[Sequence[str] | PathLike[str], Option(
        "Further questions, one a line, as `--also` would add them.", "FILE")]
    search: Annotated[Sequence[Literal["jina", "searxng", "tavily", "wikipedia"]], Option(
        "Ask a search engine for seeds.", unset="without seeds, Jina or Tavily with a key, else Wikipedia",
        commands="mcp")]
    search_url: Annotated[str | Sequence[str] | None, Option(
        "The search engine's address: one for each `--search`, in order, or just the one that SearXNG needs.",
        "URL", commands="refresh worker mcp")]
    site_index: Annotated[bool, Option(
        "Use sites' own search, indexes, sitemaps and feeds.", default=True)]
    retry_failed: Annotated[bool, Option("Queue the URLs that failed again.", default=False, stored=False)]


class _Budgets(TypedDict, total=False):
    """When to stop"""

    max_pages: Annotated[int, Option(
        "Requests to sites, counted across resumes. robots.txt and redirects are free.", "N",
        default=100, limits=(1, 10**12))]
    max_tokens: Annotated[int, Option(
        "Paid tokens, counted across resumes.", "N", default=1_000_000, commands="answer refresh pick mcp")]
    max_minutes: Annotated[float | None, Option(
        "Running time, counted across resumes.", "N", unset="no limit", limits=(0.001, 10**8))]
    patience: Annotated[int, Option(
        "Stop after N pages that added nothing, or twice as many while a question is not answered. "
        "0 never stops early, and is the default if `--max-pages` is given.",
        "N", default=25, limits=(0, 10**9))]


class _Scope(TypedDict, total=False):
    """Where to go"""

    include: Annotated[Sequence[str], Option(
        "Follow only links whose host or URL matches, as in `'*/docs/*'`. Seeds are exempt.", "GLOB")]
    exclude: Annotated[Sequence[str], Option(
        "Fetch nothing whose host or URL matches.", "GLOB", commands="pick mcp")]
    same_host: Annotated[bool, Option("Stay on the seeds' hosts, with or without `www.`", default=False)]
    max_depth: Annotated[int | None, Option(
        "Go at most N links from a seed.", "N", unset="no limit", limits=(0, 10**6))]
    blocklist: Annotated[Sequence[str], Option(
        "Hosts, URL prefixes and globs never to fetch.", "FILE", commands="pick mcp")]
    gated: Annotated[Sequence[str], Option(
        "Hosts that want a login or payment. They rank lower, and are not banned.", "FILE",
        unset="a bundled list")]
    diversity: Annotated[int, Option(
        "The top K links of each host compete. Past K pages, a host loses ground to others.", "K",
        default=8, limits=(1, 10**6))]
    weights: Annotated[Mapping[str, float] | None, Option(
        "The weight of one part of a link's score, as `explain` names it.", "NAME=X", flag="--weight")]
    allow_private: Annotated[bool, Option(
        "Accept seeds on loopback and LAN addresses. Turn it off when the seeds are not your own.",
        default=True, stored=False, flag=None)]


class _Keeping(TypedDict, total=False):
    """What to keep"""

    harvest: Annotated[bool, Option(
        "Take the question as a topic, keep all the text on it, and stop when no more turns up. The defaults "
        "are then `--max-pages {max_pages}` and `--patience {patience}`.".format_map(HARVEST_DEFAULTS),
        default=False)]
    passage_chars: Annotated[int, Option(
        "The most characters in one passage of a harvest.", "N", default=1200, limits=(100, 10**6))]
    page_chars: Annotated[int, Option(
        "The most characters to save for each page and question, except in a harvest.", "N",
        default=3000, limits=(50, 10**8), commands="pick")]
    min_score: Annotated[float | None, Option(
        "The lowest passage score to save, from 0 to 1. 0 keeps the best of every page.", "X",
        unset="0.3", limits=(0, 1), commands="pick")]
    since: Annotated[str | date | None, Option(
        "Keep pages last updated on or after this date, and undated ones.", "DATE")]
    until: Annotated[str | date | None, Option(
        "Keep pages last updated on or before this date, and undated ones.", "DATE")]
    recent: Annotated[bool, Option("Prefer new pages, and drop none.", default=False)]


class _Models(TypedDict, total=False):
    """Models"""

    models: Annotated[Literal["auto", "local", "jina", "openai", "none"], Option(
        "What scores passages. `auto` is Jina if `JINA_API_KEY` is set and the seeds are public, else "
        "`local`. `openai` is any compatible server. `none` matches words, and downloads nothing.",
        default="auto", commands="demo pick mcp")]
    models_url: Annotated[str | None, Option(
        "The server for `--models openai`, ending in `/v1`, whose key is read from `FORAGE_MODELS_KEY`; or "
        "another address for Jina's models.", "URL", commands="refresh worker pick mcp")]
    rerank_model: Annotated[str | None, Option(
        "A reranker for the best chunks: a name, `NAME@REVISION` or a folder.", "NAME", commands="pick mcp")]
    embedding_model: Annotated[str | None, Option(
        "Another embedding model, named in the same way.", "NAME", commands="pick mcp")]
    chunking: Annotated[Literal["auto", "none", "naive", "late", "long-late"], Option(
        "How chunks are embedded.", default="auto", commands="pick mcp")]


class _LanguageModel(TypedDict, total=False):
    """A language model"""

    llm_url: Annotated[str | None, Option(
        "An OpenAI-compatible chat server, ending in `/v1`, which plans the crawl or writes the answer. Its "
        "key is read from `FORAGE_LLM_KEY`.", "URL", commands="answer mcp")]
    llm_model: Annotated[str | None, Option("The model on that server.", "NAME", commands="answer mcp")]


class _Fetching(TypedDict, total=False):
    """Fetching"""

    reader: Annotated[Literal["auto", "jina", "direct"], Option(
        "Fetch through Jina Reader or directly. `auto` is Reader with `--reader-url`, or if `JINA_API_KEY` "
        "is set and the seeds are public.", default="auto", commands="pick mcp")]
    reader_url: Annotated[str | None, Option(
        "A self-hosted Reader.", "URL", commands="refresh worker pick mcp")]
    render: Annotated[Literal["auto", "always", "never"], Option(
        "When a local browser runs a page's JavaScript. `auto` is for pages that are empty without it. "
        "It needs the `browser` extra.", default="auto", commands="refresh pick mcp")]
    browser: Annotated[str | None, Option(
        "The Chromium or Chrome to render with.", "PATH", unset="the installed one", stored=False,
        commands="refresh worker pick mcp")]
    headers: Annotated[Mapping[str, Mapping[str, str]], Option(
        "A header or cookie for that host alone. It is also read from `FORAGE_HEADERS`.", "HOST=NAME:VALUE",
        stored=False, flag="--header", commands="refresh worker pick")]
    user_agent: Annotated[str, Option(
        "The name that sites and their robots.txt see.", "TEXT",
        default=f"Forage/{VERSION} (question-driven research crawler)", commands="pick mcp")]
    contact: Annotated[str | None, Option(
        "Your e-mail address or URL, added to that name. It is also read from `FORAGE_CONTACT`.", "TEXT",
        commands="pick mcp")]
    delay: Annotated[float, Option(
        "The gap between requests to one host.", "SECONDS",
        default=0.5, limits=(0, 86_400), commands="refresh mcp")]
    concurrency: Annotated[int, Option(
        "Fetches under way in all.", "N", default=16, limits=(1, 1000), commands="refresh worker")]
    host_concurrency: Annotated[int, Option(
        "Fetches under way for each host.", "N", default=2, limits=(1, 1000))]


class _Cluster(TypedDict, total=False):
    """Several processes, on PostgreSQL"""

    workers: Annotated[int | None, Option(
        "Crawl with N worker processes.", "N", limits=(1, 1000), stored=False)]
    ray: Annotated[str | None, Option(
        "Run the workers on this Ray cluster. It needs the `ray` extra.", "ADDRESS", stored=False)]
# fmt: on


class Options(_Start, _Budgets, _Scope, _Keeping, _Models, _LanguageModel, _Fetching, _Cluster, total=False):
    """The options of a crawl. Each is the command-line option of the same name."""


def _rows(*groups: Any) -> Iterator[Option]:
    for group in groups:
        for name, annotation in group.__annotations__.items():
            hint, option = get_args(annotation)
            forms = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
            lists = [get_args(form)[0] for form in forms if get_origin(form) is Sequence]
            kind = next(form for form in lists or forms if form is not NoneType)
            choices = get_args(kind) if get_origin(kind) is Literal else ()
            yield replace(
                option,
                name=name,
                group=group.__doc__,
                kind=str if choices else get_origin(kind) or kind,
                choices=choices,
                is_list=bool(lists),
                flag="--" + name.replace("_", "-") if option.flag == "" else option.flag,
            )


OPTIONS = {
    row.name: row
    for row in _rows(_Start, _Budgets, _Scope, _Keeping, _Models, _LanguageModel, _Fetching, _Cluster)
}
DEFAULTS = {name: option.default for name, option in OPTIONS.items()}
SERVICE_URLS = tuple(name for name, option in OPTIONS.items() if option.placeholder == "URL")


def flag(name: str) -> str:
    """Return an option's name as it is written on the command line."""
    return OPTIONS[name].flag or name
