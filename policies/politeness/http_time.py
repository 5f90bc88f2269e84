"""Moments as HTTP headers write them."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

MAX_RETRY_AFTER_SECONDS = 24 * 3600.0

_SECONDS = re.compile(r"[0-9]+(?:\.[0-9]*)?")


def http_time(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def retry_after_seconds(retry_after: str, server_date: str, now: datetime) -> float | None:
    """Return the wait that a Retry-After header asks for. A date counts from the server's clock, if known."""
    if _SECONDS.fullmatch(retry_after.strip()):
        seconds = float(retry_after)
    elif until := http_time(retry_after):
        seconds = (until - (http_time(server_date) or now)).total_seconds()
    else:
        return None
    return min(max(seconds, 0.0), MAX_RETRY_AFTER_SECONDS)
