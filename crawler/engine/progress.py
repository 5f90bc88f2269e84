"""Telling the caller what a worker has committed, and what it is waiting for."""

from collections.abc import Sequence

from crawler.events import Listener, Notice, Progress
from policies.text.strings import counted
from storage import state
from storage.corpus import citing
from storage.db.database import Database
from storage.frontier.claiming import ClaimBatch
from storage.frontier.queue import Committed
from storage.schema import Stage

_LONG_WAIT_SECONDS = 20.0


class Reporter:
    """Turns commits into `Progress`, passage and `Notice` events."""

    def __init__(self, on_event: Listener, database: Database, scorer: str, passages: int) -> None:
        self._on_event, self._database, self._scorer = on_event, database, scorer
        self._passages = passages
        self._pages: int | None = None
        self._told_of_wait = False

    async def tell(self, committed: Sequence[Committed], batch: ClaimBatch) -> None:
        if self._pages is None:  # a worker first calls before it has claimed anything
            crawl_state = await self._database.read(state.load_state)
            self._pages = crawl_state.pages if crawl_state and not crawl_state.refreshing else 0
        for each in committed:
            outcome = each.outcome
            if not (outcome.claim.for_robots and outcome.stage is Stage.QUEUED):
                self._passages += len(each.novelty.passages)
                self._pages += outcome.charged and not outcome.claim.for_robots
                pages = batch.spent if self._database.backend.shared else self._pages  # others fetch too
                url, said = outcome.claim.link.url, _summary(each)
                self._on_event(Progress(url, said, pages, batch.max_pages, self._passages, batch.tokens))
        places = {
            (each.outcome.claim.url_id, passage.question_id, passage.start)
            for each in committed
            for passage in each.novelty.passages
        }
        if places:
            for passage in await self._database.read(citing.passages_at, self._scorer, places):
                self._on_event(passage)
        self._told_of_wait &= not committed
        if not committed and not batch.claims:
            self._tell_of_wait(batch.wait_seconds or 0.0)

    def _tell_of_wait(self, seconds: float) -> None:
        if seconds >= _LONG_WAIT_SECONDS and not self._told_of_wait:
            self._told_of_wait = True
            wait = f"{seconds:.0f} seconds" if seconds < 120 else f"{seconds / 60:,.0f} minutes"
            self._on_event(Notice(f"Waiting {wait} for a host that asked for a pause, or is failing"))


def _summary(committed: Committed) -> str:
    outcome, new = committed.outcome, len(committed.novelty.passages)
    if new:
        return counted(new, "passage")
    if outcome.passages:
        return "nothing new"
    known, page = outcome.claim.known, outcome.page
    unchanged = known and (
        page is None or (page.text_hash, page.questions) == (known.text_hash, known.questions)
    )
    found = "site index" if outcome.claim.link.kind else "nothing kept"
    return outcome.reason.text if outcome.reason else "unchanged" if unchanged else found
