"""What a robots.txt asks of us, by RFC 9309."""

import re
from functools import lru_cache

from protego import Protego

MAX_BYTES = 512 * 1024  # the RFC asks that at least 500 KiB be read

_AGENT_LINE = re.compile(r"^[ \t]*user[ -]?agent[ \t:]+(\*(?![^\s#])|[\w-]*).*", re.I | re.M)
_OUR_NAME = re.compile(r"(?:.*\bcompatible;)?\s*([\w-]*)")


class Rules:
    """The part of one robots.txt that applies to one crawler."""

    def __init__(self, text: str, user_agent: str) -> None:
        # Protego would apply a group for "For" to Forage, and not one for "Forage/1.0". So we decide
        # which groups are ours, and leave it the paths.
        names = {product_token(user_agent): "us", "*": "*"}
        renamed = _AGENT_LINE.sub(
            lambda line: f"user-agent: {names.get(line[1].lower(), 'others')}", text.replace("\r", "\n")
        )
        self._parsed = Protego.parse(renamed)
        self.crawl_delay_seconds = self._parsed.crawl_delay("us")
        self.sitemaps = tuple(dict.fromkeys(self._parsed.sitemaps))

    def allows(self, url: str) -> bool:
        return self._parsed.can_fetch(url, "us")


@lru_cache(maxsize=256)
def rules(text: str, user_agent: str) -> Rules:
    """The rules that `text` sets for the crawler whose User-Agent header is given."""
    return Rules(text, user_agent)


def decode(body: bytes) -> str:
    """The text of a robots.txt, up to the size limit. Half a rule means something else, so it is dropped."""
    if len(body) >= MAX_BYTES:
        body = body[: max(body.rfind(b"\n", 0, MAX_BYTES), body.rfind(b"\r", 0, MAX_BYTES), 0)]
    return body.decode("utf-8-sig", "ignore").replace("\0", "")


def product_token(user_agent: str) -> str:
    """Our name in robots.txt: "forage" for both "Forage/1.0" and "Mozilla/5.0 (compatible; Forage/1.0)"."""
    name = _OUR_NAME.match(user_agent)
    return name[1].lower() if name and name[1] else "*"
