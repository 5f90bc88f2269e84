"""Which part of the page each block stands in, as far as the markup declares or names it."""

import re

import numpy as np

from crawler.extract.html.roles import Role
from crawler.extract.html.structure import Mask, Structure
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

    def __init__(self, structure: Structure) -> None:
        self._outline = structure
        declares_main = structure.having(Role.MAIN) & (structure.shares > 0.05)
        self.main = structure.inside(declares_main)
        in_content = structure.inside(declares_main | structure.having(Role.ARTICLE | Role.QUOTE))[
            structure.starts
        ]
        self._wraps = self._wrappers(declares_main)
        self.navigation = self.part(Role.NAVIGATION)
        self.footer = structure.inside(structure.having(Role.FOOTER) & ~self._wraps & ~in_content)
        self.header = structure.inside(structure.having(Role.HEADER) & ~self._wraps & ~in_content)
        self.notice = structure.inside(self._notices(in_content))
        self.comments = structure.inside(structure.having(Role.NAMED_COMMENT)) & ~self.part(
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
        structure = self._outline
        opens_text = 1.0 * structure.is_top_heading
        opens_text[structure.starts[declares_main]] = 1
        holds_opening = (structure.totals(opens_text) > 0) & (structure.shares > _WRAPPER_SHARE / 2)
        is_plainly_apart = structure.having(Role.FOOTER | Role.DIALOG | Role.NAMED_NOTICE)
        sizes = structure.totals(structure.chars)
        is_most = (structure.shares > _WRAPPER_SHARE) & (sizes > _WRAPPER_SHARE * sizes[-1])
        return np.asarray(holds_opening | (is_most & ~is_plainly_apart))

    def _notices(self, in_content: Mask) -> Mask:
        """The regions that lie over the page: any that asks for consent, and dialogs outside its content."""
        structure = self._outline
        notices = structure.having(Role.DIALOG) & ~in_content & ~self._wraps
        settled = structure.inside(notices)
        for index in np.flatnonzero(structure.having(Role.DIALOG | Role.NAMED_NOTICE) & ~self._wraps)[::-1]:
            start, end, _, _ = structure.regions[index]
            if not settled[start]:
                opening = structure.blocks[start : min(end, start + _NOTICE_BLOCKS)]
                notices[index] = bool(
                    _ABOUT_CONSENT.search(" ".join([block.text[:300] for block in opening]))
                )
                settled[start:end] = True
        return notices
