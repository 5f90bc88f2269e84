"""Reading a reply's body within limits, and no further than it is of use."""

import re
import zlib
from collections.abc import AsyncGenerator
from contextlib import aclosing

import aiohttp

from crawler.extract.documents import may_be_packed
from crawler.fetch.http.compression import DECODING_ERRORS, GZIP_SIGNATURE, decoder_for
from crawler.services.failures import CUT_SHORT
from policies.errors import Fault, PageError

MAX_PAGE_BYTES = 32 * 2**20
MAX_SITEMAP_BYTES = 50 * 2**20  # as its protocol allows
MAX_PDF_BYTES = 64 * 2**20  # and for office documents

_HEAD_BYTES = 1024  # enough to tell what a body is
_BINARY_SIGNATURE = re.compile(
    rb"PK\x03\x04|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|\x7fELF|MZ.\0|\xd0\xcf\x11\xe0"
    rb"|\x89PNG|\xff\xd8\xff|GIF8[79]a|\0...ftyp|\x1a\x45\xdf\xa3"
    rb"|RIFF....(?:WEBP|WAVE|AVI )|OggS\0|ID3[\2-\4]",
    re.S,
)
_MEDIA_TYPE = re.compile(r"(?:video|audio|image|font|model)/|text/event-stream|multipart/x-mixed", re.I)
_SITEMAP_START = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex)\b")
_HTML_START = re.compile(rb"\s*<(?:!doctype html|html|head|body)", re.I)


async def read_body(response: aiohttp.ClientResponse) -> bytes:
    """Return the whole decoded body. Raises `PageError` as soon as it proves unfit."""
    async with aclosing(_decoded(response)) as pieces:
        head = b"".join(await _take(pieces, _HEAD_BYTES))
        content_type = response.headers.get("Content-Type", "")
        is_document = may_be_packed(head, content_type)
        is_media = _MEDIA_TYPE.match(content_type) and not _HTML_START.match(head)
        if not is_document and (is_media or _is_binary(head)):
            raise PageError(Fault.UNFIT, f"unsupported content, sent as {response.content_type[:60]!a}")
        is_sitemap = _SITEMAP_START.search(head, 0, _HEAD_BYTES)
        limit = MAX_PDF_BYTES if is_document else MAX_SITEMAP_BYTES if is_sitemap else MAX_PAGE_BYTES
        too_large = (response.content_length or 0) > limit
        rest = [] if too_large else await _take(pieces, limit + 1 - len(head))
    if too_large or len(head) + sum(map(len, rest)) > limit:
        raise PageError(Fault.UNFIT, f"larger than the limit of {limit // 2**20} MB")
    body = b"".join((head, *rest)) if rest else head
    if body.startswith(GZIP_SIGNATURE):
        _check_gzip_file(body)
    return body


async def read_start(response: aiohttp.ClientResponse, max_bytes: int) -> bytes:
    """Return the decoded body, up to so many bytes."""
    async with aclosing(_decoded(response)) as pieces:
        return b"".join(await _take(pieces, max_bytes))[:max_bytes]


async def _decoded(response: aiohttp.ClientResponse) -> AsyncGenerator[bytes]:
    decoder = decoder_for(response.headers.get("Content-Encoding", ""))
    try:
        while data := await response.content.readany():
            for piece in decoder.feed(data):
                yield piece
    except DECODING_ERRORS:
        raise PageError(Fault.UNFIT, "the body cannot be decoded as its Content-Encoding says") from None
    if not decoder.is_whole:
        raise PageError(Fault.BUSY, CUT_SHORT)


async def _take(pieces: AsyncGenerator[bytes], wanted_bytes: int) -> list[bytes]:
    taken = []
    while wanted_bytes > 0 and (piece := await anext(pieces, None)) is not None:
        taken.append(piece)
        wanted_bytes -= len(piece)
    return taken


def _check_gzip_file(body: bytes) -> None:
    """Raise if a file such as sitemap.xml.gz ends early, as far as anyone would read it."""
    decoder, unpacked_bytes = decoder_for("gzip"), 0
    try:
        for piece in decoder.feed(body):
            if (unpacked_bytes := unpacked_bytes + len(piece)) > MAX_SITEMAP_BYTES:
                return
    except DECODING_ERRORS:
        raise PageError(Fault.UNFIT, "damaged gzip data") from None
    if not decoder.is_whole:
        raise PageError(Fault.BUSY, CUT_SHORT)


def _is_binary(head: bytes) -> bool:
    if head.startswith(GZIP_SIGNATURE):  # a sitemap may be packed so, but so is a source archive
        try:
            head = zlib.decompressobj(wbits=31).decompress(head, _HEAD_BYTES)
        except zlib.error:
            return True
    return bool(_BINARY_SIGNATURE.match(head)) or head.startswith((b"ustar\0", b"ustar  \0"), 257)
