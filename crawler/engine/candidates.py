"""Turning what a page, an index or a search engine names into candidates for the frontier."""

from collections.abc import Callable, Iterable

from crawler.discovery.base import Hit
from crawler.discovery.site_search.base import IndexRequest
from crawler.extract.dates import url_evidence
from crawler.page import Page
from policies import urls
from policies.ranking.candidate import Candidate, Tier, pool_anchors
from policies.urls import actions, paths
from policies.urls.networks import AddressSpace
from storage.frontier.outcomes import Claim


def from_links(
    page: Page, claim: Claim, address_space: AddressSpace, relevance: float, mask: Callable[[str], int]
) -> list[Candidate]:
    """One candidate for each page linked to. `relevance` is the score of the linking page's best passage."""
    anchors: dict[str, tuple[list[str], list[str]]] = {}
    links = page.links
    for link in links:
        url = urls.without_fragment(link.url)
        labels, contexts = anchors.get(url) or anchors.setdefault(url, ([], []))
        labels.append(link.text)
        if len(url) < len(link.url) and mask(place := paths.words(link.url[len(url) + 1 :])):
            labels.append(place)
        if link.context:
            contexts.append(link.context)
    in_text = {urls.without_fragment(link.url) for link in links if link.in_main_text} if relevance else set()

    depth, sources, candidates = claim.link.depth + 1, int(claim.known is None), []
    for url, (labels, contexts) in anchors.items():
        label, context = pool_anchors(labels, contexts, mask)
        dates = url_evidence(url)
        candidates.append(
            Candidate(
                url,
                label,
                context,
                depth=depth,
                parent_id=claim.url_id,
                address_space=address_space.value,
                sources=sources,
                referred=relevance if url in in_text else 0.0,
                share=min(1.0, 12 / len(anchors)),
                date=dates[0].value if dates else "",
                date_source="url" if dates else "",
                action=_action(url, page),
            )
        )
    return candidates


def _action(url: str, page: Page) -> str:
    if url in page.acting_urls:
        return actions.MARKUP
    return actions.TOKEN if actions.has_own_token(url, page.url) else ""


def from_hits(
    hits: Iterable[Hit], address_space: AddressSpace, claim: Claim | None = None
) -> list[Candidate]:
    """The results of a search, or with `claim` of a site's index."""
    candidates = []
    for hit in hits:
        date = hit.date or next(iter(url_evidence(hit.url)), None)
        label, context = pool_anchors([hit.title], [hit.snippet], lambda text: 0)
        candidates.append(
            Candidate(
                urls.without_fragment(hit.url),
                label,
                context,
                depth=claim.link.depth + 1 if claim else 0,
                parent_id=claim.url_id if claim else None,
                address_space=address_space.value,
                searched=hit.strength,
                date=date.value if date else "",
                date_source=date.source if date else "",
            )
        )
    return candidates


def from_index_requests(
    requests: Iterable[IndexRequest], claim: Claim, address_space: str | None
) -> list[Candidate]:
    """A site's indexes count as being as deep as the page that shows them."""
    return [
        Candidate(
            request.url,
            label=f"{request.kind} index" if request.kind else "",
            context=request.site,
            kind=request.kind,
            depth=claim.link.depth,
            parent_id=claim.url_id,
            address_space=address_space,
            sources=0,
            referred=request.priority if request.kind else 0.0,
            searched=0.0 if request.kind else request.priority,
        )
        for request in requests
    ]


def from_redirect(target: str, claim: Claim, address_space: AddressSpace) -> Candidate:
    """The target takes over all that spoke for the URL that led to it."""
    return claim.link._replace(
        url=urls.without_fragment(target),
        parent_id=claim.url_id,
        address_space=address_space.value,
        hops=claim.link.hops + 1,
        attempts=0,
    )


def from_user(url: str, tier: Tier, *, allow_private: bool) -> Candidate:
    address_space = None if allow_private else AddressSpace.PUBLIC.value
    return Candidate(urls.without_fragment(url), tier=tier.value, address_space=address_space, sources=0)
