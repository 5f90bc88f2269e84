"""Storing the parts of a score: their names once for the crawl, and their values with each URL."""

import json
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat

from sqlalchemy import select

from storage.db.database import Transaction
from storage.db.statements import Statement
from storage.schema import crawl

_NAMES = Statement(select(crawl.c.score_parts))


@dataclass(frozen=True, slots=True)
class PartLayout:
    """The order of the half-precision floats in `urls.parts`.

    Names are only ever appended, so a URL that was scored before a part existed simply lacks it.
    """

    names: Sequence[str]

    @classmethod
    async def load(cls, tx: Transaction) -> "PartLayout":
        return cls(json.loads((await tx.one(_NAMES))[0]))

    def pack(self, parts: Mapping[str, float]) -> bytes:
        return struct.pack(f"<{len(self.names)}e", *map(parts.get, self.names, repeat(0.0)))

    def unpack(self, packed: bytes) -> dict[str, float]:
        return dict(zip(self.names, struct.unpack(f"<{len(packed) // 2}e", packed), strict=False))
