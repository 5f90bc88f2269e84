"""The file in which a crawl is kept when the caller names none."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from hashlib import sha256
from pathlib import Path

from crawler.api.portal import run_blocking
from crawler.config.checks import checked_question, checked_seeds
from crawler.engine.job import fingerprint
from policies import urls
from policies.errors import ForageError
from policies.text import credentials
from storage import state
from storage.db.database import connect
from storage.frontier import inspection

_NAME_CHARS = 48


def default_db(question: str, seeds: Iterable[str] = (), folder: str | Path = "") -> str:
    """Return the file that `crawl(question, seeds)` saves to, in `folder` or the current one.

    It is named after the question. If that file holds a crawl which began from other seeds, the
    name also gets a fingerprint of these.
    """
    typed = credentials.without_logins(checked_question(question))
    seeds = [urls.typed(seed)[0] for seed in checked_seeds(seeds)]
    digest = sha256(typed.encode()).hexdigest()[:6]
    stem = f"{_slug(credentials.redact(typed))}-{digest}"
    plain, own = Path(folder, f"{stem}.db"), Path(folder, f"{stem}-{fingerprint(seeds)}.db")
    if own.exists():
        return str(own)
    for path in (plain, Path(folder, f"{_slug(typed)}-{digest}.db")):  # 0.1.0 did not mask tokens
        if path.is_file() and run_blocking(_began_from(path, seeds, urls.named_in(typed))):
            return str(path)
    return str(own if plain.is_file() else plain)


async def _began_from(path: Path, seeds: Collection[str], in_question: Collection[str]) -> bool:
    try:
        async with connect(path, "read") as database:
            crawl_state = await database.read(state.load_state)
            if crawl_state is None:
                return True
            if "start" in crawl_state.settings:
                return bool(crawl_state.settings["start"] == fingerprint(seeds))
            stored = _keys(await database.read(inspection.seeds))
    except ForageError:  # opening it for the crawl will say what is wrong
        return True
    # 0.1.0 did not note which of a crawl's seeds it began from.
    if seeds:
        return _keys(seeds) <= stored
    return bool(crawl_state.searches) or stored <= _keys(urls.typed(url)[0] for url in in_question)


def _keys(addresses: Iterable[str]) -> set[urls.Key]:
    return set(map(urls.key, addresses))


def _slug(question: str) -> str:
    slug = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", question).lower()))
    if len(slug) > _NAME_CHARS:
        slug = slug[:_NAME_CHARS].rpartition("-")[0] or slug[:_NAME_CHARS]
    return slug or "crawl"
