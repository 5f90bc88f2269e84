"""Getting a host's robots.txt, with RFC 9309's meaning for each way that can end."""

import asyncio
from dataclasses import replace

from crawler.fetch.base import Fetcher, Request, Response
from crawler.fetch.status import raise_for_status, redirect_target
from policies import urls
from policies.errors import Fault, PageError
from policies.politeness import robots
from policies.politeness.delays import MAX_REDIRECTS
from policies.ranking.candidate import Candidate
from policies.urls.scope import Scope, site


async def fetch_robots(direct: Fetcher, request: Request, scope: Scope, delay_seconds: float = 0) -> str:
    """Return the robots.txt of the host that `request` goes to; "" if it has none, which allows everything.

    A `PageError` means that the rules are unknown, and the host must wait. A redirect that `scope`
    bans is not followed, and the file counts as missing.
    """
    url = urls.key(request.url).origin + "/robots.txt"
    hop = replace(request, url=url, headers={}, first_bytes=robots.MAX_BYTES)
    for _ in range(MAX_REDIRECTS + 1):
        response = await _get(direct, hop)
        if 200 <= response.status < 300:
            return robots.decode(response.body)
        target = _next_place(response)
        if target is None or not _may_follow(hop.url, target, scope):
            break
        if urls.hostname(target) == urls.hostname(hop.url):
            await asyncio.sleep(delay_seconds)
        hop = replace(hop, url=target, linked_from=response.address_space)
    return ""


def _may_follow(url: str, target: str, scope: Scope) -> bool:
    """Tell whether a redirect is followed. A site's own rules are, even under `--exclude '*.txt'`."""
    origin, path = urls.key(target)
    if path == "/robots.txt" and site(origin) == site(urls.key(url).origin):
        return not scope.blocks(target)
    return not scope.ban(Candidate(target))


async def _get(direct: Fetcher, request: Request) -> Response:
    try:
        return await direct(request)
    except PageError as error:
        if error.fault in (Fault.UNFIT, Fault.BUSY):  # there may be rules, but we could not read them
            raise _unknown(error) from None
        raise


def _next_place(response: Response) -> str | None:
    try:
        raise_for_status(response)
    except PageError as error:
        if error.fault is Fault.BUSY or response.status >= 500:
            raise _unknown(error) from None
        return None
    return redirect_target(response)


def _unknown(error: PageError) -> PageError:
    return PageError(Fault.BUSY, f"robots.txt: {error}", error.retry_after_seconds)
