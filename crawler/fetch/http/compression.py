"""Undoing a Content-Encoding piece by piece, and knowing whether the stream reached its end.

aiohttp decodes too, but takes half a gzip, Brotli or Zstandard stream for a whole one.
"""

import sys
import zlib
from collections.abc import Iterator

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DECODING_ERRORS = (zlib.error, brotli.error, zstd.ZstdError)
GZIP_SIGNATURE = b"\x1f\x8b"

_PIECE_BYTES = 2**20  # so that a small stream that unpacks to gigabytes can be stopped


class Decoder:
    """Decodes one body. This base class is the identity encoding."""

    is_whole = True  # what was fed so far ends where a stream ends

    def feed(self, data: bytes) -> Iterator[bytes]:
        """Yield what these bytes decode to, or raise one of `DECODING_ERRORS`."""
        yield data


class _Zlib(Decoder):
    """gzip, in one member or several, and deflate with or without its zlib header."""

    def __init__(self, *, gzip: bool) -> None:
        self._gzip = gzip
        self._stream: zlib._Decompress | None = None

    def feed(self, data: bytes) -> Iterator[bytes]:
        while data:
            if self._stream is None or (self._stream.eof and self._gzip and data[0] == GZIP_SIGNATURE[0]):
                self._stream = zlib.decompressobj(31 if self._gzip else 15 if data[0] & 0xF == 8 else -15)
            elif self._stream.eof:  # browsers ignore what follows the end
                return
            while piece := self._stream.decompress(data, _PIECE_BYTES):
                yield piece
                if self._stream.eof:
                    break
                data = self._stream.unconsumed_tail
            self.is_whole, data = self._stream.eof, self._stream.unused_data


class _Brotli(Decoder):
    def __init__(self) -> None:
        self._stream = brotli.Decompressor()

    def feed(self, data: bytes) -> Iterator[bytes]:
        while not self._stream.is_finished() and (
            piece := self._stream.process(data, output_buffer_limit=_PIECE_BYTES)
        ):
            yield piece
            data = b""
        self.is_whole = self._stream.is_finished()


class _Zstandard(Decoder):
    def __init__(self) -> None:
        self._stream = zstd.ZstdDecompressor()

    def feed(self, data: bytes) -> Iterator[bytes]:
        while data or not (self._stream.needs_input or self._stream.eof):
            if self._stream.eof:  # another frame follows
                self._stream = zstd.ZstdDecompressor()
            yield self._stream.decompress(data, _PIECE_BYTES)
            self.is_whole, data = self._stream.eof, self._stream.unused_data


def decoder_for(content_encoding: str) -> Decoder:
    """Return a new decoder. An unknown name, such as a charset put there by mistake, means no encoding."""
    match content_encoding.strip().lower():
        case "gzip" | "x-gzip":
            return _Zlib(gzip=True)
        case "deflate":
            return _Zlib(gzip=False)
        case "br":
            return _Brotli()
        case "zstd":
            return _Zstandard()
    return Decoder()
