"""What kept a crawl from pages that it wanted, and which of those causes weighed most."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from policies.politeness import soft_errors

Kind = Literal["login", "refusals", "walls", "outage", "javascript", "robots", "delay"]

# Reasons that are stored with URLs.
HOST_DOWN = "the host kept failing"
HOST_REFUSING = "too many requests in a row were refused"
SAME_PAGE = "the same page came back for every URL"
SAME_REDIRECT = "every URL redirects to the same page"
LOGIN_LOST = "the login was lost"
LOGIN_REFUSED = "the site does not accept the login here"
NEEDS_JAVASCRIPT = "empty without JavaScript; Jina Reader renders such pages (--reader jina)"
DISALLOWED = "disallowed by robots.txt"
TRIED_AGAIN = (HOST_DOWN, HOST_REFUSING, SAME_PAGE, SAME_REDIRECT)  # by every later run

_KINDS: dict[str, Kind] = {
    **dict.fromkeys((SAME_PAGE, SAME_REDIRECT, soft_errors.BOT_CHECK, soft_errors.LOGIN), "walls"),
    LOGIN_LOST: "login",
    LOGIN_REFUSED: "refusals",
    NEEDS_JAVASCRIPT: "javascript",
    DISALLOWED: "robots",
}
_REFUSAL = re.compile(r"HTTP (?:40[1237]|451|511|999)\b|^bot check")
_NOTABLE_SHARE = 0.25  # of the pages read: fewer losses are not mentioned once there is an answer
_OVERRIDING = ("login", "delay")  # these explain an ending, however few URLs they are seen to cost
_FACTS: dict[Kind, str] = {
    "login": "The login at {host} was lost, so pages that need it could not be read",
    "refusals": "Refusals kept the crawl from {urls}, most of them at {host} ({example})",
    "walls": "A consent, login or other wall stood in place of {urls}, most of them at {host} ({example})",
    "outage": "An outage kept the crawl from {urls}, most of them at {host} ({example})",
    "javascript": "Without JavaScript there was no text at {urls}, most of them at {host}",
    "robots": "robots.txt kept the crawl from {urls}, most of them at {host}",
    "delay": "{host} asks for {example}, which kept the crawl from {urls}",
}
_ADVICE: dict[Kind, str] = {
    "login": "Log in again, and resume with the new cookie in --header and with --retry-failed.",
    "refusals": "If the site needs a login, pass its cookie with --header; otherwise resume later.",
    "walls": "Pass the wall in a browser, and resume with its cookie in --header and with --retry-failed.",
    "outage": "Resume when the host works again.",
    "javascript": "Resume with --reader jina --retry-failed to have them rendered.",
    "robots": "",
    "delay": "Resume later, or with a --max-minutes that is long enough to wait.",
}


class Loss(NamedTuple):
    """URLs of one host that went unread for one reason."""

    kind: Kind
    origin: str
    reason: str
    urls: int


@dataclass(frozen=True, slots=True)
class Obstacle:
    """What most kept a crawl from the answer."""

    kind: Kind
    urls: int  # how many it kept from being read
    description: str  # one sentence
    advice: str  # what to do about it, if anything can be done
    decisive: bool  # a larger budget would go the same way


def classify(reason: str) -> tuple[Kind, str] | None:
    """The kind of obstacle that a URL's reason shows, with its first cause; None if it is the URL's own."""
    verdict, _, cause = reason.partition(": ")
    if verdict == HOST_DOWN:
        return "outage", cause
    if verdict == HOST_REFUSING:
        return _KINDS.get(cause, "refusals"), cause
    if reason in _KINDS:
        return _KINDS[reason], reason
    return ("refusals", reason) if _REFUSAL.search(reason) else None


def wait_asked_for(crawl_delay_seconds: float, wait_seconds: float) -> str:
    """A host's long wait in words, as a "delay" loss gives its reason."""
    is_standing = crawl_delay_seconds >= wait_seconds
    seconds = crawl_delay_seconds if is_standing else wait_seconds
    length = f"{seconds / 3600:.0f} hours" if seconds >= 7200 else f"{seconds / 60:.0f} minutes"
    return f"{length} between requests (Crawl-delay in robots.txt)" if is_standing else f"a pause of {length}"


def main_obstacle(losses: Iterable[Loss], pages_read: int, *, has_answer: bool) -> Obstacle | None:
    """The kind of loss that cost the most URLs, or None if none is worth a word."""
    by_kind: dict[Kind, list[Loss]] = {}
    for loss in losses:
        by_kind.setdefault(loss.kind, []).append(loss)
    if not by_kind:
        return None
    totals = {kind: sum(loss.urls for loss in group) for kind, group in by_kind.items()}
    kind = max(totals, key=lambda kind: (kind in _OVERRIDING, totals[kind]))
    count = totals[kind]
    if kind == "login":  # the refusals and walls that follow are its effects
        count += totals.get("refusals", 0) + totals.get("walls", 0)
    if has_answer and count < _NOTABLE_SHARE * pages_read and kind not in _OVERRIDING:
        return None
    worst = max(by_kind[kind], key=lambda loss: loss.urls)
    fact = _FACTS[kind]
    if all(loss.origin == worst.origin for loss in by_kind[kind]):
        fact = fact.replace(", most of them at", " at")
    urls = f"{count:,} URL{'s' * (count != 1)}"
    description = fact.format(urls=urls, host=worst.origin.partition("://")[2], example=worst.reason) + "."
    decisive = kind == "delay" or (count >= pages_read and kind != "robots")  # skipping a URL costs no page
    return Obstacle(kind, count, description, _ADVICE[kind], decisive)
