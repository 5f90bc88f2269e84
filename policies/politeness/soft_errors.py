"""Recognising a page that answered 200 but stands in for the real one.

One that says "not found", "prove you are human" or "log in" is known by its words. Any other, in any
language, is known by its signature, which it keeps from URL to URL.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

from policies import urls
from policies.errors import Fault

BOT_CHECK = "the page is a bot check"
LOGIN = "the page asks for a login"
MAX_WALL_CHARS = 1200  # a page with more to say is an article, whatever its subject
_NOTICE_CHARS = 300  # so little text that the notice is all there is

_STATUS = r"(?:(?:error|fehler|erreur) )?404(?: error)?"
_MISSING = (
    r"(?:page|article|product)(?: was| is)? not found"
    r"|(?:page|requested url|article)\b[^.\n]{0,60}?\b"
    r"(?:(?:could ?n[o'’]t|can ?n?[o'’]t) be found|was not found"
    r"|does ?n[o'’]t (?:seem to )?exist|no longer (?:exists|available))"
    r"|(?:could ?n[o'’]t|can ?n?[o'’]t) (?:seem to )?find (?:the|that|this) page"
    r"|seite (?:wurde |konnte )?(?:leider )?nicht gefunden|page (?:introuvable|non trouvée)"
    r"|página no encontrada|página não encontrada|pagina non trovata|pagina niet gevonden"
    r"|nie znaleziono strony|страница не найдена|ページが見つかりません(?:でした)?"
    r"|页面不存在|页面未找到|找不到页面|找不到網頁|페이지를 찾을 수 없습니다"
)
_BOT_CHECK = (
    r"checking (?:your browser|if the site connection is secure)"
    r"|(?:verify(?:ing)?|confirm|prove|making sure)(?: that)? you(?: are|['’]re) "
    r"(?:a human|human|not a (?:ro)?bot)"
    r"|are you a (?:robot|human)|enable javascript and cookies to continue|pardon our interruption"
    r"|unusual traffic from your|(?:complete|solve) the (?:security check|captcha)|you have been blocked"
    r"|request unsuccessful\. incapsula|you don['’]t have permission to access"
)
_LOGIN = (
    r"(?:please|you (?:must|need to|have to)) (?:log ?in|sign in|be (?:logged|signed) in)"
    r"(?! to (?:leave|post|add|comment|reply|vote))"
    r"|(?:log ?in|sign in|subscribe) to (?:continue|view|read|see|access)"
    r"|(?:login|authentication|subscription) required|(?:for|to) (?:subscribers|members) only"
    r"|bitte melden sie sich an|veuillez vous connecter|inicia sesión para|ログインしてください|请先?登录"
)
_WALLS = [
    (fault, reason, re.compile(f"(?:oops\\W+|sorry\\W+)?(?:{names}|{notice})\\W*"), re.compile(notice))
    for fault, reason, names, notice in (
        (
            Fault.GONE,
            "the page says that it was not found",
            rf"{_STATUS}(?:\W+(?:(?:file )?not found|{_MISSING}))?|not found",
            _MISSING,
        ),
        (
            Fault.WALL,
            BOT_CHECK,
            r"just a moment|attention required|access denied|(?:security|robot) check|captcha|403 forbidden",
            _BOT_CHECK,
        ),
        (
            Fault.WALL,
            LOGIN,
            r"log ?in|sign in|anmelden|connexion|ログイン|登录",
            _LOGIN,
        ),
    )
]
_VARIES = re.compile(r"(?<!\d)/|\d:\d\d|\d[\da-f-]{7}", re.I)  # an address, a time of day, a request's id
_RETURN_PARAMETER = re.compile(r"(?:return|redir|continue|next|back|goto|dest|from|ref|ur[li])\w*=", re.I)
_MAX_VARIED_CHARS = 3000
_MAX_SIGNED_CHARS = 20_000  # room for a consent page that lists its partners
_TITLE_PARTS = re.compile(r" [|·•–—-] | :: ")


def detect_soft_error(title: str, text: str) -> tuple[Fault, str] | None:
    """The fault and its reason, if this page is only a notice that stands in for the real one."""
    if len(text) > MAX_WALL_CHARS or "```" in text:
        return None
    text = text.lower()
    is_brief = len(text) <= _NOTICE_CHARS
    names = [*_TITLE_PARTS.split(title.lower()), text.partition("\n")[0].lstrip("# ")]
    for fault, reason, name, notice in _WALLS:
        is_named = any(name.fullmatch(part.strip()) for part in names)
        if is_named + is_brief + bool(notice.search(text)) >= 2:  # any one sign alone is innocent
            return fault, reason
    return None


class Signature(NamedTuple):
    """What is compared of two replies, to tell whether they are one page."""

    content: int
    own_link: str = ""
    links: frozenset[str] = frozenset()

    def repeats(self, earlier: "Signature") -> bool:
        """Whether this says the same and leads nowhere new. The pages of a gallery each lead to the next."""
        return self.content == earlier.content and self.links - earlier.links <= {self.own_link}


def page_signature(url: str, title: str, text: str, links: Iterable[str]) -> Signature | None:
    """A page without what a wall varies for each request; None if it is too long to be one."""
    if len(text) > _MAX_SIGNED_CHARS:
        return None
    words = f"{title}\n{text}"
    if len(text) <= _MAX_VARIED_CHARS:
        words = " ".join(word for word in words.split() if not _VARIES.search(word))
    return Signature(hash(words), _place(url), frozenset(map(_place, links)))


def redirect_signature(url: str, target: str) -> Signature:
    """Where a redirect leads, without a query that only names the page to return to.

    On the same host such a query may instead choose the content, as in `/index.php?q=/about`.
    """
    source, destination = urls.key(url), urls.key(target)
    place, _, query = destination.path.partition("?")
    names_source = source.path != "/" and unquote(source.path) in unquote(unquote(query))
    is_return = names_source and (source.origin != destination.origin or _RETURN_PARAMETER.search(query))
    return Signature(hash((destination.origin, place, "" if is_return else query)))


def _place(url: str) -> str:
    return url.partition("#")[0].partition("?")[0]
