"""Wikipedia's search, or that of another MediaWiki that the user names."""

import re
from collections.abc import Iterable
from itertools import chain, zip_longest

from crawler.discovery.base import Hit
from crawler.discovery.keywords import queries_for
from crawler.discovery.site_search import endpoint, mediawiki
from crawler.discovery.web_search.base import Search
from crawler.services.client import Service, ServiceClient
from policies import urls
from policies.errors import PageError, ServiceError
from policies.text.query import query_for

HOSTED_URL = "https://{language}.wikipedia.org"

_HOST = re.compile(r"(?!www\.)([a-z-]+)\.(?:m\.)?wikipedia\.org")
_ADVICE = dict.fromkeys(
    (403, 429), "it wants to know who is asking, so give your e-mail address with --contact or FORAGE_CONTACT"
)

queries = queries_for


async def ask(search: Search, query: str) -> list[Hit]:
    """Ask the editions of the seeds, or else that of the question's language, and take their hits in turns.

    The language of a few words is only a guess, so the English edition is then asked as well.
    """
    languages = editions(search.seeds) or dict.fromkeys([query_for(search.question).language, "en"])
    found, failures = [], []
    for wiki in [search.url] if search.url else [HOSTED_URL.format(language=it) for it in languages]:
        try:
            found.append(await _ask_wiki(search.client, wiki, query))
        except ServiceError as error:
            failures.append(error)
    if failures and not any(found):
        raise failures[0]
    return [hit for hit in chain(*zip_longest(*found)) if hit]


def editions(seeds: Iterable[str]) -> list[str]:
    """Return the language codes of the seeds that are on Wikipedia."""
    return list(dict.fromkeys(host[1] for seed in seeds if (host := _HOST.fullmatch(urls.hostname(seed)))))


async def _ask_wiki(client: ServiceClient, url: str, query: str) -> list[Hit]:
    api_url = url if url.partition("?")[0].endswith(".php") else url.rstrip("/") + "/w/api.php"
    service = Service("wikipedia", "Wikipedia", endpoint.url(mediawiki.stem(api_url), query), advice=_ADVICE)
    try:
        return mediawiki.hits_in((await client.request(service)).json, urls.typed(api_url)[0])
    except PageError as error:
        raise ServiceError(f"{service}: {error}") from None
