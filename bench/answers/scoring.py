"""One finished crawl, and the measures that are taken from its server log and its export."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.labels import Question, answers
from bench.webs import Place, Request

TOP = 3
# The actions and old versions of MediaWiki, DokuWiki, WordPress and cgit. Searching and listing are neither.
ACTION_OR_OLD_VERSION = re.compile(
    r"""[?&] (?: action=(?!query|opensearch|parse|view) | do=(?!search|index|show)
               | oldid= | diff= | rev= | printable= | replytocom= | id2?=[0-9a-f]{40} )
      | Special:(?: UserLogin | CreateAccount | WhatLinksHere | RecentChanges | Contributions | Log | Diff
                  | PermanentLink )
      | ^/wp-(?:login|admin)
      | ^/notes/(?:commit|diff|patch|blame|log|snapshot)\b""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Crawl:
    question: Question
    requests: Sequence[Request]  # in order, less those for robots.txt
    exported: Sequence[dict[str, Any]] = ()  # the default export, in its order
    saved: Sequence[dict[str, Any]] = ()  # every passage, in the order saved, with the `time` of that
    status: dict[str, Any] = field(default_factory=dict)
    reranked: Sequence[str] = ()  # the link texts that the DeepResearch baseline scored
    file: Path | None = None

    @classmethod
    def load(cls, question: Question, file: Path) -> "Crawl":
        fields = json.loads(file.read_text())
        requests = [Request(Place(*place), *rest) for place, *rest in fields.pop("requests")]
        return cls(question, requests, **fields, file=file)

    @property
    def fetched_at(self) -> int | None:
        """The number of the first fetch that brought a page with the answer."""
        return self._first_fetch(self.question.gold)

    @property
    def saved_at(self) -> int | None:
        """The number of the fetch by which every part of the answer was saved."""
        passages = [*self.saved, *self.exported]
        parts = [
            min((self._source_of(it) for it in passages if answers(it["text"], answer)), default=None)
            for answer in self.question.answers
        ]
        return max(parts) if parts and None not in parts else None

    @property
    def rank(self) -> int | None:
        """How many exported passages one must read to have every part of the answer."""
        parts = [
            next((rank for rank, it in enumerate(self.exported, 1) if answers(it["text"], answer)), None)
            for answer in self.question.answers
        ]
        return max(parts) if parts and None not in parts else None

    @property
    def in_top(self) -> bool:
        """Whether the answer is in the top three passages, or three for each part if it has several."""
        return self.rank is not None and self.rank <= TOP * len(self.question.answers)

    @property
    def exported_chars(self) -> int:
        return sum(len(passage["text"]) for passage in self.exported)

    @property
    def verdict(self) -> str | None:
        """The verdict on the question, if this crawler gives one."""
        verdicts = self.status.get("verdicts")
        return verdicts[0]["verdict"] if verdicts else None

    @property
    def wasted_fetches(self) -> int:
        """How many fetches went on actions and old versions."""
        return sum(is_action_or_old_version(request.place) for request in self.requests)

    @property
    def cites_old_version(self) -> bool:
        """Whether the best passage is cited at an action or an old version."""
        return any(is_action_or_old_version(Place.at(best["url"])) for best in self.exported[:1])

    def _first_fetch(self, places: Sequence[Place]) -> int | None:
        pages = {place.page() for place in places}
        numbered = enumerate(self.requests, 1)
        return next((n for n, it in numbered if it.status == 200 and it.place.page() in pages), None)

    def _source_of(self, passage: dict[str, Any]) -> int:
        """Return the number of the fetch that gave a passage.

        A passage may be cited at a URL that the server never sees, such as a hash route. It is charged with
        every request that was made before it was saved.
        """
        places = [Place.at(url) for url in (passage["url"], *passage.get("also_at", ()))]
        before = sum(request.time <= passage.get("time", float("inf")) for request in self.requests)
        return min(self._first_fetch(places) or before, before)


def is_action_or_old_version(place: Place) -> bool:
    return bool(ACTION_OR_OLD_VERSION.search(place.path))
