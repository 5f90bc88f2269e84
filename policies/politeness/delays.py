"""How hard a crawl may press a host, and how much of its budget it may stake at once."""

from dataclasses import dataclass

MAX_REDIRECTS = 10
MAX_WAIT_SECONDS = 24 * 3600.0
ROBOTS_TTL_SECONDS = 24 * 3600.0
LONG_WAIT_SECONDS = 30 * 60.0  # a crawl ends rather than wait longer, unless it was given the time
HOST_REFUSALS = 12  # in a row, after which a host is given up until the next run
FOLDER_REFUSALS = 5  # the same for a folder that has never served a page
REPEATS_OF_A_WALL = 4  # URLs in a row that give one page, from which on that page counts as a refusal
FAR_BELOW = 0.15  # a gap in score at which one link is clearly worse than another

_SLOW_REPLY_SECONDS = 5.0
_MAX_BACKOFF_SECONDS = 30.0
_SMALL_BUDGET_PAGES = 500
_MAX_RIVALS = 2500


@dataclass(frozen=True)
class Politeness:
    delay: float  # seconds between two requests to one host
    concurrency: int
    host_concurrency: int

    @property
    def claims(self) -> int:
        """How many URLs a worker may hold: those beyond `concurrency` are being read, or are next to go."""
        return 2 * self.concurrency if self.concurrency > 2 else self.concurrency

    def gap_seconds(self, crawl_delay_seconds: float) -> float:
        return min(max(self.delay, crawl_delay_seconds), MAX_WAIT_SECONDS)


def failure_backoff(failures: int, retry_after_seconds: float | None = None) -> float:
    """Return the exponential back-off of a host after its last `failures` requests went wrong."""
    backoff = min(0.5 * 2.0 ** min(failures - 1, 10), _MAX_BACKOFF_SECONDS)
    return min(max(backoff, retry_after_seconds or 0.0), MAX_WAIT_SECONDS)


def refusal_backoff(refusals: int) -> float:
    """Return a host's back-off after refusals in a row. One alone says nothing of the host."""
    return failure_backoff(min(refusals - 1, 3)) if refusals > 1 else 0.0


def outage_backoff(outage_seconds: float) -> float:
    """Return the wait until the next look at whether the network or a service is back."""
    return min(max(outage_seconds / 4, 1.0), 15.0)


def slow_reply_backoff(reply_seconds: float) -> float:
    """Return half of a slow reply's time, since its host is likely under load."""
    return reply_seconds / 2 if reply_seconds >= _SLOW_REPLY_SECONDS else 0.0


def max_attempts(*, host_is_failing: bool) -> int:
    """Return how often a URL is tried. While its whole host fails, an attempt says less about the URL."""
    return 7 if host_is_failing else 4


def max_sitemaps(max_pages: int) -> int:
    """Return how many sitemaps to read. A site may have thousands, and none holds an answer."""
    return max(2, max_pages // 5)


def gives_up(failures: int, *, connects: bool, answered_before: bool) -> bool:
    """Tell whether a host is lost. One that has worked gets ten minutes, and a dead link a second try."""
    return failures >= (25 if answered_before else 6 if connects else 2)


def in_flight_limit(spent: int, max_pages: int) -> int:
    """Return how many fetches may be under way together.

    Each is chosen without knowing what the others will reveal, and the first pages reveal the most.
    """
    return 1 + spent // 6 + max_pages // 200


def rivals_that_bar(spent: int, max_pages: int) -> int | None:
    """Return how many far better links, waiting for their hosts, make a link not worth the budget.

    Early in a small budget one is enough, since better links tend to reveal more. None when the budget is
    so large that those links will have their turn anyway.
    """
    to_spare = max(max_pages - _SMALL_BUDGET_PAGES, 0)
    rivals = 1 + min(spent + to_spare, max_pages - spent) // 4
    return rivals if rivals <= _MAX_RIVALS else None
