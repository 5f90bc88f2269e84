"""Saving pages and their passages, and noticing which of them we have seen before."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

from sqlalchemy import select

from policies import duplicates, traps
from storage.backends import RetryTransaction
from storage.database import Transaction
from storage.outcomes import NewPassage, Outcome, PageFacts
from storage.schema import DATE_COLUMNS, Stage, fingerprints, pages, passages
from storage.statements import Statement, inserting, one_of, param, params, upserting

_FACTS = ["url", "title", "text_hash", "questions", "fetched_at", "etag", "last_modified", *DATE_COLUMNS]
_SAVE_PAGE = upserting(pages, "url_id", [*_FACTS, "gone", "change"], keep=["ordinal"])
_MARK_PAGE = Statement(pages.update().where(pages.c.url_id == param("page")).values(params("gone", "change")))
_DROP_PASSAGES = Statement(passages.delete().where(passages.c.url_id == param("page")))
_ADD_PASSAGE = inserting(passages, ["url_id", "family", *NewPassage._fields])
_a_member = select(passages.c.text).where(passages.c.family == fingerprints.c.family).limit(1)
_FINGERPRINTS = Statement(
    select(fingerprints.c.fingerprint, fingerprints.c.family, _a_member.scalar_subquery()).where(
        one_of(fingerprints.c.fingerprint, param("wanted"))
    )
)
_ADD_FINGERPRINT = upserting(fingerprints, "fingerprint", keep=["family"])


class Novelty(NamedTuple):
    """What a page added to the corpus."""

    passages: Sequence[NewPassage] = ()  # those that no other page had
    copy: bool = False
    husk: bool = False


async def save(tx: Transaction, outcomes: Sequence[Outcome], *, refreshing: bool) -> list[Novelty]:
    """Store what the outcomes read. A page's old passages go only when its new text has arrived."""
    await tx.each(_DROP_PASSAGES, ({"page": each.claim.url_id} for each in outcomes if _has_changed(each)))
    memory = _Memory()
    await memory.recall(tx, outcomes)
    novelties = [memory.add(each, each.page) if each.page else Novelty() for each in outcomes]
    await memory.record(tx)
    await tx.each(_ADD_PASSAGE, memory.passage_rows)
    await tx.each(_SAVE_PAGE, (_page_row(each, each.page, refreshing) for each in outcomes if each.page))
    await tx.each(
        _MARK_PAGE,
        (
            {"page": each.claim.url_id, "gone": each.gone, "change": "gone" if each.gone else "unchanged"}
            for each in outcomes
            if each.claim.known and not each.page and (each.gone or each.stage is Stage.READ)
        ),
    )
    return novelties


class _Memory:
    """The stored fingerprints that a batch of pages touches, and those that it adds."""

    def __init__(self) -> None:
        self.passage_rows: list[dict[str, Any]] = []
        self._prints: dict[NewPassage, list[int]] = {}
        self._known: dict[int, tuple[int | None, str | None]] = {}  # to the family and one member's text
        self._added: dict[int, int | None] = {}

    async def recall(self, tx: Transaction, outcomes: Sequence[Outcome]) -> None:
        self._prints = {passage: _fingerprints(passage) for each in outcomes for passage in each.passages}
        wanted = [each.page.gist for each in outcomes if each.page]
        wanted += [one for prints in self._prints.values() for one in prints]
        if wanted:
            self._known = {
                one: (family, text) for one, family, text in await tx.run(_FINGERPRINTS, wanted=wanted)
            }

    def add(self, outcome: Outcome, page: PageFacts) -> Novelty:
        new = [passage for passage in outcome.passages if self._add_passage(outcome.claim.url_id, passage)]
        seen_before = page.gist in self._known and not outcome.claim.known
        self._remember(page.gist, None, None)
        if new:
            return Novelty(new)
        has_prose = page.gist != traps.NO_PROSE
        return Novelty(
            copy=bool(outcome.passages) or (seen_before and has_prose), husk=seen_before or not has_prose
        )

    async def record(self, tx: Transaction) -> None:
        """Add the new fingerprints. A worker that is adding the same ones is waited for, and wins."""
        added = sorted(self._added)  # in one order, so that the two cannot wait for each other
        await tx.each(_ADD_FINGERPRINT, ({"fingerprint": one, "family": self._added[one]} for one in added))
        of_passages = [one for one in added if self._added[one] is not None] if tx.shared else []
        if of_passages and any(text for *_, text in await tx.run(_FINGERPRINTS, wanted=of_passages)):
            raise RetryTransaction  # our passages belong to the families that it has just founded

    def _add_passage(self, url_id: int, passage: NewPassage) -> bool:
        """Put a passage in its family, and tell whether it founds one."""
        prints = self._prints[passage]
        relatives = (self._known[one] for one in prints if one in self._known)
        family = next(
            (family for family, text in relatives if text and duplicates.alike(text, passage.text)), None
        )
        is_new = family is None
        if is_new:
            family = prints[0]
            for one in prints:
                self._remember(one, family, passage.text)
        self.passage_rows.append(passage._asdict() | {"url_id": url_id, "family": family})
        return is_new

    def _remember(self, fingerprint: int, family: int | None, text: str | None) -> None:
        if fingerprint not in self._known:
            self._known[fingerprint] = (family, text)
            self._added[fingerprint] = family


def _fingerprints(passage: NewPassage) -> list[int]:
    """One for the exact text, then one for each band. Each question has families of its own."""
    features = [passage.text, *enumerate(duplicates.bands(passage.text))]
    digests = (blake2b(f"{passage.question_id} {feature}".encode(), digest_size=8) for feature in features)
    return [int.from_bytes(digest.digest(), signed=True) for digest in digests]


def _has_changed(outcome: Outcome) -> bool:
    return bool(
        outcome.page and outcome.claim.known and outcome.page.text_hash != outcome.claim.known.text_hash
    )


def _page_row(outcome: Outcome, page: PageFacts, refreshing: bool) -> dict[str, Any]:
    change = "changed" if _has_changed(outcome) else "unchanged" if outcome.claim.known else "new"
    return (
        page._asdict()
        | page.date_fields()
        | {"url_id": outcome.claim.url_id, "ordinal": outcome.claim.ordinal, "gone": False}
        | {"change": change if refreshing else None}
    )
