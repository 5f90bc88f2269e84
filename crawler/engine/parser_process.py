"""A child process that makes calls for its parent: on another core, and where a crash ends only itself."""

import asyncio
import os
import pickle
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from policies.errors import ForageError

T = TypeVar("T")

_LENGTH = struct.Struct("<Q")


class ParserLostError(Exception):
    """The child died before it answered."""


class ParserProcess:
    """Unlike `multiprocessing`, it never runs the caller's script again, and it ends when its parent does."""

    def __init__(self) -> None:
        self.calls = 0  # under way or waiting
        self._process: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()

    async def call(self, function: Callable[[], T]) -> T:
        """The function's result, or the `ForageError` that it raised. A child that is gone is replaced."""
        self.calls += 1
        try:
            async with self._turn:
                result: T | ForageError = pickle.loads(await self._exchange(pickle.dumps(function)))
        finally:
            self.calls -= 1
        if isinstance(result, ForageError):
            raise result
        return result

    async def aclose(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    async def _exchange(self, request: bytes) -> bytes:
        process = self._process = self._process or await _start()
        assert process.stdin and process.stdout
        try:
            process.stdin.write(request)
            (length,) = _LENGTH.unpack(await process.stdout.readexactly(_LENGTH.size))
            return await process.stdout.readexactly(length)
        except asyncio.IncompleteReadError:
            await self.aclose()
            raise ParserLostError from None
        except asyncio.CancelledError:  # its reply would be taken for the next call's
            await self.aclose()
            raise


async def _start() -> asyncio.subprocess.Process:
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        limit=2**22,
        start_new_session=True,  # out of the way of Ctrl-C
    )


def _serve() -> None:
    """Answer calls until the parent closes the pipe, which ends this with an `EOFError`."""
    while True:
        try:
            result = pickle.load(sys.stdin.buffer)()
        except ForageError as error:
            result = error
        reply = pickle.dumps(result)
        sys.stdout.buffer.write(_LENGTH.pack(len(reply)) + reply)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
