"""The frontier as a worker sees it: claim, commit, and say when a request has gone out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from policies import urls as url_policy
from policies.politeness.delays import Politeness
from policies.ranking.candidate import Candidate
from policies.stopping import Budget
from storage.corpus import rewrites, saving
from storage.corpus.saving import Novelty
from storage.db.database import Database, Transaction
from storage.db.statements import Statement, later, now, one_of, param, params
from storage.frontier import claiming, feedback, leasing, merging, rows
from storage.frontier.batch import FrontierBatch, FrontierPolicy
from storage.frontier.claiming import ClaimBatch
from storage.frontier.enqueue import merge
from storage.frontier.outcomes import Claim, Outcome, Report
from storage.schema import REASON, Stage, hosts, leases, urls

_my_leases = one_of(leases.c.url_id, param("ids")) & (leases.c.worker == param("worker"))
_END_LEASES = Statement(leases.delete().where(_my_leases).returning(leases.c.url_id, leases.c.holds_host))
_LET_GO_OF_HOSTS = Statement(
    leases.update().where(_my_leases).values(holds_host=False).returning(leases.c.url_id)
)
_SETTLE_URL = Statement(
    urls.update()
    .where(urls.c.id == param("url_id"))
    .values(**params("stage", *REASON, "attempts"), crashes=0)
)
_the_host = hosts.update().where(hosts.c.id == param("host"))
_rested = {"ready_at": later(hosts.c.ready_at, now() + param("seconds"))}
_REST_HOST = Statement(_the_host.values(_rested))
_TELL_HOST = Statement(_the_host.values(**_rested, **params("failures", "answered")))
_SAVE_ROBOTS = Statement(_the_host.values(**params("robots", "crawl_delay"), robots_at=now()))
_ROBOTS = Statement(select(hosts.c.robots).where(hosts.c.id == param("host")))
_SAVE_WAIVED = Statement(_the_host.values(params("waived")))
_WAIVED = Statement(select(hosts.c.waived).where(hosts.c.id == param("host")))
_ANSWERING = Statement(
    select(hosts.c.origin).where(hosts.c.answered, hosts.c.failures == 0, hosts.c.reason.is_(None)).limit(3)
)


@dataclass(frozen=True, slots=True)
class Committed:
    """An outcome that was stored, and what it added to the corpus."""

    outcome: Outcome
    novelty: Novelty


class Frontier:
    """Hands out URLs and stores what became of them. Each method is one transaction.

    Claims and commits may be repeated: a claim gives back the leases that its worker never heard of,
    and a commit stores only what is still leased.
    """

    def __init__(
        self, database: Database, policy: FrontierPolicy, budget: Budget, politeness: Politeness
    ) -> None:
        self._database, self._policy, self._budget, self._politeness = database, policy, budget, politeness
        self._rollbacks = database.rollbacks
        self._validity = leasing.LeaseValidity()

    def holds(self, claim: Claim) -> bool:
        """Whether the lease is sure to be ours at this moment, judged by what the last `claim` saw."""
        return self._validity.covers(claim.url_id)

    async def claim(
        self, room: int, in_flight: int = 0, held: Collection[int] = (), revision: int = 0
    ) -> ClaimBatch:
        """Lease up to `room` URLs, or say why the crawl is over. See `claiming.claim`."""
        batch = await self._database.write_repeatable(
            claiming.claim,
            room=room,
            in_flight=in_flight,
            held=held,
            revision=revision,
            budget=self._budget,
            politeness=self._politeness,
        )
        self._validity = batch.validity
        return batch

    async def commit(self, finished: Sequence[Outcome], sent: Sequence[Claim] = ()) -> list[Committed]:
        """Store outcomes whole, and start the delay of hosts whose requests were `sent`.

        An outcome whose lease was lost is dropped: its URL is somebody else's by now.
        """
        if not (finished or sent or self._database.backend.shared):  # a file has no inbox to merge
            return []
        return await self._database.write_repeatable(self._commit, finished, sent)

    async def steer(self, question_id: int, queries: Sequence[str], source: str) -> None:
        """Replace the further queries that `source` gave for a question. Links are matched with them too."""
        await self._database.write(feedback.steer, self._policy, question_id, queries, source)

    async def robots(self, host_id: int) -> str:
        """Read a host's stored robots.txt."""
        return str((await self._database.read(Transaction.one, _ROBOTS, host=host_id))[0] or "")

    async def waived(self, host_id: int) -> frozenset[str]:
        return frozenset((await self._database.read(Transaction.one, _WAIVED, host=host_id))[0].split())

    async def answering_origins(self) -> list[str]:
        """List a few hosts that work, by which to tell a host's failure from our own."""
        return [origin for (origin,) in await self._database.read(Transaction.run, _ANSWERING)]

    async def _commit(
        self, tx: Transaction, finished: Sequence[Outcome], sent: Sequence[Claim]
    ) -> list[Committed]:
        if self._rollbacks != self._database.rollbacks:
            self._rollbacks = self._database.rollbacks
            self._policy.settled.clear()
        holding = dict(await self._on_leases(tx, _END_LEASES, [each.claim for each in finished]))
        finished = [each for each in finished if each.claim.url_id in holding]
        let_go = {url_id for (url_id,) in await self._on_leases(tx, _LET_GO_OF_HOSTS, sent)}

        novelties = await saving.save(tx, finished, refreshing=self._policy.refreshing)
        await rewrites.hold(tx, finished, refreshing=self._policy.refreshing)
        await tx.each(_SETTLE_URL, map(_settled, finished))
        reports = list(map(_report, finished, novelties))

        rests = [
            {"host": each.host_id, "seconds": each.gap_seconds} for each in sent if each.url_id in let_go
        ]
        update = [row for each in finished if (row := _host_row(each, holding[each.claim.url_id]))]
        waivers = [{"host": it.claim.host_id, "waived": " ".join(it.waived)} for it in finished if it.waived]
        requeued = {each.claim.host_id for each in finished if each.stage is Stage.QUEUED}
        changed = {*requeued, *(row["host"] for row in (*rests, *update, *waivers))}
        reports, origins = await merging.take_turn(tx, reports) if tx.shared else (reports, None)
        batch = FrontierBatch(tx, self._policy, origins)
        if reports:
            await merge(batch, reports)
            await batch.save(changed)
        else:
            await rows.lock_hosts(tx, changed)
        await tx.each(_REST_HOST, rests)
        await tx.each(_TELL_HOST, update)
        await tx.each(_SAVE_WAIVED, waivers)
        await tx.each(
            _SAVE_ROBOTS,
            (
                {"host": each.claim.host_id, "robots": each.robots[0], "crawl_delay": each.robots[1]}
                for each in finished
                if each.robots
            ),
        )
        await rows.rank_hosts(tx, requeued - batch.hosts.keys())
        await batch.save_shared()
        await leasing.charge(tx, -sum(not each.charged and not each.claim.for_robots for each in finished))
        return list(map(Committed, finished, novelties))

    async def _on_leases(self, tx: Transaction, statement: Statement, claims: Sequence[Claim]) -> list[Any]:
        return (
            await tx.run(statement, ids=[each.url_id for each in claims], worker=tx.worker) if claims else []
        )


def _settled(outcome: Outcome) -> dict[str, Any]:
    attempts = 0 if outcome.stage is Stage.READ else outcome.claim.link.attempts + outcome.attempted
    return {
        "url_id": outcome.claim.url_id,
        "stage": outcome.stage.value,
        **rows.reason_values(outcome.reason),
        "attempts": attempts,
    }


def _host_row(outcome: Outcome, still_holding: bool) -> dict[str, Any] | None:
    """The change to the host's row, or None on the common path, where there is none."""
    claim, update = outcome.claim, outcome.host
    if update is None:
        return None
    gap_seconds = max(claim.gap_seconds, outcome.robots[1] if outcome.robots else 0)
    seconds = max(update.backoff_seconds, gap_seconds - outcome.rested_seconds if still_holding else 0)
    answered = update.answered or claim.host_answered
    if not seconds and (update.failures, answered) == (claim.host_failures, claim.host_answered):
        return None
    return {"host": claim.host_id, "seconds": seconds, "failures": update.failures, "answered": answered}


def _report(outcome: Outcome, novelty: Novelty) -> Report:
    claim = outcome.claim
    links: Sequence[Candidate] = outcome.links
    if outcome.attempted and outcome.stage is Stage.QUEUED:  # reporting its own link has it scored again
        links = [claim.link._replace(sources=0, attempts=claim.link.attempts + 1)]
    was_asked = outcome.charged and not claim.for_robots
    return Report(
        links=links,
        origin=url_policy.key(claim.link.url).origin,
        host_id=claim.host_id,
        path=claim.path,
        visited=was_asked and outcome.stage in (Stage.READ, Stage.FAILED),
        scores=[(passage.question_id, passage.score) for passage in novelty.passages],
        loss=novelty.copy or outcome.is_copy or outcome.stage is Stage.FAILED,
        wall=outcome.wall,
        duplicate=novelty.duplicate and not claim.link.kind,
        failed=outcome.stage is Stage.FAILED,
        redirected=outcome.stage is Stage.MOVED and not claim.alias_of,
        language=outcome.language,
        closed=outcome.host.closed if outcome.host else None,
    )
