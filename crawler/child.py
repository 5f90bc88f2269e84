"""Child processes that exchange pickled messages with their parent through pipes.

Unlike `multiprocessing`, this never runs the caller's script again. Messages may hold secrets, so none
goes on a command line, which anyone can read.
"""

import asyncio
import os
import pickle
import sys
from collections.abc import Callable
from subprocess import DEVNULL, PIPE
from typing import IO, Any

_SIZE_BYTES = 8


class ChildLostError(Exception):
    """The child died before it answered."""


async def start(main: Callable[[], None], stderr: IO[bytes] | int = DEVNULL) -> asyncio.subprocess.Process:
    """Run a module-level function in a new interpreter, out of the way of Ctrl-C.

    The child imports what we import, and not some `crawler` folder in the working directory.
    """
    program = (
        f"import sys; sys.path[:] = sys.argv[1:]; from {main.__module__} import {main.__name__} as f; f()"
    )
    command = [sys.executable, "-c", program, *sys.path]
    return await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, stderr=stderr, limit=2**22, start_new_session=True
    )


def send(child: asyncio.subprocess.Process, message: object) -> None:
    assert child.stdin
    child.stdin.write(pickle.dumps(message))


async def receive(child: asyncio.subprocess.Process) -> Any:
    """Return the child's next message, or raise `ChildLostError`."""
    assert child.stdout
    try:
        size = int.from_bytes(await child.stdout.readexactly(_SIZE_BYTES))
        return pickle.loads(await child.stdout.readexactly(size))
    except asyncio.IncompleteReadError:
        raise ChildLostError from None


class Parent:
    """The child's end of the pipes."""

    def __init__(self) -> None:
        self._output = open(os.dup(1), "wb")  # noqa: SIM115
        os.dup2(2, 1)  # whatever a library prints must not get among the messages

    def receive(self) -> Any:
        """Return the parent's next message. Raises `EOFError` once the parent is gone."""
        return pickle.load(sys.stdin.buffer)

    def send(self, message: object) -> None:
        data = pickle.dumps(message)
        self._output.write(len(data).to_bytes(_SIZE_BYTES) + data)
        self._output.flush()
