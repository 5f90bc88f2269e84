"""The numbers from which the classifier tells main text from boilerplate. None depends on a site."""

import re
from string import ascii_lowercase, ascii_uppercase

import numpy as np

from crawler.extract.html.blocks import Kind
from crawler.extract.html.outline import Floats, Outline, first_places, running_total
from crawler.extract.html.roles import Role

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


def opening_words(outline: Outline) -> list[list[str]]:
    """The first few words of each block, in lower case and with every digit as 0."""
    openings = "\0".join([text[:_OPENING_CHARS] for text in outline.texts])
    plain = openings.encode(errors="replace").translate(_PLAIN).decode()
    return list(map(str.split, plain.split("\0")))


def features(outline: Outline, title: str, name_odds: Floats, word_odds: Floats) -> Floats:
    """One row a feature and one column a block.

    `name_odds` are the log odds of main text by each region's names, `word_odds` by each block's words.
    """
    blocks, chars, prose = outline.blocks, outline.chars, outline.prose_chars
    counted = [outline.is_heading, outline.is_copy, outline.has_time, word_odds]
    amounts = np.array([np.ones_like(chars), chars, outline.link_chars, prose, *counted])
    totals = outline.totals(amounts)
    shares = outline.shares
    of_regions = np.vstack([_summary(totals), shares, name_odds, _shares_of_like(outline)])
    around = outline.nearest(outline.ends - outline.starts >= _SCALES)
    roles = _roles(outline)
    of_page = np.append(of_regions[:-3, -1], (roles[_PAGE_ROLES] * prose).sum(1) / (prose.sum() + 1))
    rows = [
        *map(outline.of_kind, _KINDS),
        outline.is_top_heading,
        _summary(_with_neighbours(amounts)),
        of_regions[:, around],
        of_page.repeat(len(blocks)),
        roles,
        name_odds[outline.owners],
        np.tanh(outline.inherited(np.minimum(name_odds, 0) * (1 - shares)) / 4),
        np.tanh(outline.inherited(np.maximum(name_odds, 0)) / 4),
        np.arange(len(blocks)) / len(blocks),
        (prose.cumsum() - prose / 2) / (prose.sum() + 1),
        *_from_headline(outline, _headline(outline, title)),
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


def _roles(outline: Outline) -> Floats:
    """For each role, whether a block is inside it; less so if that region wraps the whole page."""
    roles, regions = np.nonzero(outline.roles & _ROLE_BITS)
    size = len(outline.blocks) + 1
    weights = 1 - 0.6 * outline.shares[regions]
    opened = np.bincount(roles * size + outline.starts[regions], weights, len(_ROLE_BITS) * size)
    closed = np.bincount(roles * size + outline.ends[regions], weights, len(_ROLE_BITS) * size)
    inside: Floats = np.minimum((opened - closed).reshape(-1, size).cumsum(1)[:, :-1], 1)
    return inside


def _shares_of_like(outline: Outline) -> Floats:
    """For each region, the share of the text in all that are named as it is, as a thread's posts are."""
    kinds = first_places(outline.traits)
    return np.minimum(np.bincount(kinds, outline.shares)[kinds], 1.0)


def _headline(outline: Outline, title: str) -> int:
    """The place of the heading that is most like the page's title."""
    wanted = set(_WORD.findall(title.lower()))

    def likeness(place: int) -> float:
        heading = outline.blocks[place]
        words = set(_WORD.findall(heading.text[:200].lower()))
        return len(words & wanted) ** 2 / (len(words) + 1) - heading.is_links

    headings = outline.is_top_heading if outline.is_top_heading.any() else outline.is_heading
    places: list[int] = np.flatnonzero(headings)[:_MAX_HEADINGS].tolist()
    return max(places, key=likeness, default=0)


def _from_headline(outline: Outline, headline: int) -> list[Floats]:
    """How far each block is from the headline, and how large a region it takes to hold both."""
    steps = np.arange(len(outline.blocks)) - headline
    shared = outline.nearest(((outline.starts <= headline) & (headline < outline.ends))[None])[0]
    return [
        np.sign(steps) * np.log1p(np.abs(steps)) / 4,
        np.sign(steps),
        np.equal(steps, 0),
        outline.shares[shared],
        (outline.ends - outline.starts)[shared] / len(steps),
    ]
