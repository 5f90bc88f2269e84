"""The schema's history. Alembic is imported only when a database is new or out of date."""

from pathlib import Path

from sqlalchemy import Connection

VERSION_TABLE = "forage_version"
_FOLDER = Path(__file__).parent
REVISIONS = sorted(path.name[1:5] for path in (_FOLDER / "versions").glob("v*.py"))
HEAD = REVISIONS[-1]


def upgrade(connection: Connection) -> None:
    """Bring the schema to `HEAD`, inside the caller's transaction.

    Alembic's own commands keep their context in module globals, which two crawls starting in one
    process would share. So each script's `upgrade` is handed its operations instead.
    """
    from alembic.migration import MigrationContext
    from alembic.operations import Operations
    from alembic.script import ScriptDirectory

    scripts = ScriptDirectory(_FOLDER)
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    pending = scripts.iterate_revisions("head", context.get_current_revision())
    for script in reversed(list(pending)):
        script.module.upgrade(Operations(context))
    context.stamp(scripts, "head")
