"""What only some passages have. It is kept as one JSON value, which a passage takes wherever it goes."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from storage.schema import DATE_COLUMNS


class Details(NamedTuple):
    """A field is None where the passage's own columns, or its page's, say all there is to say."""

    heading_path: Sequence[str] | None = None
    columns: str | None = None
    focus: int | None = None
    names: Sequence[str] | None = None  # of the question, that its page has and its own text does not
    part_scores: Mapping[str, float] | None = None
    dates: Sequence[str | None] | None = None  # of its post or comment, in the order of `DATE_COLUMNS`
    language: str | None = None

    def dumps(self) -> str:
        given = {name: value for name, value in self._asdict().items() if value is not None}
        return json.dumps(given, separators=(",", ":")) if given else ""

    @classmethod
    def loads(cls, text: str) -> "Details":
        return cls(**json.loads(text)) if text else cls()

    def cited_fields(self, heading: str) -> dict[str, Any]:
        """Return the fields of a `CitedPassage` that these details decide."""
        path = tuple(self.heading_path or filter(None, [heading]))
        dates = dict(zip(DATE_COLUMNS, self.dates, strict=True)) if self.dates else {}
        texts = {"columns": self.columns or "", "language": self.language or ""}
        return {"heading_path": path, "focus": self.focus or 0, **texts, **dates}
