"""Saving pages and their passages, and noticing which of them we have seen before."""

import json
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

from sqlalchemy import case, select

from policies.passages import duplicates
from policies.urls import traps
from storage.db.backends import RetryTransaction
from storage.db.database import Transaction
from storage.db.statements import Statement, one_of, param, params, upserting
from storage.frontier.outcomes import NewPassage, Outcome, PageFacts, SavedPassage
from storage.schema import DATE_COLUMNS, Stage, crawl, fingerprints, history, pages, passages

_FACTS = ["url", "title", "text_hash", "line_hashes", "questions", "fetched_at", "etag", "last_modified"]
_SAVE_PAGE = upserting(pages, "url_id", [*_FACTS, *DATE_COLUMNS, "gone", "change"], keep=["ordinal"])
_MARK_PAGE = Statement(pages.update().where(pages.c.url_id == param("page")).values(params("gone", "change")))
_this_refresh = select(case((crawl.c.refresh_max_pages.is_not(None), crawl.c.refreshes))).scalar_subquery()
_PASSAGE = ["url_id", "text_hash", "saved_at", *NewPassage._fields]
_ADD_PASSAGE = Statement(
    passages.insert().values(**params(*_PASSAGE, "cluster"), added_in=_this_refresh).inline()
)
_the_passage = passages.c.id == param("passage")
_MOVE_PASSAGE = Statement(
    passages.update().where(_the_passage).values(params("start", "end", "pdf_page", "text_hash"))
)
_as_it_was = {
    "passage_id": passages.c.id,
    **{name: passages.c[name] for name in _PASSAGE},
    **{name: pages.c[name] for name in ("title", "fetched_at", *DATE_COLUMNS)},
    "replaced_at": param("at", history.c.replaced_at.type),
    "replaced_in": _this_refresh,
}
_old_passage = select(*_as_it_was.values()).where(_the_passage, pages.c.url_id == passages.c.url_id)
_ARCHIVE_PASSAGE = Statement(history.insert().from_select(list(_as_it_was), _old_passage).inline())
_DROP_PASSAGE = Statement(passages.delete().where(_the_passage))
_a_member = select(passages.c.text).where(passages.c.cluster == fingerprints.c.cluster).limit(1)
_FINGERPRINTS = Statement(
    select(fingerprints.c.fingerprint, fingerprints.c.cluster, _a_member.scalar_subquery()).where(
        one_of(fingerprints.c.fingerprint, param("wanted"))
    )
)
_ADD_FINGERPRINT = upserting(fingerprints, "fingerprint", keep=["cluster"])


class Novelty(NamedTuple):
    """What a page added to the corpus."""

    passages: Sequence[NewPassage] = ()  # those that no other page had
    copy: bool = False
    duplicate: bool = False


class Reading(NamedTuple):
    """What one read of a page writes. It may wait in the database, so it is plain data."""

    page: dict[str, Any]  # its row
    is_first: bool
    text_hash: str  # of the text that the passages' offsets count in
    added: Sequence[NewPassage]
    moved: Sequence[SavedPassage]
    replaced: Sequence[int]

    @classmethod
    def of(cls, outcome: Outcome, page: PageFacts, *, refreshing: bool) -> "Reading":
        claim, revision = outcome.claim, outcome.revision
        row = page._asdict() | page.date_fields() | {"url_id": claim.url_id, "ordinal": claim.ordinal}
        row |= {"gone": False, "change": _change(outcome) if refreshing else None}
        if outcome.rewrite or (claim.link.kind and not outcome.links):
            row |= {"etag": None, "last_modified": None}  # a notice's would hide the real page from then on
        text_hash = revision.text_hash or page.text_hash
        return cls(row, not claim.known, text_hash, outcome.passages, revision.moved, revision.replaced)

    def dumps(self) -> str:
        return json.dumps(self, default=bytes.hex)

    @classmethod
    def loads(cls, text: str) -> "Reading":
        page, is_first, text_hash, added, moved, replaced = json.loads(text)
        if page["line_hashes"] is not None:
            page["line_hashes"] = bytes.fromhex(page["line_hashes"])
        added, moved = [NewPassage(*each) for each in added], [SavedPassage(*each) for each in moved]
        return cls(page, is_first, text_hash, added, moved, replaced)


async def save(tx: Transaction, outcomes: Sequence[Outcome], *, refreshing: bool) -> list[Novelty]:
    """Store what the outcomes read, rewrites aside, and return what each added."""
    readings = {
        each.claim.url_id: Reading.of(each, each.page, refreshing=refreshing)
        for each in outcomes
        if each.page and not each.rewrite
    }
    novelties = dict(zip(readings, await store(tx, list(readings.values())), strict=True))
    await tx.each(
        _MARK_PAGE,
        (
            {"page": each.claim.url_id, "gone": each.gone, "change": _change(each)}
            for each in outcomes
            if each.claim.known and not each.page and (each.gone or each.stage is Stage.READ)
        ),
    )
    return [novelties.get(each.claim.url_id, Novelty()) for each in outcomes]


async def store(tx: Transaction, readings: Sequence[Reading]) -> list[Novelty]:
    """Write pages and their passages. A passage that is replaced moves to the history table."""
    replaced = [{"passage": one, "at": each.page["fetched_at"]} for each in readings for one in each.replaced]
    await tx.each(_ARCHIVE_PASSAGE, replaced)
    await tx.each(_DROP_PASSAGE, replaced)
    await tx.each(
        _MOVE_PASSAGE,
        (
            one._asdict() | {"passage": one.id, "text_hash": each.text_hash}
            for each in readings
            for one in each.moved
        ),
    )
    novelties = await add_passages(tx, readings)
    await tx.each(_SAVE_PAGE, (each.page for each in readings))
    return novelties


async def add_passages(tx: Transaction, readings: Sequence[Reading]) -> list[Novelty]:
    """Write the readings' new passages, each into its duplicate cluster, and return what each added."""
    deduplicator = _Deduplicator()
    await deduplicator.load(tx, readings)
    novelties = list(map(deduplicator.add, readings))
    await deduplicator.save(tx)
    await tx.each(_ADD_PASSAGE, deduplicator.passage_rows)
    return novelties


class _Deduplicator:
    """Sorts a batch's passages into duplicate clusters, by their fingerprints and the stored ones."""

    def __init__(self) -> None:
        self.passage_rows: list[dict[str, Any]] = []
        self._prints: dict[NewPassage, list[int]] = {}
        self._known: dict[int, tuple[int | None, str | None]] = {}  # to the cluster and one member's text
        self._added: dict[int, int | None] = {}

    async def load(self, tx: Transaction, readings: Sequence[Reading]) -> None:
        self._prints = {passage: _fingerprints(passage) for each in readings for passage in each.added}
        wanted = [each.page["gist"] for each in readings]
        wanted += [one for prints in self._prints.values() for one in prints]
        if wanted:
            self._known = {
                one: (cluster, text) for one, cluster, text in await tx.run(_FINGERPRINTS, wanted=wanted)
            }

    def add(self, reading: Reading) -> Novelty:
        """Take in one page, and return what it adds to the corpus."""
        gist = reading.page["gist"]
        new = [passage for passage in reading.added if self._add_passage(reading, passage)]
        seen_before = gist in self._known and reading.is_first
        self._remember(gist, None, None)
        if new:
            return Novelty(new)
        has_prose = gist != traps.NO_PROSE
        return Novelty(
            copy=bool(reading.added) or (seen_before and has_prose), duplicate=seen_before or not has_prose
        )

    async def save(self, tx: Transaction) -> None:
        """Add the new fingerprints. A worker that is adding the same ones is waited for, and wins."""
        added = sorted(self._added)  # in one order, so that the two cannot wait for each other
        await tx.each(_ADD_FINGERPRINT, ({"fingerprint": one, "cluster": self._added[one]} for one in added))
        of_passages = [one for one in added if self._added[one] is not None] if tx.shared else []
        if of_passages and any(text for *_, text in await tx.run(_FINGERPRINTS, wanted=of_passages)):
            raise RetryTransaction  # our passages belong to the clusters that it has just begun

    def _add_passage(self, reading: Reading, passage: NewPassage) -> bool:
        """Put a passage in its cluster, and tell whether it begins one."""
        prints = self._prints[passage]
        relatives = (self._known[one] for one in prints if one in self._known)
        cluster = next(
            (cluster for cluster, text in relatives if text and duplicates.alike(text, passage.text)), None
        )
        is_new = cluster is None
        if is_new:
            cluster = prints[0]
            for one in prints:
                self._remember(one, cluster, passage.text)
        row = passage._asdict() | {"cluster": cluster, "text_hash": reading.text_hash}
        row |= {"url_id": reading.page["url_id"], "saved_at": reading.page["fetched_at"]}
        self.passage_rows.append(row)
        return is_new

    def _remember(self, fingerprint: int, cluster: int | None, text: str | None) -> None:
        if fingerprint not in self._known:
            self._known[fingerprint] = (cluster, text)
            self._added[fingerprint] = cluster


def _fingerprints(passage: NewPassage) -> list[int]:
    """Hash the exact text and each MinHash band. Each question has clusters of its own."""
    features = [passage.text, *enumerate(duplicates.bands(passage.text))]
    digests = (blake2b(f"{passage.question_id} {feature}".encode(), digest_size=8) for feature in features)
    return [int.from_bytes(digest.digest(), signed=True) for digest in digests]


def _change(outcome: Outcome) -> str | None:
    """Name what a refresh found of a page; None for one that was gone already."""
    known = outcome.claim.known
    if outcome.gone:
        return None if known and known.gone else "gone"
    if not known or known.gone:
        return "new"
    return "changed" if outcome.page and outcome.page.text_hash != known.text_hash else "unchanged"
