"""Workers as Ray actors, which come back after a crash or a lost node, and outlive their starter."""

import asyncio
import logging
import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from crawler.cluster.worker import STOPPING_SECONDS, ClusterWorker, WorkerEvents, WorkerHandle
from crawler.engine.job import Job
from crawler.events import Listener, Notice
from policies.errors import RunError, UsageError

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
try:
    import ray
except ImportError:
    raise UsageError("--ray needs the `ray` extra: pip install '.[ray]' in the checkout") from None

_CONNECT_SECONDS = 10.0
_LINGER_SECONDS = 10.0  # for the starter to hear how the work ended


@asynccontextmanager
async def ray_actors(
    address: str, job: Job, count: int, on_event: Listener
) -> AsyncIterator[list[WorkerHandle]]:
    is_ours = not ray.is_initialized()  # a program that uses Ray itself keeps its connection
    if is_ours:
        await asyncio.to_thread(_connect, address)
    handles: list[_Actor] = []
    try:
        if (cpus := int((await asyncio.to_thread(ray.cluster_resources)).get("CPU", 0))) < count:
            on_event(
                Notice(f"The Ray cluster has CPUs for {cpus} of {count} workers; the rest wait for more")
            )
        handles.extend(_Actor(job) for _ in range(count))
        yield list(handles)
    finally:
        await asyncio.gather(*(handle.stop() for handle in handles))
        if is_ours:
            await asyncio.to_thread(ray.shutdown)


def _connect(address: str) -> None:
    host, _, port = address.rpartition("://")[2].rpartition(":")
    try:
        if port.isdigit():  # Ray itself would go on trying for many minutes
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise RunError(f"cannot use the Ray cluster at {address}: {cause}") from None


class ForageWorker(ClusterWorker):
    """The actor. Its work begins in the constructor, which is all that Ray runs again after a restart."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        me = ray.get_runtime_context().current_actor
        self.task.add_done_callback(lambda task: task.get_loop().call_later(_LINGER_SECONDS, ray.kill, me))


class _Actor:
    def __init__(self, job: Job) -> None:
        placed = ray.remote(num_cpus=1, max_restarts=-1, max_task_retries=-1)(ForageWorker)
        self._handle: Any = placed.options(lifetime="detached", scheduling_strategy="SPREAD").remote(job)

    async def poll(self) -> WorkerEvents:
        try:
            polled: WorkerEvents = await self._handle.poll.remote()
        except ray.exceptions.RayError as error:
            cause = str(error).strip().rpartition("\n")[2]
            return WorkerEvents([], RunError(f"Ray cannot run a worker: {cause}"))
        return polled

    async def stop(self) -> None:
        stopped = self._handle.stop.remote()
        await asyncio.to_thread(ray.wait, [stopped], timeout=STOPPING_SECONDS)
        ray.kill(self._handle)
