"""The order in which a stored crawl's passages are given out, and which of them are left out."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, takewhile
from typing import Any

from policies.passages.overlap import SeenSentences
from policies.passages.scores import ANSWER_SCORE
from policies.passages.topics import is_topic
from storage.corpus import citing, results
from storage.frontier import progress
from storage.records import CitedPassage
from storage.state import CrawlState


@dataclass(frozen=True)
class Ordering:
    """Reads passages in batches. `read` runs a function of a transaction, always on the same snapshot."""

    read: Callable[..., Any]
    crawl_state: CrawlState
    batch_size: int

    def by_score(self, question_ids: range, min_score: float = 0) -> Iterator[CitedPassage]:
        """Yield every passage that reaches a score, highest first."""
        last = None
        while True:
            batch = self.read(citing.best_passages, self._scorer, question_ids, last, self.batch_size)
            wanted = list(takewhile(lambda passage: passage.score >= min_score, batch))
            yield from wanted
            if len(wanted) < self.batch_size:
                return
            last = batch[-1]

    def results(self, question_ids: range) -> Iterator[CitedPassage]:
        """Yield the passages that are worth reading, best first, with those of a plan's gap questions last.

        The topic of a harvest leaves out only copies. A question that Forage 0.1.0 stored has no record of
        progress, and keeps all of its passages.
        """
        questions, tracked = self.crawl_state.questions, self.read(progress.load)
        is_harvest = self.crawl_state.settings["options"].get("harvest")
        if not any(at in tracked for at in question_ids):
            return self.by_score(question_ids)

        def of_question(at: int) -> Iterator[CitedPassage]:
            everything = self.by_score(range(at, at + 1))
            if is_harvest and is_topic(at, questions[at]):
                seen = SeenSentences()
                return (passage for passage in everything if seen.admits(passage.text))
            return self._results(at) if at in tracked else everything

        def merged(ids: Iterable[int]) -> Iterator[CitedPassage]:
            return heapq.merge(*map(of_question, ids), key=lambda passage: -passage.score)

        own = self.crawl_state.own_questions
        gaps = [at for at in question_ids if questions[at] not in own]
        return chain(merged(at for at in question_ids if at not in gaps), merged(gaps))

    def with_verdicts(self, passages: Iterable[CitedPassage]) -> Iterator[CitedPassage]:
        """Yield each passage with the verdict on its question."""
        questions = self.crawl_state.questions
        judge = cache(lambda question: self.read(results.verdict, questions.index(question), question))
        for passage in passages:
            found = judge(passage.question)
            yield replace(passage, verdict=found.verdict, missing=found.missing)

    def _results(self, question_id: int) -> Iterator[CitedPassage]:
        best = self.read(results.best, question_id, self.crawl_state.questions[question_id])
        # A user who has said what is worth keeping gets all of it.
        keeps_all = (
            self.crawl_state.settings["options"].get("min_score") is not None or self._scorer == "custom"
        )
        leading = [finding.id for finding in best.shortlist if best.has_parts or not keeps_all]
        yield from self.read(citing.passages_by_id, self._scorer, leading)
        skipped = set(leading) if keeps_all else {*leading, *best.passed_over}
        rest = self.by_score(range(question_id, question_id + 1), 0 if keeps_all else ANSWER_SCORE)
        yield from (passage for passage in rest if passage.id not in skipped)

    @property
    def _scorer(self) -> str:
        scorer: str = self.crawl_state.settings["routes"]["scorer"]
        return scorer
