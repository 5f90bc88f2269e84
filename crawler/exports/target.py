"""Where an export goes. A file is replaced in one step, so it is always the old export or the new."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, TextIO

from policies.errors import RunError, UsageError

_DATABASE_FILES = ("", "-wal", "-shm", "-journal", ".lock", ".lock-journal")
_DATABASE_MAGIC = b"SQLite format 3\0"
_WRONG_PLACE = (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError)


@contextmanager
def replacing(path: Path, db: str) -> Iterator[TextIO]:
    """Open `path` for an export of the crawl in `db`. A link is followed; a pipe or device is written to."""
    try:
        real = Path(os.path.realpath(path))
        _spare_databases(path, real, db)
        if (descriptor := _standard_stream(path)) is not None:
            with _open(os.dup(descriptor), "w") as out:  # opening it by name would undo a shell's `>>`
                yield out
        elif path.exists() and not path.is_file():
            with _open(path, "w") as out:
                yield out
        else:
            yield from _through_draft(real)
    except BrokenPipeError:
        raise  # the reader has had enough, which is no fault
    except OSError as error:
        kind = UsageError if isinstance(error, _WRONG_PLACE) else RunError
        raise kind(f"cannot write {path}: {error.strerror or error}") from error


def _through_draft(path: Path) -> Iterator[TextIO]:
    if path.exists():
        _open(path, "a").close()  # a rename would go past a read-only file's protection
    draft = path.with_name(f".forage-{secrets.token_hex(6)}.part")
    try:
        with _open(draft, "x") as out:
            if path.exists():
                shutil.copymode(path, draft)
            yield out
            out.flush()
            os.fsync(out.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _spare_databases(path: Path, real: Path, db: str) -> None:
    # Our own is told by name and identity: closing a second handle on it would drop SQLite's locks.
    own = [Path(os.path.realpath(os.path.expanduser(db)) + suffix) for suffix in _DATABASE_FILES]
    if real in own or (path.exists() and any(file.exists() and path.samefile(file) for file in own)):
        raise UsageError(f"{path} is part of the crawl's own database; export to another file")
    if _is_database(path):
        raise UsageError(f"{path} is a database, which an export would destroy; name another file")
    for suffix in _DATABASE_FILES[1:]:
        if real.name.endswith(suffix) and _is_database(owner := Path(str(real).removesuffix(suffix))):
            raise UsageError(f"{path} is part of the database {owner.name}; export to another file")


def _is_database(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(len(_DATABASE_MAGIC)) == _DATABASE_MAGIC


def _standard_stream(path: Path) -> int | None:
    for descriptor in (1, 2):
        with suppress(OSError):  # no such file yet, or the stream is closed
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _open(file: Path | int, mode: Literal["w", "x", "a"]) -> TextIO:
    return open(file, mode, encoding="utf-8", newline="")
