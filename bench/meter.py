"""What a command costs, with every process that it starts. Linux only."""

import ctypes
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import psutil

PR_SET_CHILD_SUBREAPER = 36
SAMPLE_SECONDS = 0.05


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int


def resident_bytes(pid: int) -> int:
    """Summed over a process tree, so memory that its processes share counts once for each."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
    return total


def reap(group: int) -> float:
    """Wait for what is left of a process group, and return its CPU seconds."""
    seconds = 0.0
    with suppress(ChildProcessError):
        while True:
            usage = os.wait4(-group, 0)[2]
            seconds += usage.ru_utime + usage.ru_stime
    return seconds


def measure(command: Sequence[str], stdin: str = "", env: Mapping[str, str] | None = None) -> Cost:
    # A fork server outlives its parent. Adopting such orphans keeps its workers' CPU time in the count.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    samples, ended = [0], threading.Event()

    def sample(pid: int) -> None:
        while not ended.wait(SAMPLE_SECONDS):
            samples.append(resident_bytes(pid))

    with tempfile.TemporaryFile("w+") as source, tempfile.TemporaryFile("w+") as output:
        source.write(stdin)
        source.seek(0)
        started = time.perf_counter()
        process = subprocess.Popen(
            command, stdin=source, stdout=output, stderr=output, env=env, process_group=0
        )
        threading.Thread(target=sample, args=[process.pid], daemon=True).start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        finally:
            ended.set()
            process.terminate()  # in its own group, it does not hear our Ctrl-C
        wall_seconds = time.perf_counter() - started
        cpu_seconds = usage.ru_utime + usage.ru_stime + reap(process.pid)
        if process.returncode:
            output.seek(0)
            raise RuntimeError(
                f"{command[0]} ended with status {process.returncode}:\n{output.read()[-2000:]}"
            )
    return Cost(cpu_seconds, wall_seconds, max(*samples, usage.ru_maxrss * 1024))
