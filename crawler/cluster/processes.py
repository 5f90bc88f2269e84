"""Workers as processes of this machine, which outlive the one that starts them."""

import asyncio
import os
import pickle
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from subprocess import PIPE
from tempfile import TemporaryFile
from typing import IO

from crawler.cluster.worker import STOPPING_SECONDS, ClusterWorker, WorkerEvents, WorkerHandle
from crawler.engine.job import Job
from crawler.events import Notice
from policies.errors import RunError

_MAX_CRASHES = 5  # in a row, with nothing done between them
_SIZE_BYTES = 8
# A worker imports what we import, and not some `crawler` folder that happens to be in the directory.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import main; main()"


@asynccontextmanager
async def local_processes(orders: Job, count: int) -> AsyncIterator[list[WorkerHandle]]:
    with TemporaryFile() as log:
        members = [_Process(orders, log) for _ in range(count)]
        try:
            yield list(members)
        finally:
            await asyncio.gather(*(member.stop() for member in members))


class _Process:
    """A worker's process, started again if it dies."""

    def __init__(self, orders: Job, log: IO[bytes]) -> None:
        self._orders, self._log = orders, log
        self._process: asyncio.subprocess.Process | None = None
        self._crashes = 0

    async def news(self) -> WorkerEvents:
        process = self._process = self._process or await self._start()
        assert process.stdout
        try:
            size = int.from_bytes(await process.stdout.readexactly(_SIZE_BYTES))
            news: WorkerEvents = pickle.loads(await process.stdout.readexactly(size))
        except asyncio.IncompleteReadError:
            return self._crashed(await process.wait())
        if news.events:
            self._crashes = 0
        return news

    async def stop(self) -> None:
        if process := self._process:
            with suppress(ProcessLookupError):
                process.terminate()
            try:
                await asyncio.wait_for(process.communicate(), STOPPING_SECONDS)
            except TimeoutError:
                process.kill()
                await process.wait()

    async def _start(self) -> asyncio.subprocess.Process:
        """The orders hold secrets, so they go through a pipe: anyone can read a command line."""
        command = [sys.executable, "-c", _PROGRAM, *sys.path]
        process = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, stderr=self._log, start_new_session=True
        )
        assert process.stdin
        process.stdin.write(pickle.dumps(self._orders))
        process.stdin.close()
        return process

    def _crashed(self, status: int) -> WorkerEvents:
        self._process = None
        self._crashes += 1
        if self._crashes < _MAX_CRASHES:
            return WorkerEvents([Notice(f"A worker died (exit status {status}); starting another")])
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return WorkerEvents([], RunError(f"workers keep dying (exit status {status}). {last_words}".strip()))


def main() -> None:
    """The worker's end of the pipes."""
    pipe = open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(2, 1)  # whatever a library prints must not get among the news
    asyncio.run(_work(pickle.load(sys.stdin.buffer), pipe))


async def _work(orders: Job, pipe: IO[bytes]) -> None:
    shift, loop = ClusterWorker(orders), asyncio.get_running_loop()
    signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(shift.task.cancel))
    news = WorkerEvents([])
    with suppress(OSError), pipe:  # nobody listens any more, which is no reason to stop
        while not news.ending:
            news = await shift.news()
            message = pickle.dumps(news)
            await asyncio.to_thread(pipe.write, len(message).to_bytes(_SIZE_BYTES) + message)
            await asyncio.to_thread(pipe.flush)
    await asyncio.wait([shift.task])
