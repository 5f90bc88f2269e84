"""Where converted models are kept, and how one gets there."""

import hashlib
import os
import re
import shutil
import time
from pathlib import Path
from typing import Any

from crawler.events import Download, Listener
from crawler.models.local.files import POOLING_FILE, SENTENCEPIECE_FILE, TOKENIZER_FILE
from policies.errors import ModelError

# The picker's weights are fitted to these very weights. Any other model may be named as NAME@REVISION.
PINNED_REVISIONS = {
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": "1427fd652930e4ba29e8149678df786c240d8825",
    "ibm-granite/granite-embedding-107m-multilingual": "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
}

_FORMAT = 1  # raise it when conversion writes something new, or a pinned revision changes
_WEIGHTS_FILE = "model.safetensors"
_REPORT_EVERY_SECONDS = 0.2
_LEAST_REPORTED_BYTES = 20_000_000  # the total grows as files begin, and small ones come first


def cache_folder() -> Path:
    if chosen := os.environ.get("FORAGE_CACHE"):
        return Path(chosen).expanduser()
    users = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
    return Path(users) / "forage"


def is_at_hand(model: str) -> bool:
    """Tell whether a model can be had without a download."""
    return (
        Path(model).expanduser().is_dir() or (cache_folder() / "models" / _folder_name(model, None)).exists()
    )


def converted(model: str, on_event: Listener) -> Path:
    """Return the folder of a hub model or a user's folder, converted. Only the first call downloads."""
    source = Path(model).expanduser()
    is_folder = source.is_dir()
    target = cache_folder() / "models" / _folder_name(model, source if is_folder else None)
    if target.exists():
        return target

    from filelock import FileLock

    from crawler.models.local.conversion import convert

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if not target.exists():  # another process may have been quicker
            partial = Path(f"{target}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            convert(source if is_folder else _download(model, on_event), partial)
            partial.rename(target)
    return target


def _folder_name(model: str, folder: Path | None) -> str:
    identity = model
    if folder:  # its weights may be replaced
        identity = f"{folder.resolve()} {(folder / _WEIGHTS_FILE).stat().st_mtime_ns}"
    digest = hashlib.sha256(f"{_FORMAT} {identity}".encode()).hexdigest()[:10]
    return f"{re.sub(r'[^A-Za-z0-9.-]+', '-', Path(model).name)[:80]}-{digest}"


def _download(model: str, on_event: Listener) -> Path:
    from httpx2 import HTTPError
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError

    wanted = ["config.json", _WEIGHTS_FILE, TOKENIZER_FILE, SENTENCEPIECE_FILE, POOLING_FILE]
    name, _, named_revision = model.partition("@")
    revision, reporter = named_revision or PINNED_REVISIONS.get(name), _reporter(name, on_event)
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=wanted, tqdm_class=reporter))
    except HFValidationError:
        raise ModelError("it is neither a folder nor a name on the Hugging Face hub") from None
    except (OSError, HTTPError) as error:
        raise ModelError(f"the download failed ({str(error).strip().partition(chr(10))[0]})") from error


def _reporter(model: str, on_event: Listener) -> Any:
    """Return a progress bar class that draws nothing, and sends `Download` events."""
    from huggingface_hub.utils.tqdm import tqdm

    class Reporter(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            # One bar counts files, one the bytes received, and one (ours) the bytes written.
            self._counts_bytes = options.get("unit") == "B" and "Downloading" not in options.get("desc", "")
            self._reported_at = 0.0
            super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            due = self.n == self.total or time.monotonic() - self._reported_at > _REPORT_EVERY_SECONDS
            if self._counts_bytes and (self.total or 0) > _LEAST_REPORTED_BYTES and due:
                self._reported_at = time.monotonic()
                on_event(Download(model, int(self.n), int(self.total)))

    return Reporter
