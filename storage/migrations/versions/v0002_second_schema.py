"""From the format of Forage 0.1.0 to today's. Each step is a function, and `upgrade` runs them in order."""

from typing import Any

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0002"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
DATES = [role + part for role in ("published", "modified") for part in ("", "_source", "_confidence")]


def upgrade(op: Operations) -> None:
    op.add_column("urls", _required("action", sa.Text, "''"))
    _keep_history(op)
    _name_obstacles(op)
    _free_links_left_unscored(op)


def _required(name: str, kind: Any, default: str | None = None) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, server_default=None if default is None else sa.text(default))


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
    op.drop_index("passages_by_page")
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
    for column in ('"similar"', "judged"):
        op.execute(f"UPDATE urls SET {column} = NULL WHERE {column} = -9")


def _name_obstacles(op: Operations) -> None:
    op.add_column("crawl", sa.Column("stop_obstacle", sa.Text))
