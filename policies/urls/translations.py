"""Evidence that a link leads to a translation.

A folder's name alone is none: "/hr/" is more often a department than Croatian.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

_NAMES_AND_CODES = """
english en deutsch de français fr español es castellano es italiano it português pt nederlands nl
polski pl čeština cs slovenčina sk magyar hu română ro hrvatski hr català ca dansk da svenska sv
norsk nb suomi fi türkçe tr ελληνικά el русский ru українська uk български bg العربية ar فارسی fa
עברית he हिन्दी hi ไทย th việt vi indonesia id 日本語 ja 한국어 ko 中文 zh 简体中文 zh 繁體中文 zh
"""
_OWN_NAMES = dict(re.findall(r"(\S+) ([a-z]{2})\s", _NAMES_AND_CODES))
_OWN_NAME = re.compile(
    rf"\W*(?:(?:in|en|auf|em|tiếng|bahasa) )?({'|'.join(_OWN_NAMES)})(?: \([^)]*\)| version)?\W*", re.I
)
_CODE = re.compile(
    rf"(?:/|[?&](?:lang|hl|locale)=)({'|'.join(sorted(set(_OWN_NAMES.values())))})([-_][a-z]{{2,4}})?(?=[/&]|$)",
    re.I,
)
_MENU_SIZE = 4  # an office may well have /hr/ and /it/, and a firm /uk/ too


@lru_cache(maxsize=8192)
def code_in(path: str) -> str:
    """Return the language that a folder or parameter of the path would stand for, or ""."""
    found = _CODE.search(path)
    return found[1].lower() if found else ""


@lru_cache(maxsize=8192)
def named_by(label: str) -> str:
    """Return the language if a link's label is just its name in that language, such as "Deutsch"."""
    found = _OWN_NAME.fullmatch(label)
    return _OWN_NAMES.get(found[1].lower(), "") if found else ""


def in_language_menu(urls: Iterable[str]) -> dict[str, str]:
    """Return the language of each URL that is one of several which differ only in a language's code."""
    menus: dict[str, dict[str, str]] = defaultdict(dict)
    for url in urls:
        if found := _CODE.search(url, len("https://")):
            menus[url[: found.start(1)] + url[found.end() :]][url] = found[1].lower()
    return {url: code for menu in menus.values() if len(menu) >= _MENU_SIZE for url, code in menu.items()}
