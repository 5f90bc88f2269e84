"""Accepting the sloppy replies that browsers accept and aiohttp's parser refuses.

aiohttp has no public way in, so this serves only origins whose reply has just failed to parse.
"""

import asyncio
import re
from functools import partial
from typing import Any, cast

from aiohttp.client_proto import ResponseHandler
from aiohttp.http_exceptions import BadHttpMessage

from crawler.fetch.http.connections import ConnectionLimit, LimitedConnector
from crawler.fetch.http.network import MAX_HEAD_BYTES

_HEAD_END = re.compile(rb"\n\r?\n")
_STATUS = re.compile(rb"\s*(HTTP/1\.[01])[ \t]+(\d{3})\b", re.I)
_FOLD = re.compile(rb"\r?\n[ \t]+")
_FIELD = re.compile(rb"\n([\w!#$%&'*+.^`|~-]+)[ \t]*:([^\r\n]*)")


class LenientConnector(LimitedConnector):
    """A connector whose connections mend each reply before it is parsed."""

    def __init__(self, connections: ConnectionLimit, **options: Any) -> None:
        super().__init__(connections, **options)
        self._factory = cast(
            "partial[ResponseHandler]", partial(_MendingHandler, loop=asyncio.get_running_loop())
        )


class _MendingHandler(ResponseHandler):
    _head: bytearray | None = None  # while one is arriving
    _bytes_left: int | None = None  # of a body whose length was declared

    def set_response_params(self, **params: Any) -> None:
        self._head, self._bytes_left = bytearray(), None
        super().set_response_params(**params)

    def data_received(self, data: bytes) -> None:
        while data and self._head is not None:
            data = self._take_head(self._head, data)
        if self._bytes_left is not None:
            if len(data) > self._bytes_left:  # browsers ignore what follows the declared end
                data = data[: self._bytes_left]
                self.force_close()
            self._bytes_left -= len(data)
        super().data_received(data)

    def _take_head(self, head: bytearray, data: bytes) -> bytes:
        """Add to the head, pass it on once it is whole, and return what came after it."""
        searched = max(len(head) - 2, 0)
        head += data if head else data.lstrip(b"\r\n")
        end = _HEAD_END.search(head, searched, MAX_HEAD_BYTES)
        if end is None:
            if len(head) >= MAX_HEAD_BYTES:
                self.set_exception(BadHttpMessage("the headers are too long"))
                self.close()
            return b""
        mended, status, self._bytes_left = mend(bytes(head[: end.start()]))
        self._head = bytearray() if 100 <= status < 200 else None  # the real reply follows an interim one
        super().data_received(mended)
        return bytes(head[end.end() :])


def mend(head: bytes) -> tuple[bytes, int, int | None]:
    """Return a well-formed head, its status, and the length of the body if that is known."""
    start = _STATUS.match(head)
    if start is None:
        return head + b"\r\n\r\n", 0, None  # for the parser to refuse
    lines = [start[1].upper() + b" " + start[2] + b" "]
    lengths: set[int] = set()
    chunked = False
    for name, value in _FIELD.findall(_FOLD.sub(b" ", head.replace(b"\0", b" "))):
        match name.lower():
            case b"content-length":
                lengths.update(int(part) for part in value.split(b",") if _is_length(part.strip()))
            case b"transfer-encoding":
                chunked |= b"chunked" in value.lower()
            case _:
                lines.append(name + b":" + value)
    status = int(start[2])
    if status in (204, 304):
        lengths, chunked = {0}, False
    if chunked:
        lengths = set()
        lines.append(b"Transfer-Encoding: chunked")
    lines.extend(b"Content-Length: %d" % length for length in lengths)  # two that differ are still refused
    return b"\r\n".join([*lines, b"", b""]), status, min(lengths, default=None)


def _is_length(text: bytes) -> bool:
    return text.isdigit() and len(text) < 19
