"""What a baseline is asked to do, and what it did."""

from collections.abc import Collection
from typing import NamedTuple

from bench.corpus import Place, Question, Topic

QUESTION_FETCHES = 50


class Task(NamedTuple):
    question: str
    seeds: tuple[Place, ...]
    fetches: int

    @classmethod
    def of(cls, label: Question | Topic) -> "Task":
        """A question gets 50 fetches, and a topic twice the size of its section."""
        fetches = 2 * len(label.pages) if isinstance(label, Topic) else QUESTION_FETCHES
        return cls(label.question, label.seeds, fetches)


class Fetch(NamedTuple):
    place: Place
    # Reranker tokens spent on links so far: as the method spends them, and if each text were paid once.
    tokens: int = 0
    distinct_tokens: int = 0


class Trail(NamedTuple):
    """The requests of one crawl, in order, failures included."""

    fetches: list[Fetch]

    def fetched(self, within: int | None = None) -> list[Place]:
        return [fetch.place.file() for fetch in self.fetches[:within]]

    def reaches(self, gold: Collection[Place], within: int) -> bool:
        return not set(gold).isdisjoint(self.fetched(within))

    def coverage(self, section: Collection[Place]) -> float:
        return len(set(section).intersection(self.fetched())) / len(section)

    def last(self, within: int) -> Fetch:
        """The last of the first `within` fetches, which carries the tokens spent up to there."""
        return self.fetches[:within][-1]
