"""Noticing that a site has stopped accepting the user's login."""

from collections import Counter
from collections.abc import Collection, Sequence

from crawler.events import Listener, Notice
from crawler.page import Link
from policies import urls
from policies.errors import Fault, PageError
from policies.reasons import Code, Reason
from policies.urls import actions

LOGIN_LOST = Reason(Code.LOGIN_LOST, "the login was lost")
_LOGIN_REFUSED = Reason(Code.REFUSED, "the site does not accept the login here")
_SIGNS_IN_A_ROW = 2  # one may be a page that is closed to this user, or that comes from a cache


class LoginWatch:
    """Watches the replies of the hosts that are sent credentials, and reports each lost login once.

    The signs are a demand to log in, and a "Log in" link on a site that used to show "Log out".
    """

    def __init__(self, hostnames: Collection[str], on_event: Listener) -> None:
        self._hostnames, self._on_event = hostnames, on_event
        self._showed_log_out: set[str] = set()
        self._signs: Counter[str] = Counter()
        self._reported: set[str] = set()

    def check_reply(self, url: str, status: int, redirect: str | None) -> None:
        """Raise a `PageError` if a reply demands a login in place of the page, which can then be retried."""
        if self._watches(url) and (status == 401 or (redirect and actions.logs_in(redirect))):
            code, text = LOGIN_LOST if self._count_sign(url) else _LOGIN_REFUSED
            raise PageError(Fault.WALL, text, code=code)

    def is_logged_out(self, url: str, links: Sequence[Link]) -> bool:
        """Tell from a page's links whether it was served after the login had been lost."""
        if not self._watches(url):
            return False
        origin = urls.key(url).origin
        if any(actions.logs_out(link.url, link.text) for link in links):
            self._showed_log_out.add(origin)
        elif origin in self._showed_log_out and any(actions.logs_in(link.url, link.text) for link in links):
            return self._count_sign(url)
        del self._signs[origin]
        return False

    def _count_sign(self, url: str) -> bool:
        origin = urls.key(url).origin
        self._signs[origin] += 1
        is_lost = self._signs[origin] >= _SIGNS_IN_A_ROW
        if is_lost and origin not in self._reported:
            self._reported.add(origin)
            advice = "Log in again, and resume with the new --header and --retry-failed"
            self._on_event(Notice(f"The login to {origin} was lost: the site asks for it again. {advice}"))
        return is_lost

    def _watches(self, url: str) -> bool:
        return bool(self._hostnames) and urls.hostname(url) in self._hostnames and not actions.logs_in(url)
