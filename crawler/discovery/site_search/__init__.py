"""Readers of a site's own search, indexes, sitemaps and feeds. To add one, list its module in `READERS`."""

from collections.abc import Sequence

from crawler.discovery.site_search import feed, llms_txt, mediawiki, mkdocs, sitemap, sphinx, wordpress
from crawler.discovery.site_search.base import IndexReply, IndexRequest, IndexResult, SiteSearch, Source
from crawler.page import Page
from policies.urls.scope import same_site

READERS: Sequence[SiteSearch] = (sphinx, mkdocs, mediawiki, wordpress, sitemap, llms_txt, feed)

_BY_KIND = {kind: reader for reader in READERS for kind in reader.KINDS}


def requests_for(page: Page, questions: Sequence[str]) -> list[IndexRequest]:
    """Return the requests for the indexes of a page's site. The frontier drops those that it has already."""
    requests = (request for reader in READERS for request in reader.detect(page, questions))
    return [request for request in requests if same_site(request.site or request.url, page.url)]


def read_index(reply: IndexReply, questions: Sequence[str]) -> IndexResult:
    """Return what an index names. This blocks, and raises `PageError` if the reply is broken."""
    return _BY_KIND[reply.kind].read(reply, questions)


def kinds_of(source: Source) -> list[str]:
    """Return the kinds of request whose readers have this source."""
    return [kind for kind, reader in _BY_KIND.items() if reader.SOURCE is source]
