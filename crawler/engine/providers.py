"""Which services a crawl uses, and what they may be told."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from crawler.config.options import SERVICE_URLS, Options, flag
from crawler.config.secrets import Secrets
from crawler.discovery.web_search import wikipedia
from crawler.events import Listener, Notice
from crawler.fetch.http.network import Network
from crawler.models import Models, Scorer, open_models
from crawler.services.client import ServiceClient
from crawler.services.openai import ChatModel
from policies import urls
from policies.errors import ModelError, UsageError
from policies.text import credentials
from policies.urls.networks import AddressSpace

LEXICAL = "lexical"

_KEYED_ENGINES = ("jina", "tavily")  # without seeds, the first whose key is set is asked


@dataclass(frozen=True)
class Providers:
    """The fetcher, models and search engines of a crawl. They are stored, so that a resume keeps them."""

    reader: Literal["jina", "direct"]
    models: Literal["local", "jina", "openai", "none"]
    engines: Sequence[str] = ()
    scorer: str = ""  # empty until the models have been opened once
    keyed: bool = False
    headers: Sequence[Sequence[str]] = field(default=())  # host and name of each that the crawl needs
    passwords: Sequence[str] = ()  # the options whose URLs had one

    @property
    def uses_jina(self) -> bool:
        return "jina" in (self.reader, self.models, *self.engines)


async def is_private(seeds: Sequence[str], secrets: Secrets, network: Network) -> bool:
    """Whether the seeds lead to anything that an outside service should not see."""
    if secrets.headers or any(map(credentials.holds_secret, seeds)):
        return True
    origins = {urls.key(seed).origin for seed in seeds}
    spaces = await asyncio.gather(*(network.address_space_of(origin + "/") for origin in origins))
    return any(space is not AddressSpace.PUBLIC for space in spaces)  # an unknown name may be an intranet's


def choose(
    options: Options,
    given: Mapping[str, Any],
    stored: Providers | None,
    secrets: Secrets,
    *,
    private: bool,
    must_search: bool,
    seeds: Sequence[str] = (),
) -> Providers:
    """Choose the providers of this run. `options` are the stored ones overlaid with those `given` now."""
    if stored:
        _check_secrets(stored, options, given, secrets)
    has_jina_key = "jina" in secrets.keys
    paid = has_jina_key and not private
    reader, models = options["reader"], options["models"]
    if reader == "auto":
        # A crawl that began directly may hold private URLs, so `auto` never moves it to Reader.
        stays = paid if stored is None else stored.reader == "jina" and not private
        stays &= options["render"] != "always"
        reader = "jina" if options["reader_url"] or stays else "direct"
    if stored:
        _check_scorer(stored, options, private=private)
        models = stored.models
    elif models == "auto":
        models = "jina" if paid else "local"
    engines: Sequence[str] = options["search"] or (stored.engines if stored else ())
    if not engines and must_search:
        engines = [next((name for name in _KEYED_ENGINES if name in secrets.keys), "wikipedia")]
    # Wikipedia's robots.txt keeps crawlers from the search that its API offers to clients.
    if not engines and options["site_index"] and wikipedia.editions(seeds):
        engines = ["wikipedia"]
    if "jina" in engines and not has_jina_key and not options["search_url"]:
        raise UsageError("Jina Search needs a key: set JINA_API_KEY, or use --search wikipedia")
    if reader == "jina" and secrets.headers:
        raise UsageError("headers and passwords are not passed through Jina Reader; use --reader direct")
    passwords = [name for name in SERVICE_URLS if any(urls.typed(url)[1] for url in _urls(options, name))]
    providers = Providers(
        reader,
        models,
        engines,
        stored.scorer if stored else "",
        False,
        sorted(secrets.header_names),
        passwords,
    )
    search_urls(providers, options)  # to refuse a wrong call before anything is changed
    known_only_from_database = [name for name in _key_takers(providers, options) if name not in given]
    return replace(providers, keyed=has_jina_key and providers.uses_jina and not known_only_from_database)


def permitted_keys(
    providers: Providers, options: Options, given: Mapping[str, Any], secrets: Secrets
) -> dict[str, str]:
    """Return the keys that this run may send. None goes to an address that only the database names."""
    is_permitted = {
        "jina": providers.keyed,
        "tavily": "search_url" in given or not search_urls(providers, options).get("tavily"),
        "openai": "models_url" in given,
        "llm": "llm_url" in given,
    }
    return {name: key for name, key in secrets.keys.items() if is_permitted[name]}


def user_agent(options: Options) -> str:
    """The User-Agent header, with the user's contact in its last comment if there is one."""
    name = options["user_agent"]
    if not (contact := options["contact"] or os.environ.get("FORAGE_CONTACT", "").strip()):
        return name
    return f"{name[:-1]}; {contact})" if name.endswith(")") else f"{name} ({contact})"


def search_urls(providers: Providers, options: Options) -> dict[str, str | None]:
    """Each engine's address. One `--search-url` among several engines is SearXNG's, which needs one."""
    given = _urls(options, "search_url")
    if len(given) == len(providers.engines):
        return dict(zip(providers.engines, given, strict=True))
    if providers.engines and len(given) != ("searxng" in providers.engines):
        raise UsageError(
            "give one --search-url for each --search, in the same order"
            if given
            else "SearXNG has no public address; name your instance with --search-url"
        )
    return {engine: given[0] if engine == "searxng" else None for engine in providers.engines}


def chat_model(options: Options, client: ServiceClient, key: str) -> ChatModel | None:
    """Return the language model that the options name, if they name one."""
    url, name = options["llm_url"], options["llm_model"]
    if bool(url) != bool(name):
        raise UsageError("a language model needs both --llm-url and --llm-model")
    return ChatModel(client, url, name, key) if url and name else None


async def load_models(
    providers: Providers,
    options: Options,
    client: ServiceClient,
    keys: Mapping[str, str],
    scorer: Scorer | None,
    on_event: Listener,
) -> tuple[Providers, Models | None]:
    """Open the models. A new crawl that cannot get the default ones goes on without."""
    if providers.scorer and (providers.scorer == "custom") != (scorer is not None):
        raise UsageError(
            f"this crawl began with the {providers.scorer} scorer, and needs the same one to go on"
        )
    try:
        models = await open_models(
            providers.models,
            client=client,
            key=keys.get(providers.models, ""),
            url=options["models_url"],
            rerank_model=options["rerank_model"],
            embedding_model=options["embedding_model"],
            chunking=options["chunking"],
            scorer=scorer,
            on_event=on_event,
        )
    except ModelError as error:
        if providers.scorer or options["rerank_model"] or options["embedding_model"]:
            raise
        on_event(Notice(f"Going on with lexical scores alone: {error}"))
        return replace(providers, models="none", scorer=LEXICAL), None
    if providers.scorer and models and models.name != providers.scorer:
        await models.close()
        raise UsageError(f"this crawl began with {providers.scorer}, and keeps it so that its scores compare")
    return replace(providers, scorer=models.name if models else LEXICAL), models


def _key_takers(providers: Providers, options: Options) -> list[str]:
    """The options that name another address than Jina's own for a service that is sent the key."""
    services: dict[str, Sequence[str]] = {
        "reader_url": [providers.reader],
        "models_url": [providers.models],
        "search_url": providers.engines,
    }
    return [name for name, chosen in services.items() if "jina" in chosen and _urls(options, name)]


def _urls(options: Mapping[str, Any], name: str) -> list[str]:
    """The addresses in an option that takes one, or a list of them."""
    return [options[name]] if isinstance(options[name], str) else list(options[name] or ())


def _check_secrets(stored: Providers, options: Options, given: Mapping[str, Any], secrets: Secrets) -> None:
    for host, name in stored.headers:
        if (host, name) not in secrets.header_names:
            raise UsageError(
                f"this crawl sends the {name} header to {host}, and secrets are not stored; give it again "
                "with --header, in FORAGE_HEADERS or as the password in the seed"
            )
    for name in stored.passwords:
        if name not in given and name != "llm_url":  # a crawl goes on without its planner
            raise UsageError(f"{flag(name)} had a password, which is not stored; give that option again")
    still = replace(stored, reader="direct") if options["reader"] == "direct" else stored
    if stored.keyed and still.uses_jina:
        if "jina" not in secrets.keys:
            raise UsageError("this crawl uses Jina, and keys are not stored; set JINA_API_KEY to go on")
        if missing := [name for name in _key_takers(still, options) if name not in given]:
            again = " ".join(f"{flag(name)} {url}" for name in missing for url in _urls(options, name))
            raise UsageError(
                f"a key is never sent to an address known only from a database; confirm it with {again}"
            )


def _check_scorer(stored: Providers, options: Options, *, private: bool) -> None:
    fell_back = (stored.models, options["models"]) == ("none", "local")
    if options["models"] not in ("auto", stored.models) and not fell_back:
        raise UsageError(
            f"this crawl began with --models {stored.models}, and keeps that so that its scores compare"
        )
    if private and stored.models == "jina" and options["models"] == "auto":
        raise UsageError(
            "this crawl sends page text to Jina's models, and a new seed is private; start another crawl "
            "for it, or allow that with --models jina"
        )
