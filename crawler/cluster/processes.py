"""Workers as processes of this machine, which outlive the one that starts them."""

import asyncio
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from tempfile import TemporaryFile
from typing import IO

from crawler import child
from crawler.cluster.worker import STOPPING_SECONDS, ClusterWorker, WorkerEvents, WorkerHandle
from crawler.engine.job import Job
from crawler.events import Notice
from policies.errors import RunError

_MAX_CRASHES = 5  # in a row, with nothing done between them


@asynccontextmanager
async def local_processes(job: Job, count: int) -> AsyncIterator[list[WorkerHandle]]:
    with TemporaryFile() as log:
        handles = [_Process(job, log) for _ in range(count)]
        try:
            yield list(handles)
        finally:
            await asyncio.gather(*(handle.stop() for handle in handles))


class _Process:
    """A worker's process, started again if it dies."""

    def __init__(self, job: Job, log: IO[bytes]) -> None:
        self._job, self._log = job, log
        self._process: asyncio.subprocess.Process | None = None
        self._crashes = 0

    async def poll(self) -> WorkerEvents:
        process = self._process = self._process or await self._start()
        try:
            polled: WorkerEvents = await child.receive(process)
        except child.ChildLostError:
            return self._crashed(await process.wait())
        if polled.events:
            self._crashes = 0
        return polled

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
        process = await child.start(main, self._log)
        child.send(process, self._job)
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
    """Work on the job that the parent sends, and send back what happens."""
    asyncio.run(_work(child.Parent()))


async def _work(parent: child.Parent) -> None:
    worker, loop = ClusterWorker(parent.receive()), asyncio.get_running_loop()
    signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(worker.task.cancel))
    polled = WorkerEvents([])
    with suppress(OSError):  # nobody listens any more, which is no reason to stop
        while not polled.ending:
            polled = await worker.poll()
            await asyncio.to_thread(parent.send, polled)
    await asyncio.wait([worker.task])
