"""Looking for the answer to an added question among the passages already saved, before any fetch."""

from collections.abc import Sequence

from crawler.events import Listener, Notice
from crawler.models import Models
from crawler.passages.search import PassageSearch, local_embedder
from policies.answers.results import shortlist
from policies.errors import BudgetError, OutageError
from policies.passages.scores import MIN_SCORE
from policies.text.strings import counted
from storage.corpus import adoption
from storage.db.database import Database
from storage.frontier.batch import FrontierPolicy
from storage.state import CrawlState

_MAX_EMBEDDED = 5000  # passages; for more, fetching is quicker, unless `ask` has indexed them


async def recall(
    database: Database,
    crawl_state: CrawlState,
    questions: Sequence[str],
    policy: FrontierPolicy,
    models: Models | None,
    on_event: Listener,
) -> None:
    """Save, for each question not yet looked up, those passages of the others that bear on it."""
    first = await database.write(adoption.first_unsearched)
    if first == len(questions):
        return
    is_local = models is not None and models.name == "local"  # embedding everything must cost nothing
    search = PassageSearch(models, local_embedder(crawl_state) if is_local else None)
    backlog = await database.read(search.backlog)
    await search.index(
        database, backlog._replace(vectors=[]) if len(backlog.vectors) > _MAX_EMBEDDED else backlog, on_event
    )
    for question_id in range(first, len(questions)):
        try:
            matches = await search.find(database, questions[question_id])
        except (BudgetError, OutageError):  # the crawl meets the same trouble, and says so
            return
        good = [each.finding for each in matches if each.passage.score >= MIN_SCORE]
        found = shortlist(questions[question_id], good)
        if await database.write(adoption.adopt, policy, question_id, found):
            on_event(Notice(f"Found {counted(len(found), 'saved passage')} for: {questions[question_id]}"))
