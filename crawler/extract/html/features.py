"""The numbers from which the classifier tells main text from boilerplate. None depends on a site."""

import re
from string import ascii_lowercase, ascii_uppercase

import numpy as np

from crawler.extract.html.blocks import Kind
from crawler.extract.html.roles import Role
from crawler.extract.html.structure import Floats, Structure, first_places, running_total

_KINDS: tuple[Kind, ...] = ("item", "term", "code", "row")
_ROLE_BITS = np.array([role.value for role in Role])[:, None]
_PAGE_ROLES = [list(Role).index(it) for it in (Role.MAIN, Role.ARTICLE, Role.NAMED_BODY, Role.NAMED_COMMENT)]
_SCALES = np.array([[2], [5], [16], [60]])  # a block is seen within regions of at least so many blocks
_REACHES = np.array([[1], [4], [16]])  # and beside so many blocks on either side
_OPENING_CHARS = 60
_MAX_HEADINGS = 40
_WORD = re.compile(r"\w+")
_PLAIN = bytes.maketrans(
    f"{ascii_uppercase}123456789.,!()\"'".encode(), f"{ascii_lowercase}000000000       ".encode()
)


def opening_words(structure: Structure) -> list[list[str]]:
    """The first few words of each block, in lower case and with every digit as 0."""
    openings = "\0".join([text[:_OPENING_CHARS] for text in structure.texts])
    plain = openings.encode(errors="replace").translate(_PLAIN).decode()
    return list(map(str.split, plain.split("\0")))


def features(structure: Structure, title: str, name_odds: Floats, word_odds: Floats) -> Floats:
    """One row a feature and one column a block.

    `name_odds` are the log odds of main text by each region's names, `word_odds` by each block's words.
    """
    blocks, chars, prose = structure.blocks, structure.chars, structure.prose_chars
    counted = [structure.is_heading, structure.is_copy, structure.has_time, word_odds]
    amounts = np.array([np.ones_like(chars), chars, structure.link_chars, prose, *counted])
    totals = structure.totals(amounts)
    shares = structure.shares
    of_regions = np.vstack([_summary(totals), shares, name_odds, _shares_of_like(structure)])
    around = structure.nearest(structure.ends - structure.starts >= _SCALES)
    roles = _roles(structure)
    of_page = np.append(of_regions[:-3, -1], (roles[_PAGE_ROLES] * prose).sum(1) / (prose.sum() + 1))
    rows = [
        *map(structure.of_kind, _KINDS),
        structure.is_top_heading,
        _summary(_with_neighbours(amounts)),
        of_regions[:, around],
        of_page.repeat(len(blocks)),
        roles,
        name_odds[structure.owners],
        np.tanh(structure.inherited(np.minimum(name_odds, 0) * (1 - shares)) / 4),
        np.tanh(structure.inherited(np.maximum(name_odds, 0)) / 4),
        np.arange(len(blocks)) / len(blocks),
        (prose.cumsum() - prose / 2) / (prose.sum() + 1),
        *_from_headline(structure, _headline(structure, title)),
    ]
    return np.concatenate(rows, axis=None, dtype=np.float32).reshape(-1, len(blocks))


def _summary(amounts: Floats) -> Floats:
    """The size and make-up of groups of blocks, from their summed amounts."""
    count, chars = np.maximum(amounts[0], 1), amounts[1]
    sizes = np.log1p([chars / count, amounts[3]]) / 5
    return np.concatenate([sizes, amounts[2:4] / (chars + 1), amounts[4:] / count])


def _with_neighbours(amounts: Floats) -> Floats:
    """Each block's amounts, and their sums over each reach before and after it."""
    running, places = running_total(amounts), np.arange(amounts.shape[1])
    before = running[:, None, :-1] - running.take(places - _REACHES, axis=1, mode="clip")
    after = running.take(places + 1 + _REACHES, axis=1, mode="clip") - running[:, None, 1:]
    return np.concatenate([amounts[:, None], before, after], axis=1)


def _roles(structure: Structure) -> Floats:
    """For each role, whether a block is inside it; less so if that region wraps the whole page."""
    roles, regions = np.nonzero(structure.roles & _ROLE_BITS)
    size = len(structure.blocks) + 1
    weights = 1 - 0.6 * structure.shares[regions]
    opened = np.bincount(roles * size + structure.starts[regions], weights, len(_ROLE_BITS) * size)
    closed = np.bincount(roles * size + structure.ends[regions], weights, len(_ROLE_BITS) * size)
    inside: Floats = np.minimum((opened - closed).reshape(-1, size).cumsum(1)[:, :-1], 1)
    return inside


def _shares_of_like(structure: Structure) -> Floats:
    """For each region, the share of the text in all that are named as it is, as a thread's posts are."""
    kinds = first_places(structure.traits)
    return np.minimum(np.bincount(kinds, structure.shares)[kinds], 1.0)


def _headline(structure: Structure, title: str) -> int:
    """The place of the heading that is most like the page's title."""
    wanted = set(_WORD.findall(title.lower()))

    def likeness(place: int) -> float:
        heading = structure.blocks[place]
        words = set(_WORD.findall(heading.text[:200].lower()))
        return len(words & wanted) ** 2 / (len(words) + 1) - heading.is_links

    headings = structure.is_top_heading if structure.is_top_heading.any() else structure.is_heading
    places: list[int] = np.flatnonzero(headings)[:_MAX_HEADINGS].tolist()
    return max(places, key=likeness, default=0)


def _from_headline(structure: Structure, headline: int) -> list[Floats]:
    """How far each block is from the headline, and how large a region it takes to hold both."""
    steps = np.arange(len(structure.blocks)) - headline
    shared = structure.nearest(((structure.starts <= headline) & (headline < structure.ends))[None])[0]
    return [
        np.sign(steps) * np.log1p(np.abs(steps)) / 4,
        np.sign(steps),
        np.equal(steps, 0),
        structure.shares[shared],
        (structure.ends - structure.starts)[shared] / len(steps),
    ]
