"""Obeying the page-wide `nofollow` and `nosnippet` of a robots `<meta>` tag or an X-Robots-Tag header."""

from collections.abc import Awaitable, Callable

from cachetools import LRUCache

from policies.politeness.directives import NOFOLLOW, NOSNIPPET, OBEYED
from policies.ranking.candidate import Tier
from policies.reasons import Code, Reason
from storage.frontier.outcomes import Claim

_HOSTS_REMEMBERED = 1024
_REFUSED = {NOFOLLOW: "followed", NOSNIPPET: "quoted"}


class Directives:
    """Decides which of a page's directives bind the crawl.

    A directive on a seed does not bind on that seed's host. Staging sites and intranets put one on every
    page to keep search engines out, and the user has asked for this very site.
    """

    def __init__(self, stored_waivers: Callable[[int], Awaitable[frozenset[str]]]) -> None:
        self._stored_waivers = stored_waivers
        self._waived: LRUCache[int, frozenset[str]] = LRUCache(_HOSTS_REMEMBERED)

    async def sort(self, claim: Claim, directives: frozenset[str]) -> tuple[frozenset[str], frozenset[str]]:
        """Return the directives that bind, and for a seed that has some, all that its host now waives."""
        found, waived = directives & OBEYED, self._waived.get(claim.host_id, frozenset())
        if found - waived:
            waived = self._waived[claim.host_id] = waived | await self._stored_waivers(claim.host_id)
        if found and claim.link.tier >= Tier.SEED:
            self._waived[claim.host_id] = waived | found
            return frozenset(), waived | found
        return found - waived, frozenset()


def reason_for(binding: frozenset[str]) -> Reason:
    """Return the reason that is recorded for a page with these directives."""
    names = sorted(binding)
    refused = " or ".join(_REFUSED[name] for name in names)
    return Reason(Code.DIRECTIVE, f"the page asks not to be {refused} ({', '.join(names)})")
