"""Telling a page's main text from its boilerplate.

Text that is cut can never be cited, so a doubtful block is kept, with a prior below 1 for the picker.
A fitted classifier judges most pages. Manuals and very small pages are judged by their landmarks alone,
because there short lines and lists of links are the content.
"""

import re

import numpy as np

from crawler.extract.html.classifier import fitted
from crawler.extract.html.landmarks import Landmarks
from crawler.extract.html.roles import Role
from crawler.extract.html.structure import Floats, Mask, Structure, passing

_CUT = 0.58  # times the page's expected F1 is the least chance that keeps a block
_TYPICAL_CUT = 0.4  # by which that F1 is estimated
_FAINT_CHANCE = 0.2
_DOUBTFUL_PRIOR = 0.6
_NEAR_PRIOR = 0.85  # for a comment, or a doubtful block in the part that the page calls main
_LEAST_JUDGED_BLOCKS = 20  # outside links; a smaller page is unlike any that the classifier was fitted on
_MAX_REMAINDER_CHARS = 200
_MAX_LABEL_CHARS = 40
_MAX_COUNTER_CHARS = 20  # as "12 replies" has
_MAX_MOTTO_CHARS = 80
_LEAST_COPY_CHARS = 100  # a shorter sentence may well be said twice
_DIGIT = re.compile(r"\d")
_FIGURE = re.compile(r"\A(?!.*(?:19|20)\d\d\b).*\d")  # but no year, which a byline has

_NAMED_BOILERPLATE = Role.NAMED_MENU | Role.NAMED_FOOTER | Role.NAMED_PROMOTION | Role.NAMED_NOTICE


def priors(structure: Structure, landmarks: Landmarks, title: str, *, is_manual: bool) -> Floats:
    """For each block, 0 if it is boilerplate, 1 if it is main text, and a number between if in doubt."""
    if is_manual or np.count_nonzero(structure.link_chars < structure.chars) < _LEAST_JUDGED_BLOCKS:
        found = _by_landmarks(structure, landmarks)
    else:
        found = _by_chances(structure, landmarks, fitted().chances(structure, title))
    return found if (found * structure.chars).any() else 1.0 * ~landmarks.notice


def _by_chances(structure: Structure, landmarks: Landmarks, chances: Floats) -> Floats:
    """The priors that follow from the classifier's chances, and from what must be kept despite them."""
    misnamed = _misnamed(structure)
    is_small = structure.totals(structure.chars) <= _MAX_LABEL_CHARS
    advert_labels = structure.inside(structure.having(Role.NAMED_PROMOTION) & is_small) & ~misnamed
    possible = ~landmarks.boilerplate & ~advert_labels
    chances = chances * possible
    likely = chances > _CUT * _expected_f1(chances, structure.chars)
    kept = likely | (possible & _spared(structure, landmarks, chances, _between(likely), misnamed))
    kept |= _remainder(structure, landmarks, kept, possible)
    found = np.where(likely | _whole_tables(structure, kept), 1.0, kept * _doubtful_priors(landmarks))
    is_title = possible & (structure.is_heading | structure.of_kind("term"))
    found[:-1] = np.maximum(found[:-1], is_title[:-1] * found[1:])  # a title stays with its text
    return found


def _spared(structure: Structure, landmarks: Landmarks, chances: Floats, amid: Mask, misnamed: Mask) -> Mask:
    """The blocks that are kept however unlikely. `amid` are those between the first and last likely one."""
    is_prose, is_unlinked = structure.is_prose, structure.is_unlinked
    in_main = amid | landmarks.main
    in_text = in_main & ~landmarks.beside
    is_apart = landmarks.beside | landmarks.part(_NAMED_BOILERPLATE | Role.NAMED_COMMENT | Role.HIDDEN)
    is_long = structure.chars > _MAX_LABEL_CHARS

    prose = is_prose & (amid | (in_text & (chances > _FAINT_CHANCE)))
    lines = amid & ~is_apart & (is_unlinked | is_long | structure.of_kind("item"))
    data = in_main & is_unlinked & (structure.of_kind("row") | structure.of_kind("code"))
    panels = in_text & is_unlinked & landmarks.part(Role.PANEL)
    remarks = landmarks.comments & is_unlinked & ~structure.has_time
    has_figure = passing(remarks & (structure.chars > _MAX_COUNTER_CHARS), structure.texts, _FIGURE.search)
    comments = landmarks.comments & is_unlinked & (is_prose | structure.ends_sentence | has_figure)

    is_new = ~structure.is_copy | (is_prose & (structure.chars < _LEAST_COPY_CHARS))
    return np.asarray(is_new & (prose | lines | data | panels | comments | (amid & misnamed)))


def _whole_tables(structure: Structure, kept: Mask) -> Mask:
    """All the rows of each table that keeps any."""
    is_row = structure.of_kind("row")
    keeps_row = np.bincount(structure.owners, is_row & kept, len(structure.regions)) > 0
    return is_row & keeps_row[structure.owners]


def _remainder(structure: Structure, landmarks: Landmarks, kept: Mask, possible: Mask) -> Mask:
    """The other sentences and figures below the headline, where they are too few to be worth a risk."""
    rest = possible & ~kept & (kept.cumsum() > 0) & structure.is_unlinked & ~structure.is_copy
    if landmarks.main.any():
        rest &= landmarks.main
    if structure.chars[rest].sum() > _MAX_REMAINDER_CHARS:
        return np.zeros(len(rest), bool)
    rest &= ~landmarks.part(_NAMED_BOILERPLATE | Role.NAMED_SIDEBAR | Role.FORM)
    says = structure.is_prose | passing(rest & ~structure.has_time, structure.texts, _FIGURE.search)
    says[:-1] |= says[1:] & rest[1:]  # its label
    return np.asarray(rest & says)


def _doubtful_priors(landmarks: Landmarks) -> Floats:
    """For each block, the prior that it gets if it is kept in doubt."""
    is_near = landmarks.comments | (landmarks.main & ~landmarks.beside)
    return np.where(is_near, _NEAR_PRIOR, _DOUBTFUL_PRIOR)


def _expected_f1(chances: Floats, chars: Floats) -> float:
    """The F1 that the page's chances promise. A block raises it if its chance is over about half that."""
    expected, chosen = chances * chars, chances > _TYPICAL_CUT
    return float(2 * expected[chosen].sum() / (chars[chosen].sum() + expected.sum() + 1))


def _by_landmarks(structure: Structure, landmarks: Landmarks) -> Floats:
    """The priors of a page that keeps all but what is declared or named as boilerplate."""
    kept = ~landmarks.boilerplate & ~landmarks.part(Role.NOSCRIPT)
    if 2 * structure.prose_chars[kept & landmarks.main].sum() > structure.prose_chars[kept].sum():
        kept &= landmarks.main | structure.inside(structure.having(Role.NAMED_COMMENT))
    named = landmarks.part(_NAMED_BOILERPLATE | Role.NAMED_SIDEBAR)
    plain = kept & ~named & ~landmarks.header
    in_text = landmarks.main | _between(plain)
    in_text |= (plain.cumsum() > 0) & ~landmarks.part(Role.NAMED_FOOTER | Role.NAMED_MENU)
    doubtful = kept & named & in_text & (structure.is_prose | _misnamed(structure))
    kept = (kept & ~named) | doubtful
    kept[: _opening(structure, kept)] = False
    return np.where(doubtful & kept, _doubtful_priors(landmarks), kept)


def _misnamed(structure: Structure) -> Mask:
    """The blocks that only a name marks as boilerplate, though they hold few links, as a café's menu does."""
    named = structure.having(_NAMED_BOILERPLATE | Role.NAMED_SIDEBAR)
    chars = structure.totals(structure.chars)
    named &= (4 * structure.totals(structure.link_chars) < chars) & (structure.shares < 0.5)
    for index in np.flatnonzero(named & (chars <= _MAX_LABEL_CHARS)):  # "Share this", but "Soup: 9 euros"
        start, end, tag, _ = structure.regions[index]
        is_heading = tag[1:].isdigit()
        named[index] = is_heading or any(map(_DIGIT.search, structure.texts[start:end]))
    return np.asarray(structure.inside(named) & (structure.link_chars < structure.chars))


def _opening(structure: Structure, kept: Mask) -> int:
    """Where the text begins: at its first heading, if only links and a motto come before that."""
    first = int((structure.is_heading & kept).argmax())
    before = (structure.chars - structure.link_chars)[:first][kept[:first]].sum()
    follows_menu = not kept[:first].all() or structure.link_chars[:first].any()
    return first if follows_menu and before < _MAX_MOTTO_CHARS < structure.prose_chars[first:].sum() else 0


def _between(chosen: Mask) -> Mask:
    """The blocks from the first chosen one to the last."""
    seen = chosen.cumsum()
    within: Mask = chosen | ((seen > 0) & (seen < seen[-1]))
    return within
