"""The tables.

There are no foreign keys: on PostgreSQL each inserted link would lock its host's row, and popular
hosts would put the workers in a queue. Times are seconds since 1970, on the database's clock.
"""

from enum import IntEnum
from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text
from sqlalchemy import text as sql

metadata = MetaData()

Id = BigInteger().with_variant(Integer, "sqlite")
Key = Text().with_variant(Text(collation="C"), "postgresql")  # sorts by bytes, for ranges of paths
REASON = ("reason_code", "reason")


class Stage(IntEnum):
    """Where a URL stands. Users see the last three as `skipped`."""

    QUEUED = 0
    FETCHING = 1
    READ = 2
    FAILED = 3
    SKIPPED = 4
    OUT_OF_SCOPE = 5  # by a rule that other settings or a better link may lift
    MOVED = 6


def _required(name: str, kind: Any, default: str | None = None) -> Column[Any]:
    return Column(name, kind, nullable=False, server_default=None if default is None else sql(default))


def _stats() -> list[Column[Any]]:
    """The columns of a `policies.ranking.stats.VisitStats`."""
    counts = [
        _required(name, Integer, "0")
        for name in ("links", "visits", "losses", "walls", "duplicates_in_a_row")
    ]
    return [*counts, *(_required(name, Double, "0") for name in ("gain", "prior", "revealed"))]


def _reason() -> list[Column[Any]]:
    """The columns of a `policies.reasons.Reason`."""
    return [Column(name, Text) for name in REASON]


def _where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": sql(condition), "postgresql_where": sql(condition)}


# One row. Every claim writes it, so it is the last row that a transaction locks.
crawl = Table(
    "crawl",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    _required("settings", Text),  # JSON
    _required("revision", Integer, "0"),  # of the settings and questions, so that workers notice changes
    _required("pages", BigInteger, "0"),  # fetches under way included
    _required("tokens", BigInteger, "0"),  # reservations included
    _required("seconds", Double, "0"),
    _required("ticked_at", Double, "0"),
    Column("refresh_max_pages", BigInteger),  # set while a refresh is unfinished
    _required("refresh_pages", BigInteger, "0"),
    _required("refreshes", Integer, "0"),  # begun so far, and so the number of the latest
    _required("score_parts", Text, "'[]'"),  # JSON: the names of the values in `urls.parts`
    _required("questions_looked_up", Integer, "0"),  # among the passages saved before they were asked
    _required("searches", Text, "'[]'"),  # JSON: each engine and question already sent
    Column("stop_reason", Text),
    Column("stop_detail", Text),
    Column("stop_obstacle", Text),  # JSON: a `policies.politeness.obstacles.Obstacle`
)

questions = Table(
    "questions",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),  # 0 is the main question
    _required("text", Text),
    _required("links", BigInteger),
    _required("links_with_term", Text),  # JSON
    _required("tries_with_term", Text),  # JSON
    _required("best_score", Double),
    Column("pages_since_answer", Integer),
    _required("cosines", Text, "'[0, 0, 0]'"),  # JSON
    _required("queries", Text, "'{}'"),  # JSON
)

# A question that Forage 0.1.0 stored has no row here, and its passages are kept and listed as they were then.
progress = Table(
    "progress",
    metadata,
    Column("question_id", Integer, primary_key=True, autoincrement=False),
    _required("best", Text),  # JSON: the best score for each query of the question
    _required("advanced_at", BigInteger, "0"),  # pages spent when a new passage last seemed to answer
)

hosts = Table(
    "hosts",
    metadata,
    Column("id", Id, primary_key=True),
    Column("origin", Key, nullable=False, unique=True),
    _required("home", Boolean, "false"),  # a seed is here
    _required("score", Integer, "0"),
    Column("priority", Integer),  # its score plus the best queued score; null when nothing is queued
    *_stats(),
    _required("ready_at", Double, "0"),
    _required("failures", Integer, "0"),  # in a row
    _required("answered", Boolean, "false"),
    *_reason(),  # why the host was given up, if it was
    Column("robots", Text),
    _required("robots_at", Double, "0"),
    _required("crawl_delay", Double, "0"),
    _required("waived", Text, "''"),  # the robots directives that a seed here has, separated by spaces
    Column("habits", Text),  # JSON: a `policies.urls.habits.Habits`
)
Index("hosts_at_home", hosts.c.id, **_where("home"))
Index("hosts_by_priority", hosts.c.priority, **_where("priority IS NOT NULL"))

link_groups = Table(
    "link_groups",
    metadata,
    Column("key", Key, primary_key=True),  # the host's id, then ":" and a group or " " and a trap's shape
    *_stats(),
)

urls = Table(
    "urls",
    metadata,
    Column("id", Id, primary_key=True),
    Column("key", Key, nullable=False, unique=True),  # the host's id, then the path
    _required("host_id", BigInteger),
    _required("stage", Integer),
    *_reason(),
    _required("score", Integer),  # without the host's score
    _required("parts", LargeBinary),
    _required("crashes", Integer, "0"),  # workers that died while they held it
    _required("group_hash", Integer, "0"),  # of its key in `link_groups`
    # The rest is a `policies.ranking.candidate.Candidate`.
    _required("url", Text),  # empty when it is just the origin and the path
    _required("label", Text),
    _required("context", Text),
    _required("kind", Text),
    _required("tier", Integer),
    _required("depth", Integer),
    Column("parent_id", BigInteger),
    Column("address_space", Text),
    _required("sources", Integer),
    _required("searched", Double),
    _required("referred", Double),
    _required("share", Double),
    Column("similarity", Double),
    Column("reranker", Double),
    _required("date", Text),
    _required("date_source", Text),
    _required("from_duplicate", Boolean),
    _required("hops", Integer),
    _required("attempts", Integer),
    _required("action", Text, "''"),
    _required("marks", Integer, "0"),
    _required("language", Text, "''"),
    _required("continues", Double, "0"),
    _required("listed", Double, "0"),
    _required("question", Integer, "0"),
    _required("searched_for", Integer, "0"),
)
Index("urls_queued", urls.c.host_id, urls.c.score.desc(), urls.c.id, **_where("stage = 0"))
Index("urls_by_group", urls.c.group_hash, **_where("stage = 0"))
Index("urls_by_kind", urls.c.kind, **_where("kind != ''"))
Index("urls_by_stage", urls.c.stage, urls.c.id, **_where("stage > 0"))

DATE_COLUMNS = [role + part for role in ("published", "modified") for part in ("", "_source", "_confidence")]
pages = Table(
    "pages",
    metadata,
    Column("url_id", Id, primary_key=True, autoincrement=False),
    _required("url", Text),
    _required("title", Text),
    _required("text_hash", Text),
    _required("questions", Integer),  # how many of them this text was searched for
    _required("ordinal", BigInteger),  # pages spent when it was first read
    _required("fetched_at", Text),
    Column("etag", Text),
    Column("last_modified", Text),
    *(Column(name, Text) for name in DATE_COLUMNS),
    _required("gone", Boolean, "false"),
    Column("change", Text),  # in the latest refresh: due, unchanged, changed, gone or new
    Column("line_hashes", LargeBinary),  # by which a later read tells what is new; null if unknown
)


def _passage() -> list[Column[Any]]:
    """The columns that a passage takes with it into history."""
    return [
        _required("url_id", BigInteger),
        _required("question_id", Integer),
        _required("start", Integer),
        _required("end", Integer),
        _required("text", Text),
        _required("heading", Text),
        Column("pdf_page", Integer),
        _required("score", Double),
        _required("text_hash", Text),  # of the page text that the offsets count in
        _required("saved_at", Text),
        _required("details", Text, "''"),  # a `storage.corpus.details.Details`
    ]


passages = Table(
    "passages",
    metadata,
    Column("id", Id, primary_key=True),
    *_passage(),
    Column("added_in", Integer),  # the refresh that added it, if one did
    _required("cluster", BigInteger),  # shared by passages that are the same or nearly so
    sqlite_autoincrement=True,  # an id that has been cited is never given to another passage
)
Index("passages_by_page", passages.c.url_id, passages.c.question_id, passages.c.start)
Index("passages_by_score", passages.c.score.desc(), passages.c.id)
Index("passages_by_cluster", passages.c.cluster, passages.c.score.desc(), passages.c.id)

# Passages that a later read replaced, each with its page's title and dates as they then were.
history = Table(
    "history",
    metadata,
    Column("id", Id, primary_key=True),
    _required("passage_id", BigInteger),
    *_passage(),
    _required("title", Text),
    _required("fetched_at", Text),
    *(Column(name, Text) for name in DATE_COLUMNS),
    _required("replaced_at", Text),
    Column("replaced_in", Integer),  # the refresh that replaced it
)
Index("history_by_page", history.c.url_id)

# Reads that found a page unrecognisable. They wait here until they can be told from an outage.
rewrites = Table(
    "rewrites",
    metadata,
    Column("url_id", Id, primary_key=True, autoincrement=False),
    _required("first_seen_at", Double),
    _required("rewrite", Text),  # JSON: a `policies.politeness.outages.Rewrite`
    _required("reading", Text),  # JSON: what to store if it proves real; empty once it has not
)

# The gists of pages, and the fingerprints of passages with the cluster that first had each.
fingerprints = Table(
    "fingerprints",
    metadata,
    Column("fingerprint", Id, primary_key=True, autoincrement=False),
    Column("cluster", BigInteger),
)

# The search index. The migration adds each database's own full-text index of `words`.
cluster_words = Table(
    "cluster_words",
    metadata,
    Column("cluster", Id, primary_key=True, autoincrement=False),
    _required("words", Text),
)
cluster_vectors = Table(
    "cluster_vectors",
    metadata,
    Column("cluster", Id, primary_key=True, autoincrement=False),
    _required("model", Text),
    _required("vectors", LargeBinary),  # one after another, a signed byte for each dimension
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    _required("seen_at", Double),
    _required("reserved_tokens", BigInteger, "0"),
    _required("scoring", Text, "'[]'"),  # JSON: the ids of the links that its models are scoring
)

leases = Table(
    "leases",
    metadata,
    Column("url_id", Id, primary_key=True, autoincrement=False),
    _required("host_id", BigInteger),
    _required("worker", Text),
    _required("holds_host", Boolean),  # until its request is sent, when the host's delay begins
    _required("charged", Boolean),  # to the page budget
)

# Reports that wait to be merged into the frontier, since another worker had locked their host.
inbox = Table(
    "inbox",
    metadata,
    Column("id", Id, primary_key=True),
    _required("origin", Text, "''"),
    _required("reports", Text),  # JSON
)

services = Table(
    "services",
    metadata,
    Column("name", Text, primary_key=True),
    _required("tokens", BigInteger, "0"),
    _required("ready_at", Double, "0"),
)

# Requests to a service that are under way, so that its limit on them holds for all workers together.
calls = Table(
    "calls",
    metadata,
    Column("id", Id, primary_key=True),
    _required("service", Text),
    _required("worker", Text),
    _required("ends_by", Double),
)

plans = Table(
    "plans",
    metadata,
    Column("id", Id, primary_key=True),
    _required("plan", Text),  # JSON: a `ResearchPlan`
)

answers = Table(
    "answers",
    metadata,
    Column("question_id", Integer, primary_key=True, autoincrement=False),
    _required("model", Text),
    _required("evidence_hash", Text),  # of the passages that it was shown
    _required("reply", Text),
)
