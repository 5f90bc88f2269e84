"""What the status and headers of a reply mean."""

from datetime import UTC, datetime
from http.client import responses

from crawler.fetch.base import Response
from policies import urls
from policies.errors import Fault, PageError
from policies.politeness.http_time import retry_after_seconds
from policies.reasons import Code

_REDIRECTS = frozenset({300, 301, 302, 303, 307, 308})
_FAULTS = {
    **dict.fromkeys((404, 410), Fault.GONE),
    **dict.fromkeys((401, 402, 403, 407, 451, 511, 999), Fault.WALL),  # 999 is LinkedIn's "no robots"
    **dict.fromkeys((408, 421, 425, 429), Fault.BUSY),
}


class BrokenPageError(PageError):
    """The site works, and fails on this page. It is tried again, but its host is not to blame."""


def redirect_target(response: Response) -> str | None:
    """Where a browser would go next, or None if it would show this reply."""
    if response.status in _REDIRECTS and (location := response.headers.get("location", "").strip()):
        target = urls.resolve(location, response.url)
        if target is None:
            raise PageError(Fault.UNFIT, f"redirects to {urls.redact(location)[:80]!a}, not a web address")
        _, mark, fragment = response.url.partition("#")
        return target if "#" in target else target + mark + fragment
    if response.status < 400 and (refresh := response.headers.get("refresh")):
        return urls.refresh_target(refresh, response.url)
    return None


def raise_for_status(response: Response) -> None:
    """Raise the `PageError` that a failure stands for. Redirects and "not modified" are no failures."""
    status, headers = response.status, response.headers
    if 200 <= status < 300 or status == 304 or redirect_target(response):
        return
    reason = f"HTTP {status} {responses.get(status, '')}".rstrip()
    if 300 <= status < 400:
        raise PageError(Fault.UNFIT, f"{reason}, with no address to go to")
    fault = _FAULTS.get(status, Fault.BUSY if status >= 500 else Fault.UNFIT)
    if headers.get("cf-mitigated") == "challenge":
        fault, reason = Fault.WALL, f"bot check ({reason})"
    wait = retry_after_seconds(headers.get("retry-after", ""), headers.get("date", ""), datetime.now(UTC))
    if wait is not None and status == 403:  # how some sites, GitHub among them, say 429
        fault = Fault.BUSY
    code = Code.REFUSED if fault is Fault.WALL else None
    raise (BrokenPageError if status == 500 and wait is None else PageError)(fault, reason, wait, code)
