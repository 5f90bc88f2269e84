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

_CUT = 0.58  # of the expected F1, is the least chance that keeps a block
_FAINT_CHANCE = 0.2
_DOUBTFUL_PRIOR = 0.6
_NEAR_PRIOR = 0.85  # for a comment, or a doubtful block in the part that the page calls main
_LEAST_JUDGED_BLOCKS = 20  # outside links; a smaller page is unlike any that the classifier was fitted on
_MAX_REMAINDER_CHARS = 200
_MAX_LABEL_CHARS = 40
_MAX_MOTTO_CHARS = 80
_LEAST_COPY_CHARS = 100
_FIGURE = re.compile(r"\A(?!.*(?:19|20)\d\d\b).*\d")  # but no year, which a byline has

_NAMED_BOILERPLATE = Role.NAMED_MENU | Role.NAMED_FOOTER | Role.NAMED_PROMOTION | Role.NAMED_NOTICE


def priors(structure: Structure, landmarks: Landmarks, title: str, *, is_manual: bool) -> Floats:
    """For each block, 0 if it is boilerplate, 1 if it is main text, and a number between if in doubt."""
    if is_manual or np.count_nonzero(structure.link_chars < structure.chars) < _LEAST_JUDGED_BLOCKS:
        found = _by_landmarks(structure, landmarks)
    else:
        found = by_chances(structure, landmarks, fitted().chances(structure, title))
    return found if (found * structure.chars).any() else 1.0 * ~landmarks.notice


def by_chances(structure: Structure, landmarks: Landmarks, chances: Floats) -> Floats:
    """The priors that follow from the classifier's chances, and from what must be kept despite them."""
    misnamed = _misnamed(structure)
    is_label = structure.having(Role.NAMED_PROMOTION) & (
        structure.totals(structure.chars) <= _MAX_LABEL_CHARS
    )
    possible = ~landmarks.boilerplate & (misnamed | ~structure.inside(is_label))  # "Advertisement"
    chances = chances * possible
    likely = chances > _CUT * _expected_f1(chances, structure.chars)
    amid = _between(likely)
    kept = likely | possible & _spared(structure, landmarks, chances, amid, misnamed)
    kept |= _remainder(structure, landmarks, kept, possible)
    is_row = structure.of_kind("row")
    keeps_row = np.bincount(structure.owners, is_row & kept, len(structure.regions)) > 0
    in_kept_table = is_row & keeps_row[structure.owners]
    found = np.where(likely | in_kept_table, 1.0, kept * _doubtful_priors(landmarks))
    is_title = possible & (structure.is_heading | structure.of_kind("term"))
    found[:-1] = np.maximum(found[:-1], is_title[:-1] * found[1:])  # a title stays with its text
    return found


def _spared(structure: Structure, landmarks: Landmarks, chances: Floats, amid: Mask, misnamed: Mask) -> Mask:
    """The blocks that are kept however unlikely: comments, and what says something amid the main text."""
    is_unlinked = 2 * structure.link_chars < structure.chars
    is_prose = structure.is_prose & ~landmarks.part(Role.NAMED_BYLINE)
    is_data = (structure.of_kind("row") | structure.of_kind("code")) & is_unlinked
    is_line = is_unlinked | structure.of_kind("item") | (structure.chars > _MAX_LABEL_CHARS)
    is_apart = landmarks.beside | landmarks.part(_NAMED_BOILERPLATE | Role.NAMED_COMMENT | Role.HIDDEN)
    spared = amid & (is_prose | is_line & ~is_apart | misnamed) | (amid | landmarks.main) & is_data
    in_text = (amid | landmarks.main) & ~landmarks.beside
    spared |= in_text & (is_prose & (chances > _FAINT_CHANCE) | is_unlinked & landmarks.part(Role.PANEL))
    spared |= landmarks.comments & (is_prose | structure.ends_sentence & is_unlinked)
    return np.asarray(spared & (~structure.is_copy | is_prose & (structure.chars < _LEAST_COPY_CHARS)))


def _remainder(structure: Structure, landmarks: Landmarks, kept: Mask, possible: Mask) -> Mask:
    """The other sentences and figures below the headline, where they are too few to be worth a risk."""
    rest = possible & ~kept & (kept.cumsum() > 0) & (2 * structure.link_chars < structure.chars)
    rest &= ~structure.is_copy & (landmarks.main | ~landmarks.main.any())
    if structure.chars[rest].sum() > _MAX_REMAINDER_CHARS:
        return np.zeros(len(rest), bool)
    rest &= ~landmarks.part(_NAMED_BOILERPLATE | Role.NAMED_SIDEBAR | Role.FORM)
    says = structure.is_prose | passing(rest & ~structure.has_time, structure.texts, _FIGURE.search)
    says[:-1] |= says[1:] & rest[1:]  # its label
    return np.asarray(rest & says)


def _doubtful_priors(landmarks: Landmarks) -> Floats:
    is_near = landmarks.comments | (landmarks.main & ~landmarks.beside)
    return np.where(is_near, _NEAR_PRIOR, _DOUBTFUL_PRIOR)


def _expected_f1(chances: Floats, chars: Floats) -> float:
    """The F1 that the page's chances promise. A block adds to it if its chance is above half of that."""
    expected, chosen = chances * chars, chances > 0.4
    return float(2 * expected[chosen].sum() / (chars[chosen].sum() + expected.sum() + 1))


def _by_landmarks(structure: Structure, landmarks: Landmarks) -> Floats:
    kept = ~landmarks.boilerplate & ~landmarks.part(Role.NOSCRIPT)
    if 2 * structure.prose_chars[kept & landmarks.main].sum() > structure.prose_chars[kept].sum():
        kept &= landmarks.main | structure.inside(structure.having(Role.NAMED_COMMENT))
    named = landmarks.part(_NAMED_BOILERPLATE | Role.NAMED_SIDEBAR)
    plain = kept & ~named & ~landmarks.header
    in_text = landmarks.main | _between(plain)
    in_text |= (plain.cumsum() > 0) & ~landmarks.part(Role.NAMED_FOOTER | Role.NAMED_MENU)
    doubtful = kept & named & in_text & (structure.is_prose | _misnamed(structure))
    kept = kept & ~named | doubtful
    kept[: _opening(structure, kept)] = False
    return np.where(doubtful & kept, _doubtful_priors(landmarks), kept)


def _misnamed(structure: Structure) -> Mask:
    """The blocks that only a name marks as boilerplate, though they hold few links, as a café's menu does."""
    named = structure.having(_NAMED_BOILERPLATE | Role.NAMED_SIDEBAR)
    chars = structure.totals(structure.chars)
    named &= (4 * structure.totals(structure.link_chars) < chars) & (structure.shares < 0.5)
    for index in np.flatnonzero(named & (chars <= _MAX_LABEL_CHARS)):  # "Share this", but "Soup: 9 euros"
        start, end, tag, _ = structure.regions[index]
        named[index] = tag[1:].isdigit() or any(
            map(str.isdigit, "".join(b.text for b in structure.blocks[start:end]))
        )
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
