"""What kept a crawl from pages that it wanted, and which of those causes weighed most."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from policies.reasons import Code
from policies.text.strings import counted

Kind = Literal["login", "refusals", "walls", "outage", "javascript", "robots", "directives", "delay"]

KINDS: dict[Code, Kind] = {
    Code.LOGIN_LOST: "login",
    Code.REFUSED: "refusals",
    Code.HOST_REFUSING: "refusals",
    Code.WALL: "walls",
    Code.SAME_PAGE: "walls",
    Code.HOST_WALLED: "walls",
    Code.HOST_DOWN: "outage",
    Code.NOTICE: "outage",
    Code.JAVASCRIPT: "javascript",
    Code.ROBOTS: "robots",
    Code.DIRECTIVE: "directives",
}
_NOTABLE_SHARE = 0.25  # of the pages read: fewer losses are not mentioned once there is an answer
_OVERRIDING = ("login", "delay")  # these explain an ending, however few URLs they are seen to cost
_FACTS: dict[Kind, str] = {
    "login": "The login at {host} was lost, so pages that need it could not be read",
    "refusals": "Refusals kept the crawl from {urls}, most of them at {host} ({example})",
    "walls": "A consent, login or other wall stood in place of {urls}, most of them at {host} ({example})",
    "outage": "An outage kept the crawl from {urls}, most of them at {host} ({example})",
    "javascript": "Without JavaScript there was no text at {urls}, most of them at {host}",
    "robots": "robots.txt kept the crawl from {urls}, most of them at {host}",
    "directives": "Robots directives kept the crawl from using {urls}, most of them at {host} ({example})",
    "delay": "{host} asks for {example}, which kept the crawl from {urls}",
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


def wait_asked_for(crawl_delay_seconds: float, wait_seconds: float) -> str:
    """A host's long wait in words, as a "delay" loss gives its reason."""
    is_standing = crawl_delay_seconds >= wait_seconds
    seconds = crawl_delay_seconds if is_standing else wait_seconds
    length = f"{seconds / 3600:.0f} hours" if seconds >= 7200 else f"{seconds / 60:.0f} minutes"
    return f"{length} between requests (Crawl-delay in robots.txt)" if is_standing else f"a pause of {length}"


def main_obstacle(
    losses: Iterable[Loss], pages_read: int, advice: Mapping[Kind, str], *, has_answer: bool
) -> Obstacle | None:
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
    urls = counted(count, "URL")
    description = fact.format(urls=urls, host=worst.origin.partition("://")[2], example=worst.reason) + "."
    decisive = kind == "delay" or (count >= pages_read and kind != "robots")  # skipping a URL costs no page
    return Obstacle(kind, count, description, advice.get(kind, ""), decisive)
