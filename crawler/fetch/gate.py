"""The gate: the checks that a request to a site passes before it is sent."""

import asyncio

from cachetools import LRUCache

from crawler.fetch.base import Fetcher, Request
from crawler.fetch.robots import fetch_robots
from policies import urls
from policies.errors import Fault, PageError
from policies.politeness import robots
from policies.ranking.candidate import Candidate
from policies.reasons import Code
from policies.urls.scope import Scope

_KEPT_HOSTS = 512


class Gate:
    """Keeps requests from blocklisted and excluded URLs, links that act, and what robots.txt disallows.

    A claim from the frontier comes with its host's stored rules, and passes `check`. Any other request
    passes `admit`, which fetches the rules. Private addresses are refused later, on connecting.
    """

    def __init__(self, scope: Scope, fetch_file: Fetcher, user_agent: str, delay_seconds: float) -> None:
        self.scope = scope
        self._fetch_file, self._user_agent, self._delay_seconds = fetch_file, user_agent, delay_seconds
        self._rules: LRUCache[str, robots.Rules] = LRUCache(_KEPT_HOSTS)
        self._turns: LRUCache[str, asyncio.Lock] = LRUCache(_KEPT_HOSTS)

    def check(self, link: Candidate, rules: robots.Rules | None = None) -> None:
        """Raise a `PageError` with the reason if the link may not be requested."""
        if reason := self.scope.ban(link):
            raise PageError(Fault.FORBIDDEN, reason, code=Code.OUT_OF_SCOPE)
        if rules and not rules.allows(link.url):
            raise PageError(Fault.FORBIDDEN, "disallowed by robots.txt", code=Code.ROBOTS)

    async def admit(self, request: Request, link: Candidate | None = None) -> None:
        """`check` a request that is not in the frontier. `link` is what is known of its URL, if anything."""
        link = link or Candidate(request.url)
        self.check(link)  # a banned host is not even asked for its rules
        origin = urls.key(request.url).origin
        async with self._turns.setdefault(origin, asyncio.Lock()):
            if origin not in self._rules:
                self._rules[origin] = robots.rules(await self.fetch_robots(request), self._user_agent)
        self.check(link, self._rules[origin])

    def remember(self, url: str, rules: robots.Rules) -> None:
        """Take a host's rules from the frontier, so that `admit` need not fetch them."""
        self._rules[urls.key(url).origin] = rules

    async def fetch_robots(self, request: Request) -> str:
        """Return the robots.txt of the host that `request` goes to. Its redirects pass the gate too."""
        return await fetch_robots(self._fetch_file, request, self.scope, self._delay_seconds)
