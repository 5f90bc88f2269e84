"""URLs: their identity, their scope, and what their paths and addresses say."""

from policies.text.credentials import redact
from policies.urls.identity import (
    MAX_URL_CHARS,
    Key,
    hostname,
    key,
    named_in,
    refresh_target,
    resolve,
    typed,
    without_fragment,
)

__all__ = [
    "MAX_URL_CHARS",
    "Key",
    "hostname",
    "key",
    "named_in",
    "redact",
    "refresh_target",
    "resolve",
    "typed",
    "without_fragment",
]
