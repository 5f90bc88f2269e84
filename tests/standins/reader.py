"""A stand-in for Jina Reader that keeps its wire contract and really reads sites, on loopback only.

    reader = Reader(key="k", failures=[429, 503])
    url = served(application(reader))               # or: python -m tests.standins.reader --port 8900

Unlike Reader it runs no scripts, has no cache, and only estimates tokens.
"""

import argparse
import asyncio
import re
from dataclasses import dataclass, field
from http.client import responses
from typing import NamedTuple

import aiohttp
from aiohttp import web
from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode
from yarl import URL

from tests.standins.turndown import absolute, article

FAILURES = {
    401: (40102, "AuthenticationFailedError", "Invalid API key"),
    402: (40203, "InsufficientBalanceError", "Account balance not enough to run this query"),
    403: (40305, "AbuseAlleviationError", "Anonymous access to this domain is blocked until tomorrow"),
    429: (42903, "RateLimitTriggeredError", "Per key rate limit exceeded"),
    451: (45102, "SecurityCompromiseError", "Suspicious action: Request to localhost or non-public IP"),
    500: (50001, "InternalServerError", "Internal server error"),
    503: (50301, "ServiceUnavailableError", "Service unavailable"),
}
_SESSION = web.AppKey("session", aiohttp.ClientSession)
_LOOPBACK = re.compile(r"localhost|127\.\d+\.\d+\.\d+")
_TOKEN = re.compile(r"[A-Za-z]{1,10}|\d{1,3}|[^\w\s]{1,3}|[^\W_]")
_JSON_LD_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]+)"')


class Call(NamedTuple):
    url: str
    headers: dict


@dataclass
class Reader:
    """How the stand-in behaves, which a test may change as it runs, and what it has seen.

    A failure is a status in FAILURES, "stall", "hang up" or "not json"; None lets a request through.
    """

    key: str | None = None  # the only key accepted; None accepts any caller
    balance: int | None = None  # tokens, after which every answer is a 402
    failures: list = field(default_factory=list)  # one for each of the next requests
    outage: int | str | None = None  # the failure of every request after those
    retry_after_seconds: float = 0.05
    links_shape: str = "pairs"  # as hosted; "numbered" is the open-source Reader's
    calls: list = field(default_factory=list)
    tokens: int = 0


class RefusalError(Exception):
    """One of Reader's errors: its five-digit status, name and message, and any further fields."""

    def __init__(self, status, name, message, **fields):
        self.json = {"data": None, "code": status // 100, "status": status, "name": name, "message": message}
        self.json |= {"readableMessage": f"{name}: {message}", **fields}


def application(reader=None):
    """The service. `GET /usage`, our own addition, tells another process what was spent."""
    reader = reader or Reader()

    async def read(request):
        try:
            return await _answer(reader, request)
        except RefusalError as refusal:
            wait = {"Retry-After": str(reader.retry_after_seconds)} if refusal.json["code"] == 429 else {}
            return web.json_response(refusal.json, status=refusal.json["code"], headers=wait)

    async def usage(request):
        return web.json_response({"requests": len(reader.calls), "tokens": reader.tokens})

    async def session(app):
        async with aiohttp.ClientSession(headers={"User-Agent": "Reader stand-in"}) as app[_SESSION]:
            yield

    app = web.Application()
    app.add_routes([web.post("/", read), web.get("/usage", usage)])
    app.cleanup_ctx.append(session)
    return app


async def _answer(reader, request):
    url, options = (await request.json()).get("url", ""), request.headers
    reader.calls.append(Call(url, dict(options)))
    failure = reader.failures.pop(0) if reader.failures else reader.outage
    if failure == "stall":
        await asyncio.Event().wait()
    if failure == "hang up":
        request.transport.close()
    if failure in ("hang up", "not json"):
        return web.Response(text="<h1>Please wait</h1>", content_type="text/html")
    _admit(reader, options, failure)
    data = await _read(request.app[_SESSION], url, options, reader.links_shape)
    usage = {"tokens": _bill(data, options)}
    reader.tokens += usage["tokens"]
    if options.get("Accept") != "application/json":
        return web.Response(text=f"Title: {data['title']}\n\nMarkdown Content:\n{data.get('content')}")
    envelope = {"code": 200, "status": 20000, "data": data | {"usage": usage}, "meta": {"usage": usage}}
    return web.json_response(envelope)


def _admit(reader, options, failure):
    if failure:
        raise RefusalError(*FAILURES[failure])
    if reader.key and "Authorization" not in options:
        raise RefusalError(40103, "AuthenticationRequiredError", "Authentication is required")
    if reader.key and options["Authorization"] != f"Bearer {reader.key}":
        raise RefusalError(*FAILURES[401])
    if reader.balance is not None and reader.tokens >= reader.balance:
        raise RefusalError(*FAILURES[402])


def _bill(data, options):
    """Only `content` is trimmed, but HTML is billed too."""
    ends = [token.end() for token in _TOKEN.finditer(data.get("content", ""))]
    limit = int(options.get("X-Max-Tokens", len(ends)))
    if limit < len(ends):
        data["content"] = data["content"][: ends[limit - 1]]
    tokens = min(limit, len(ends)) + len(_TOKEN.findall(data.get("html", "")))
    if tokens > (budget := int(options.get("X-Token-Budget", tokens))):
        message = f"Token budget ({budget}) exceeded, intended charge amount {tokens}"
        raise RefusalError(40904, "BudgetExceededError", message)
    return tokens


async def _read(session, url, options, links_shape):
    try:
        async with asyncio.timeout(float(options.get("X-Timeout", 30))):
            final_url, response, body = await _follow(session, url)
    except TimeoutError:
        raise _failed(f"Failed to goto {url}: TimeoutError: Navigation timeout exceeded") from None
    except aiohttp.ClientError:
        raise _failed(f"Failed to goto {url}: Error: net::ERR_EMPTY_RESPONSE at {url}") from None
    url = final_url if options.get("X-Base") == "final" else url
    data = {"title": "", "description": "", "url": url}
    kind = response.content_type
    text = html_to_unicode(response.headers.get("Content-Type"), body)[1]
    if body.startswith(b"%PDF-"):
        data |= _read_pdf(body)
    elif "html" in kind:
        data |= _read_html(text, url, options, links_shape)
    elif kind.startswith("text/") or kind.endswith(("json", "xml")):
        data["content"] = text.strip()
    else:
        raise _failed(f"Failed to interpret {url}: unexpected content type {kind}")
    if "Last-Modified" in response.headers:
        data.setdefault("publishedTime", response.headers["Last-Modified"])
    warnings = []
    if response.status >= 400:
        warnings.append(f"Target URL returned error {response.status}: {responses.get(response.status)}")
    if len(data.get("content", "")) < 800 and re.search("captcha|cf-turnstile", text, re.I):
        warnings.append("This page maybe requiring CAPTCHA, please make sure you are authorized.")
    return data | {"warning": "\n".join(warnings)}


async def _follow(session, url):
    for _ in range(20):
        if not (url or "").startswith(("http://", "https://")) or not absolute(url, url):
            raise RefusalError(40001, "ParamValidationError", "TypeError: Invalid URL", path="url")
        target = URL(absolute(url, url), encoded=True)
        if not _LOOPBACK.fullmatch(target.host):
            message = f"Domain '{target.host}' could not be resolved"
            raise RefusalError(40001, "ParamValidationError", message, path="url")
        async with session.get(target, allow_redirects=False) as response:
            if response.status not in (301, 302, 303, 307, 308) or "Location" not in response.headers:
                return url, response, await response.read()
            url = absolute(response.headers["Location"], url)
    raise _failed(f"Failed to goto {url}: Error: net::ERR_TOO_MANY_REDIRECTS at {url}")


def _failed(message):
    return RefusalError(42206, "AssertionFailureError", message)


def _read_html(html, url, options, links_shape):
    tree = LexborHTMLParser(html)
    base = absolute(node.attrs["href"], url) or url if (node := tree.css_first("base[href]")) else url
    title = tree.css_first("title")
    data = {"title": " ".join(title.text().split()) if title else ""}
    data |= {"metadata": _metadata(tree), "external": _external(tree, base)}
    data["description"] = data["metadata"].get("description", "")
    stated = _JSON_LD_DATE.search(html)
    if published := stated[1] if stated else data["metadata"].get("article:published_time"):
        data["publishedTime"] = published
    if summary := options.get("X-With-Links-Summary"):
        data["links"] = _links(tree, base, links_shape if summary == "all" else "by text")
    if options.get("X-Respond-With") == "html":
        return data | {"html": html}
    return data | {"content": article(tree, base)}


def _metadata(tree):
    found = {"lang": [language]} if (language := tree.root.attrs.get("lang")) else {}
    for node in tree.css("head meta[content]"):
        if name := node.attrs.get("name") or node.attrs.get("property"):
            found.setdefault(name, []).append(node.attrs["content"] or "")
    return {name: ",".join(values) for name, values in found.items()}


def _external(tree, base):
    found = {}
    for node in tree.css("head link[rel][href]"):
        attributes = dict(node.attributes)
        rel, href = attributes.pop("rel"), absolute(attributes.pop("href"), base)
        if rel and href and rel != "stylesheet":
            found.setdefault(rel, {})[href] = attributes
    return found


def _links(tree, base, shape):
    pairs = [
        (" ".join(node.text().split()), url)
        for node in tree.css("a[href]")
        if (url := absolute(node.attrs["href"], base))
    ]
    if shape == "numbered":
        return {str(number): ",".join(pair) for number, pair in enumerate(pairs)}
    return pairs if shape == "pairs" else dict(pairs)


def _read_pdf(body):
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError:
        raise _failed("Failed to interpret the PDF") from None
    metadata = document.get_metadata_dict(skip_empty=True)
    content = "\n\n".join(page.get_textpage().get_text_bounded() for page in document)
    data = {"title": metadata.get("Title", ""), "content": content, "numPages": len(document)}
    document.close()
    return data | {"metadata": metadata}


def main():
    parser = argparse.ArgumentParser(description="A stand-in for Jina Reader, for sites on loopback.")
    parser.add_argument("--port", type=int, default=8900)
    parser.add_argument("--key", help="refuse every other key")
    parser.add_argument("--balance", type=int, help="answer 402 once this many tokens are spent")
    parser.add_argument("--fail", choices=[*map(str, FAILURES), "stall"], help="fail every request so")
    args = parser.parse_args()
    outage = int(args.fail) if args.fail and args.fail.isdigit() else args.fail
    reader = Reader(key=args.key, balance=args.balance, outage=outage)
    web.run_app(application(reader), host="127.0.0.1", port=args.port, access_log=None)


if __name__ == "__main__":
    main()
