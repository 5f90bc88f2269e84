"""Which files and databases an agent may name. Its arguments may have been dictated by a hostile page."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from crawler import UsageError

_LISTED_CRAWLS = 10


@dataclass(frozen=True)
class Folder:
    """The server's own folder, and whether whoever started the server allowed anything outside it."""

    root: Path
    allow_outside: bool

    @classmethod
    def open(cls, path: Path, allow_outside: bool) -> "Folder":
        root = Path(os.path.realpath(path.expanduser()))
        try:
            root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"cannot keep crawls in {root}: {error.strerror}; name another folder") from None
        return cls(root, allow_outside)

    def file(self, name: str) -> Path:
        """Return the path that a name leads to, through any link or `..`, if the agent may use it."""
        if "://" in name or name.lower().startswith("file:") or not name.isprintable():
            raise UsageError(
                "that is not the name of a file in the server's folder"
            )  # it may hold a password
        path = Path(os.path.realpath(self.root / name))
        if not self.allow_outside:
            if not path.is_relative_to(self.root):
                raise UsageError(f"{name} is outside the server's folder, which this server does not allow")
            if any(part.startswith(".") for part in path.relative_to(self.root).parts):
                raise UsageError(f"{name} is a hidden file, which this server does not allow")
        return path

    def crawl(self, name: str) -> str:
        """Return the database of a crawl that exists."""
        if self.allow_outside and name.startswith(("postgresql://", "postgres://")):
            return name
        if not os.path.isfile(path := self.file(name)):
            newest = self.latest_crawls(_LISTED_CRAWLS)
            known = f"the latest are {shlex.join(newest)}" if newest else "call `research`"
            raise UsageError(f"there is no crawl named {name}; {known}")
        return str(path)

    def latest_crawls(self, limit: int) -> list[str]:
        """Return the names of the databases in the folder itself, the one written last first."""
        files = [db for db in self.root.glob("[!.]*.db") if db.is_file() and not db.is_symlink()]
        return [db.name for db in sorted(files, key=lambda db: -db.stat().st_mtime)[:limit]]

    def document(self, source: str) -> str | Path:
        """Return a web address as it is, or a regular file. A pipe or a device could be read for ever."""
        if source.lower().startswith(("http://", "https://")):
            return source
        if not os.path.isfile(path := self.file(source)):
            raise UsageError(f"there is no file named {source}; write a URL with its https://")
        return path
