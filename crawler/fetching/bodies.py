"""Reading a reply's body within limits, and no further than it is of use."""

import re
import zlib

import aiohttp

from policies.errors import Fault, PageError

MAX_PAGE_BYTES = 32 * 2**20
MAX_PDF_BYTES = 64 * 2**20

_HEAD_BYTES = 1024  # a PDF's signature may stand anywhere in these
_GZIP = b"\x1f\x8b"
_BINARY_SIGNATURE = re.compile(
    rb"PK\x03\x04|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|\x7fELF|MZ.\0|\xd0\xcf\x11\xe0"
    rb"|\x89PNG|\xff\xd8\xff|GIF8[79]a|\0...ftyp|\x1a\x45\xdf\xa3"
    rb"|RIFF....(?:WEBP|WAVE|AVI )|OggS\0|ID3[\2-\4]",
    re.S,
)
_MEDIA_TYPE = re.compile(r"(?:video|audio|image|font|model)/|text/event-stream|multipart/x-mixed", re.I)
_HTML_START = re.compile(rb"\s*<(?:!doctype html|html|head|body)", re.I)


async def read_body(response: aiohttp.ClientResponse) -> bytes:
    """The decoded body of a page, index or sitemap. Raises `PageError` as soon as it proves unfit."""
    head = await read_start(response, _HEAD_BYTES)
    is_pdf = b"%PDF-" in head[:_HEAD_BYTES]
    content_type = response.headers.get("Content-Type", "")
    if _is_binary(head) or (_MEDIA_TYPE.match(content_type) and not is_pdf and not _HTML_START.match(head)):
        raise PageError(Fault.UNFIT, f"unsupported content, sent as {response.content_type[:60]!a}")
    limit = MAX_PDF_BYTES if is_pdf else MAX_PAGE_BYTES
    if (response.content_length or 0) <= limit:
        rest = await _read_chunks(response, limit + 1 - len(head))
        if len(head) + sum(map(len, rest)) <= limit:
            return b"".join((head, *rest)) if rest else head
    raise PageError(Fault.UNFIT, f"larger than the limit of {limit // 2**20} MB")


async def read_start(response: aiohttp.ClientResponse, at_least_bytes: int) -> bytes:
    """So much of the decoded body, and whatever else came in the same piece."""
    return b"".join(await _read_chunks(response, at_least_bytes))


async def _read_chunks(response: aiohttp.ClientResponse, wanted_bytes: int) -> list[bytes]:
    chunks = []
    while wanted_bytes > 0 and (chunk := await response.content.readany()):
        chunks.append(chunk)
        wanted_bytes -= len(chunk)
    return chunks


def _is_binary(head: bytes) -> bool:
    if head.startswith(_GZIP):  # a sitemap may be packed so, but so is a source archive
        try:
            head = zlib.decompressobj(wbits=31).decompress(head, _HEAD_BYTES)
        except zlib.error:
            return True
    return bool(_BINARY_SIGNATURE.match(head)) or head.startswith((b"ustar\0", b"ustar  \0"), 257)
