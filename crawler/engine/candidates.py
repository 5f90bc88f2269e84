"""Turning what a page, an index or a search engine names into candidates for the frontier."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from crawler.discovery.base import Hit
from crawler.discovery.site_search import kind_after_redirect
from crawler.discovery.site_search.base import IndexRequest
from crawler.extract.dates import url_evidence
from crawler.page import Link, Page
from policies import urls
from policies.passages.scores import MIN_SCORE
from policies.ranking import link_types, versions
from policies.ranking.candidate import MAX_LABEL_CHARS, Candidate, Mark, Tier, pool_anchors, query_hash
from policies.urls import actions, paths, scope, templates, translations
from policies.urls.networks import AddressSpace
from storage.frontier.outcomes import Claim

_SEQUEL_SHARE = 0.2  # for the next article or chapter, which need not be on the same subject
_FEW_LINKS = 12
_PORTAL_OWN_SHARE = 0.25  # a seed with fewer links to its own host was given for those to other sites


def from_links(
    page: Page, claim: Claim, address_space: AddressSpace, relevance: float, mask: Callable[[str], int]
) -> list[Candidate]:
    """Return one candidate for each page linked to. `relevance` is the score of the page's best passage."""
    anchors: dict[str, list[Link]] = defaultdict(list)
    for link in page.links:
        anchors[urls.without_fragment(link.url)].append(link)
    source = _LinkingPage(page, claim, anchors, relevance)
    common = Candidate(
        "",
        depth=claim.link.depth + 1,
        parent_id=claim.url_id,
        address_space=address_space.value,
        sources=int(claim.known is None),
        share=_FEW_LINKS / max(len(anchors), _FEW_LINKS),
    )
    candidates = [source.candidate(common, url, links, mask) for url, links in anchors.items()]
    if relevance and (original := versions.original(page.url, page.canonical)):
        label, continues = page.title[:MAX_LABEL_CHARS], source.on_the_subject
        candidates.append(common._replace(url=original, label=label, referred=relevance, continues=continues))
    return candidates


class _LinkingPage:
    """What a page as a whole says about each of its links."""

    def __init__(self, page: Page, claim: Claim, targets: Collection[str], relevance: float) -> None:
        self._page, self._path, self._relevance = page, claim.path, relevance
        self._origin, self._language = urls.key(page.url).origin, language_of(page)
        self._own = {url for url in targets if url.startswith(f"{self._origin}/")}
        self._is_portal = claim.link.tier >= Tier.SEED and len(self._own) < _PORTAL_OWN_SHARE * len(targets)
        self._language_menu = translations.in_language_menu(targets)
        self._superseded = versions.superseded(self._own)
        self._old_release = versions.release_of(page.url) if claim.link.marks & Mark.SUPERSEDED else None
        self.on_the_subject = min(relevance / MIN_SCORE, 1.0)

    def candidate(
        self, common: Candidate, url: str, links: list[Link], mask: Callable[[str], int]
    ) -> Candidate:
        """Add to the `common` evidence what the page's links to one URL tell of it."""
        label, context = _description(url, links, mask)
        says_next = any("next" in link.rel or link_types.says_next(link.text) for link in links)
        is_own, path = url in self._own, url[len(self._origin) :]
        is_next = is_own and templates.is_next_page(path, self._path, says_next=says_next)
        in_text = any(link.in_main_text for link in links)
        language = _declared_language(links) or self._language_menu.get(url, "")
        marks = (
            Mark.IN_TEXT * in_text
            | Mark.NEXT_PAGE * is_next
            | Mark.TRANSLATION * (language not in ("", self._language))
            | Mark.SUPERSEDED * (is_own and self._is_superseded(url, mask))
            | Mark.NOFOLLOW * all("nofollow" in link.rel for link in links)
            | Mark.EXTERNAL * (not (is_own or self._is_portal or scope.same_site(url, self._origin)))
        )
        dates = url_evidence(url)
        return common._replace(
            url=url,
            label=label,
            context=context,
            referred=self._relevance * in_text,
            date=dates[0].value if dates else "",
            date_source="url" if dates else "",
            action=_action(url, self._page),
            marks=marks,
            language=language,
            continues=self.on_the_subject * (1.0 if is_next else _SEQUEL_SHARE * says_next),
        )

    def _is_superseded(self, url: str, mask: Callable[[str], int]) -> bool:
        """Return whether a URL is of an earlier release, which no question names and this page is not on."""
        if not (url in self._superseded or self._old_release):
            return False
        release = versions.release_of(url)
        if release == versions.release_of(self._page.url):
            return release == self._old_release
        return url in self._superseded and not (mask(release) or mask(release.removeprefix("v")))


def language_of(page: Page) -> str:
    """Return a page's language without its region: "pt" for "pt-br"."""
    return page.language.partition("-")[0]


def _description(url: str, links: list[Link], mask: Callable[[str], int]) -> tuple[str, str]:
    """Return the pooled label and context of the links to one URL. A fragment may name the subject too."""
    labels = [link.text for link in links]
    places = (paths.words(link.url[len(url) + 1 :]) for link in links if len(link.url) > len(url))
    contexts = [link.context for link in links if link.context and "tag" not in link.rel]  # not other tags
    return pool_anchors([*labels, *filter(mask, places)], contexts, mask)


def _declared_language(links: list[Link]) -> str:
    for link in links:
        if language := link.hreflang.lower().partition("-")[0] or translations.named_by(link.text):
            return "" if language == "x" else language[:3]  # "x-default" names none
    return ""


def _action(url: str, page: Page) -> str:
    if url in page.acting_urls:
        return actions.MARKUP
    return actions.TOKEN if actions.has_own_token(url, page.url) else ""


def from_hits(
    hits: Iterable[Hit], address_space: AddressSpace, claim: Claim | None = None
) -> list[Candidate]:
    """Return candidates for the results of a search, or with `claim` for those of a site's index."""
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
                searched_for=query_hash(hit.question),
                date=date.value if date else "",
                date_source=date.source if date else "",
            )
        )
    return candidates


def from_index_requests(
    requests: Iterable[IndexRequest], claim: Claim, address_space: str | None
) -> list[Candidate]:
    """Return candidates for a site's indexes, which count as being as deep as the page that shows them."""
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
    """Return the target of a redirect, which takes over all the evidence for the URL that led to it."""
    return claim.link._replace(
        url=urls.without_fragment(target),
        kind=kind_after_redirect(claim.link.kind, target),
        parent_id=claim.url_id,
        address_space=address_space.value,
        hops=claim.link.hops + 1,
        attempts=0,
        marks=claim.link.marks & ~(Mark.COPY | Mark.PREDICTED),
    )


def from_alias(target: str, claim: Claim) -> Candidate:
    """Return the URL that stands in for a claimed one, with all of its evidence."""
    link = claim.link._replace(url=target, parent_id=claim.url_id, hops=1)
    return link if target == claim.link.url else link.marked(Mark.PREDICTED)


def from_user(url: str, tier: Tier, *, allow_private: bool) -> Candidate:
    address_space = None if allow_private else AddressSpace.PUBLIC.value
    return Candidate(urls.without_fragment(url), tier=tier.value, address_space=address_space, sources=0)
