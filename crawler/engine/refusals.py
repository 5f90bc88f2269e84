"""Noticing that a host turns every request away, with an error or with one page for every URL."""

from dataclasses import dataclass, field

from cachetools import LRUCache

from crawler.page import Page
from policies.errors import Fault, PageError
from policies.passages.scores import LIKELY_ANSWER
from policies.politeness import delays
from policies.politeness.soft_errors import Signature, page_signature, redirect_signature
from policies.reasons import Code, Reason
from policies.urls import paths
from storage.frontier.outcomes import Claim, HostUpdate, Outcome
from storage.schema import Stage

_SAME_PAGE = Reason(Code.SAME_PAGE, "the same page came back for every URL")
_SAME_REDIRECT = Reason(Code.SAME_PAGE, "every URL redirects to the same page")
_KEPT_HOSTS = 4096
_KEPT_FOLDERS = 16_384


@dataclass(slots=True)
class _Streak:
    """Replies in a row that were the same."""

    signature: Signature | None = None
    length: int = 0
    url_ids: list[int] = field(default_factory=list)  # that count as read or moved so far

    def extend(self, claim: Claim, signature: Signature | None) -> None:
        if not (signature and self.signature and signature.repeats(self.signature)):
            self.length, self.url_ids = 0, []
        self.signature, self.length = signature, self.length + 1
        if self.length < delays.REPEATS_OF_A_WALL:
            self.url_ids.append(claim.url_id)
        if claim.link.hops and claim.link.parent_id:  # the URL that redirected here is the one to ask again
            self.url_ids.append(claim.link.parent_id)


@dataclass(slots=True)
class _Folder:
    has_served: bool = False
    refusals: int = 0
    reason: Reason | None = None  # of the last refusal


class Refusals:
    """Backs off from a host that refuses requests in a row, and then gives it up until the next run.

    A folder that has only ever refused is given up first, so that a members' area does not cost
    the crawl the open pages beside it.
    """

    def __init__(self) -> None:
        self._streaks: LRUCache[int, tuple[_Streak, _Streak]] = LRUCache(_KEPT_HOSTS)  # pages, redirects
        self._folders: LRUCache[tuple[int, str], _Folder] = LRUCache(_KEPT_FOLDERS)
        self._walled: dict[int, Reason] = {}

    def foreseen(self, claim: Claim) -> Outcome | None:
        """Return the outcome of a URL that need not be requested, since its folder has been given up."""
        folder = self._folder(claim)
        is_closed = not folder.has_served and folder.refusals >= delays.FOLDER_REFUSALS
        if not is_closed or claim.link.tier or paths.folder(claim.path) == "/":
            return None
        reason = folder.reason and _given_up(folder.reason)
        return Outcome(claim, Stage.FAILED, reason, charged=False, host=None)

    def check_page(self, claim: Claim, page: Page, best_score: float) -> None:
        """Raise `PageError` if the URLs before this one gave the same page, and it is no answer."""
        links = (link.url for link in page.links)
        is_answer = best_score >= LIKELY_ANSWER
        signature = None if is_answer else page_signature(page.url, page.title, page.text, links)
        pages, redirects = self._streaks_of(claim)
        self._check(pages, claim, signature, _SAME_PAGE)
        if pages.length == 1:
            self._folder(claim).has_served = True
            if not claim.link.hops:  # else this may be the very page that the redirects lead to
                redirects.signature = None

    def check_redirect(self, claim: Claim, target: str) -> None:
        """Raise `PageError` if the URLs before this one led to the same place."""
        if not (claim.known or claim.link.kind or claim.link.hops):
            signature = redirect_signature(claim.link.url, target)
            self._check(self._streaks_of(claim)[1], claim, signature, _SAME_REDIRECT)

    def take_walled(self) -> dict[int, Reason]:
        """Return the URLs that counted as read or moved before their reply proved to be a wall."""
        walled, self._walled = self._walled, {}
        return walled

    def outcome(self, claim: Claim, reason: Reason) -> Outcome:
        """Return the outcome of a request that was refused."""
        folder = self._folder(claim)
        folder.refusals, folder.reason = folder.refusals + 1, reason
        in_a_row = claim.host_failures + 1
        update = HostUpdate(
            in_a_row,
            backoff_seconds=delays.refusal_backoff(in_a_row),
            closed=_given_up(reason) if in_a_row >= delays.HOST_REFUSALS else None,
        )
        return Outcome(claim, Stage.FAILED, reason, attempted=True, wall=True, host=update)

    def _check(self, streak: _Streak, claim: Claim, signature: Signature | None, reason: Reason) -> None:
        streak.extend(claim, signature)
        if streak.length >= delays.REPEATS_OF_A_WALL:
            self._walled |= dict.fromkeys(streak.url_ids, reason)
            streak.url_ids = []
            raise PageError(Fault.WALL, reason.text, code=reason.code)

    def _streaks_of(self, claim: Claim) -> tuple[_Streak, _Streak]:
        return self._streaks.setdefault(claim.host_id, (_Streak(), _Streak()))

    def _folder(self, claim: Claim) -> _Folder:
        return self._folders.setdefault((claim.host_id, paths.folder(claim.path)), _Folder())


def _given_up(last: Reason) -> Reason:
    code = Code.HOST_WALLED if last.code in (Code.WALL, Code.SAME_PAGE) else Code.HOST_REFUSING
    return Reason(code, f"too many requests in a row were refused: {last.text}")
