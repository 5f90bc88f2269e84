"""Moments as HTTP headers write them."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def http_time(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
