"""From the format of Forage 0.1.0 to today's. Each step is a function, and `upgrade` runs them in order."""

import json
from typing import Any

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0002"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
DATES = [role + part for role in ("published", "modified") for part in ("", "_source", "_confidence")]
# How 0.1.0's reasons begin. It stored no code, and matched the words.
REASON_CODES = {
    "host_down": ["the host kept failing"],
    "host_closed": ["the host never answered", "untrusted certificate", "no secure connection"],
    "sitemap_share": ["sitemaps have had their share"],
    "robots": ["disallowed by robots.txt"],
    "redirect": ["redirects to http"],
    "javascript": ["empty without JavaScript"],
    "refused": ["bot check", *(f"HTTP {status}" for status in (401, 402, 403, 407, 451, 511, 999))],
    "wall": ["the page is a bot check", "the page asks for a login"],
}
SCORE_PARTS = [
    *("requested", "relevance", "similarity", "reranker", "search", "referrer", "hub", "share"),
    *("frequency", "cluster", "learned", "depth", "freshness", "language", "format", "retries"),
]
RENAMED = {
    "urls": {
        "realm": "address_space",
        "similar": "similarity",
        "judged": "reranker",
        "from_husk": "from_duplicate",
    },
    "hosts": {
        "bonus": "score",
        "closed": "reason",
        "husks_in_a_row": "duplicates_in_a_row",
        "promise": "prior",
    },
    "link_groups": {"husks_in_a_row": "duplicates_in_a_row", "promise": "prior"},
    "passages": {"family": "cluster"},
    "fingerprints": {"family": "cluster"},
}
FULL_TEXT = {
    "sqlite": [
        "CREATE VIRTUAL TABLE cluster_words_fts"
        " USING fts5(words, content=cluster_words, content_rowid=cluster, tokenize=ascii)",
        "CREATE TRIGGER cluster_words_added AFTER INSERT ON cluster_words BEGIN"
        " INSERT INTO cluster_words_fts (rowid, words) VALUES (new.cluster, new.words); END",
        "CREATE TRIGGER cluster_words_removed AFTER DELETE ON cluster_words BEGIN"
        " INSERT INTO cluster_words_fts (cluster_words_fts, rowid, words)"
        " VALUES ('delete', old.cluster, old.words); END",
    ],
    "postgresql": [
        "ALTER TABLE cluster_words"
        " ADD words_fts tsvector GENERATED ALWAYS AS (to_tsvector('simple', words)) STORED",
        "CREATE INDEX cluster_words_fts ON cluster_words USING gin (words_fts) WITH (fastupdate = off)",
    ],
}


def upgrade(op: Operations) -> None:
    _rename(op)
    _code_reasons(op)
    _name_score_parts(op)
    op.add_column("urls", _required("action", sa.Text, "''"))
    _name_report_fields(op)
    _keep_history(op)
    _add_search_index(op)
    _name_obstacles(op)
    _keep_plans_and_answers(op)
    _waive_directives(op)
    _free_links_left_unscored(op)
    _learn_by_link_group(op)
    _track_answers(op)


def _required(name: str, kind: Any, default: str | None = None) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, server_default=None if default is None else sa.text(default))


def _rename(op: Operations) -> None:
    op.rename_table("clusters", "link_groups")
    for table, names in RENAMED.items():
        for old, new in names.items():
            op.alter_column(table, old, new_column_name=new)
    op.drop_index("passages_by_family", if_exists=True)
    op.create_index("passages_by_cluster", "passages", ["cluster", sa.text("score DESC"), "id"])


def _code_reasons(op: Operations) -> None:
    known = " ".join(
        f"WHEN reason LIKE '{start}%' THEN '{code}'"
        for code, starts in REASON_CODES.items()
        for start in starts
    )
    with_host = "WHEN reason IN (SELECT reason FROM hosts) THEN 'host_closed'"
    others = {
        "hosts": "'host_closed'",
        "urls": f"CASE WHEN stage = 5 THEN 'out_of_scope' {with_host} ELSE 'other' END",
    }
    for table, other in others.items():
        op.add_column(table, sa.Column("reason_code", sa.Text))
        op.execute(f"UPDATE {table} SET reason_code = CASE {known} ELSE {other} END WHERE reason IS NOT NULL")


def _name_report_fields(op: Operations) -> None:
    """A report that waited to be merged was a list, which ended in the reason why its host was closed."""
    op.add_column("inbox", _required("origin", sa.Text, "''"))
    names = ("links", "host_id", "path", "visited", "scores", "loss", "wall", "duplicate")
    inbox = sa.table("inbox", sa.column("id"), sa.column("reports"))
    for post_id, reports in op.get_bind().execute(sa.select(inbox)).all():
        named = [
            dict(zip(names, values, strict=True), closed=closed and ["host_down", closed])
            for *values, closed in json.loads(reports)
        ]
        op.execute(inbox.update().where(inbox.c.id == post_id).values(reports=json.dumps(named)))


def _name_score_parts(op: Operations) -> None:
    op.add_column("crawl", _required("score_parts", sa.Text, "'[]'"))
    op.execute(f"UPDATE crawl SET score_parts = '{json.dumps(SCORE_PARTS)}'")


def _keep_history(op: Operations) -> None:
    op.add_column("crawl", _required("refreshes", sa.Integer, "0"))
    op.add_column("pages", sa.Column("line_hashes", sa.LargeBinary))
    op.add_column("passages", _required("text_hash", sa.Text, "''"))
    op.add_column("passages", _required("saved_at", sa.Text, "''"))
    op.add_column("passages", sa.Column("added_in", sa.Integer))
    op.execute(
        "UPDATE passages SET (text_hash, saved_at) = "
        "(SELECT text_hash, fetched_at FROM pages WHERE pages.url_id = passages.url_id)"
    )
    op.drop_index("passages_by_page", if_exists=True)
    op.create_index("passages_by_page", "passages", ["url_id", "question_id", "start"])
    op.create_table(
        "history",
        sa.Column("id", ID, primary_key=True),
        *(_required(name, sa.BigInteger) for name in ("passage_id", "url_id")),
        *(_required(name, sa.Integer) for name in ("question_id", "start", "end")),
        *(_required(name, sa.Text) for name in ("text", "heading", "text_hash", "saved_at")),
        sa.Column("pdf_page", sa.Integer),
        _required("score", sa.Double),
        *(_required(name, sa.Text) for name in ("title", "fetched_at", "replaced_at")),
        *(sa.Column(name, sa.Text) for name in DATES),
        sa.Column("replaced_in", sa.Integer),
    )
    op.create_index("history_by_page", "history", ["url_id"])
    op.create_table(
        "rewrites",
        sa.Column("url_id", ID, primary_key=True, autoincrement=False),
        _required("first_seen_at", sa.Double),
        _required("rewrite", sa.Text),
        _required("reading", sa.Text),
    )


def _free_links_left_unscored(op: Operations) -> None:
    """0.1.0 marked a link with -9 while a model scored it, and a kill left the mark there."""
    op.add_column("workers", _required("scoring", sa.Text, "'[]'"))
    op.execute("UPDATE urls SET reranker = NULL WHERE reranker = -9")


def _learn_by_link_group(op: Operations) -> None:
    """0.1.0 counted visits by folder, and stored similarities on another scale. Both are learnt afresh."""
    op.execute("DELETE FROM link_groups WHERE key NOT LIKE '% %'")
    op.execute("UPDATE urls SET similarity = NULL WHERE similarity IS NOT NULL")
    for table in ("hosts", "link_groups"):
        op.add_column(table, _required("revealed", sa.Double, "0"))
    op.add_column("hosts", sa.Column("habits", sa.Text))
    op.add_column("questions", _required("cosines", sa.Text, "'[0, 0, 0]'"))
    op.add_column("questions", _required("queries", sa.Text, "'{}'"))
    op.add_column("urls", _required("language", sa.Text, "''"))
    for column in ("group_hash", "marks", "question", "searched_for"):
        op.add_column("urls", _required(column, sa.Integer, "0"))
    for column in ("continues", "listed"):
        op.add_column("urls", _required(column, sa.Double, "0"))
    queued = sa.text("stage = 0")
    op.create_index("urls_by_group", "urls", ["group_hash"], sqlite_where=queued, postgresql_where=queued)


def _name_obstacles(op: Operations) -> None:
    op.add_column("crawl", sa.Column("stop_obstacle", sa.Text))


def _waive_directives(op: Operations) -> None:
    """0.1.0 did not note which directives its seeds have, so their hosts go on without obeying any."""
    op.add_column("hosts", _required("waived", sa.Text, "''"))
    op.execute("UPDATE hosts SET waived = 'nofollow nosnippet' WHERE home")


def _keep_plans_and_answers(op: Operations) -> None:
    op.create_table("plans", sa.Column("id", ID, primary_key=True), _required("plan", sa.Text))
    op.create_table(
        "answers",
        sa.Column("question_id", sa.Integer, primary_key=True, autoincrement=False),
        *(_required(name, sa.Text) for name in ("model", "evidence_hash", "reply")),
    )


def _track_answers(op: Operations) -> None:
    for table in ("passages", "history"):
        op.add_column(table, _required("details", sa.Text, "''"))
    op.create_table(
        "progress",
        sa.Column("question_id", sa.Integer, primary_key=True, autoincrement=False),
        _required("best", sa.Text),
        _required("advanced_at", sa.BigInteger, "0"),
    )


def _add_search_index(op: Operations) -> None:
    op.add_column("crawl", _required("questions_looked_up", sa.Integer, "0"))
    op.execute("UPDATE crawl SET questions_looked_up = (SELECT count(*) FROM questions)")
    for table, columns in (
        ("cluster_words", [_required("words", sa.Text)]),
        ("cluster_vectors", [_required("model", sa.Text), _required("vectors", sa.LargeBinary)]),
    ):
        op.create_table(table, sa.Column("cluster", ID, primary_key=True, autoincrement=False), *columns)
    for statement in FULL_TEXT[op.get_bind().dialect.name]:
        op.execute(statement)
