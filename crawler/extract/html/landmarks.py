"""Which part of the page each block stands in, as far as the markup declares or names it."""

import re

import numpy as np

from crawler.extract.html.outline import Mask, Outline
from crawler.extract.html.roles import Role
from crawler.page import PageRegion

_WRAPPER_SHARE = 0.5  # of the page's text: a "sidebar" or a form that holds more wraps the page
_PARTS: tuple[PageRegion, ...] = ("main", "footer", "nav", "header", "aside", "other")
_BESIDE = Role.ASIDE | Role.FORM | Role.NAMED_SIDEBAR | Role.NAMED_RELATED | Role.NAMED_BYLINE
_NOTICE_BLOCKS = 6
_ABOUT_CONSENT = re.compile(
    r"(?:\buses?|using|stores?|verwende|nutz|utili[sz]|gebruik|używa)\w*\W.{0,40}cookie|cookie.{0,3}(?:policy|setting)"
    r"|consent|accept all|privacy (?:policy|preference)|einwillig|datenschutz",
    re.I,
)


class Landmarks:
    """For each block, whether it is in each of the parts that most pages have."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        declares_main = outline.having(Role.MAIN) & (outline.shares > 0.05)
        self.main = outline.inside(declares_main)
        in_content = outline.inside(declares_main | outline.having(Role.ARTICLE | Role.QUOTE))[outline.starts]
        self._wraps = self._wrappers(declares_main)
        self.navigation = self.part(Role.NAVIGATION)
        self.footer = outline.inside(outline.having(Role.FOOTER) & ~self._wraps & ~in_content)
        self.header = outline.inside(outline.having(Role.HEADER) & ~self._wraps & ~in_content)
        self.notice = outline.inside(self._notices(in_content))
        self.comments = outline.inside(outline.having(Role.NAMED_COMMENT)) & ~self.part(
            Role.FORM | Role.NAMED_BYLINE
        )
        self.beside = self.part(_BESIDE)
        self.boilerplate = self.navigation | self.footer | self.notice  # beyond doubt

    def part(self, roles: Role) -> Mask:
        """The blocks in regions with any of these roles, except a region that wraps the page's text."""
        return self._outline.inside(self._outline.having(roles) & ~self._wraps)

    def regions(self, kept: Mask) -> list[PageRegion]:
        """For each block, the part of the page that it is in. `kept` are the blocks of the main text."""
        parts = [
            kept,
            self.footer | self.part(Role.NAMED_FOOTER),
            self.navigation | self.part(Role.NAMED_MENU),
            self.header,
            self.part(Role.ASIDE | Role.NAMED_SIDEBAR | Role.NAMED_RELATED),
            np.ones_like(kept),
        ]
        return list(map(_PARTS.__getitem__, np.argmax(parts, axis=0).tolist()))

    def _wrappers(self, declares_main: Mask) -> Mask:
        """The regions that hold the page's own text, whatever they are called."""
        outline = self._outline
        opens_text = 1.0 * outline.is_top_heading
        opens_text[outline.starts[declares_main]] = 1
        holds_opening = (outline.totals(opens_text) > 0) & (outline.shares > _WRAPPER_SHARE / 2)
        is_plainly_apart = outline.having(Role.FOOTER | Role.DIALOG | Role.NAMED_NOTICE)
        sizes = outline.totals(outline.chars)
        is_most = (outline.shares > _WRAPPER_SHARE) & (sizes > _WRAPPER_SHARE * sizes[-1])
        return np.asarray(holds_opening | (is_most & ~is_plainly_apart))

    def _notices(self, in_content: Mask) -> Mask:
        """The regions that lie over the page: any that asks for consent, and dialogs outside its content."""
        outline = self._outline
        notices = outline.having(Role.DIALOG) & ~in_content & ~self._wraps
        settled = outline.inside(notices)
        for index in np.flatnonzero(outline.having(Role.DIALOG | Role.NAMED_NOTICE) & ~self._wraps)[::-1]:
            start, end, _, _ = outline.regions[index]
            if not settled[start]:
                opening = outline.blocks[start : min(end, start + _NOTICE_BLOCKS)]
                notices[index] = bool(
                    _ABOUT_CONSENT.search(" ".join([block.text[:300] for block in opening]))
                )
                settled[start:end] = True
        return notices
