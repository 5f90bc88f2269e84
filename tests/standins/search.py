"""Stand-ins for Jina Search, SearXNG, Tavily and MediaWiki, written from their published contracts.

One application serves them all, so its base URL is the `--search-url` of any of them.
"""

import html
import re
from typing import NamedTuple

from aiohttp import web

JINA_TOKENS = 10_000
IGNORED_WORDS = {"how", "what", "why", "do", "does", "is", "the"}  # by web engines; a wiki wants every word


class Document(NamedTuple):
    """Something to find. MediaWiki names it by its title alone, and serves it at /wiki/TITLE."""

    url: str
    title: str
    text: str = ""
    date: str | None = None


class Asked(NamedTuple):
    engine: str
    query: str
    fields: dict
    headers: dict


def application(documents, *, key=None, log=None, searxng_json=True, unresponsive=()):
    """Engines that find the documents holding every word of a query, in the order given.

    Jina and Tavily take only `key`, or any if it is None. Each search is appended to `log` as an `Asked`.
    """
    engines = _Engines([Document(*document) for document in documents], [] if log is None else log)
    engines.key, engines.searxng_json, engines.unresponsive = key, searxng_json, unresponsive
    app = web.Application()
    app.router.add_post("/", engines.jina)
    app.router.add_post("/search", engines.tavily)
    app.router.add_get("/search", engines.searxng)
    app.router.add_get("/w/api.php", engines.mediawiki)
    app.router.add_get("/wiki/{title:.+}", engines.article)
    return app


class _Engines:
    def __init__(self, documents, log):
        self.documents = documents
        self.log = log

    def find(self, engine, query, fields, request, in_text=True):
        self.log.append(Asked(engine, query, dict(fields), dict(request.headers)))
        words = set(re.findall(r"\w+", query.casefold())) - (
            set() if engine == "wikipedia" else IGNORED_WORDS
        )
        return [
            d for d in self.documents if all(w in f"{d.title} {d.text * in_text}".casefold() for w in words)
        ]

    async def jina(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not token:
            return _jina_error(40103, "AuthenticationRequiredError", "Authentication is required")
        if self.key not in (None, token):
            return _jina_error(40102, "AuthenticationFailedError", "Invalid API key")
        fields = await request.json()
        if not fields.get("q"):
            return _jina_error(40001, "ParamValidationError", "q is required")
        found = self.find("jina", fields["q"], fields, request)[: fields.get("num", 10)]
        if not found:
            return _jina_error(
                42206, "AssertionFailureError", f"No search results available for {fields['q']}"
            )
        reads_pages = request.headers.get("X-Respond-With") != "no-content"
        data = [
            {"title": d.title, "url": d.url, "description": d.text[:160], "content": d.text * reads_pages}
            | {"usage": {"tokens": JINA_TOKENS // len(found)}}
            | ({"date": d.date} if d.date else {})
            for d in found
        ]
        meta = {"usage": {"tokens": JINA_TOKENS}}
        return web.json_response({"code": 200, "status": 20000, "data": data, "meta": meta})

    async def tavily(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        keyless = request.headers.get("X-Tavily-Access-Mode") == "keyless"
        if keyless == bool(token) or (token and self.key not in (None, token)):
            return web.json_response(
                {"detail": {"error": "Unauthorized: missing or invalid API key."}}, status=401
            )
        fields = await request.json()
        if not 0 < len(fields.get("query", "")) <= 400 or not 0 <= fields.get("max_results", 5) <= 20:
            return web.json_response({"detail": {"error": "Invalid request"}}, status=400)
        found = self.find("tavily", fields["query"], fields, request)[: fields.get("max_results", 5)]
        results = [
            {"title": d.title, "url": d.url, "content": d.text[:160], "score": 1 / rank}
            | ({"published_date": d.date} if d.date else {})
            for rank, d in enumerate(found, 1)
        ]
        return web.json_response({"query": fields["query"], "results": results, "response_time": 0.1})

    async def searxng(self, request):
        fields = request.query
        if fields.get("format") != "json":
            return web.Response(text="<h1>SearXNG</h1>", content_type="text/html")
        if not self.searxng_json:
            return web.Response(status=403, text="Forbidden")
        if not fields.get("q") or fields.get("time_range", "day") not in ("day", "month", "year"):
            return web.json_response({"error": "Invalid parameter"}, status=400)
        results = [
            {"url": d.url, "title": d.title, "content": d.text[:160], "publishedDate": d.date}
            | {"score": 1 / rank, "engines": ["stand-in"]}
            for rank, d in enumerate(self.find("searxng", fields["q"], fields, request), 1)
        ]
        return web.json_response({"results": results, "unresponsive_engines": list(self.unresponsive)})

    async def mediawiki(self, request):
        fields = request.query
        query = fields.get("srsearch", "")
        if [fields.get(name) for name in ("action", "list", "format")] != ["query", "search", "json"]:
            return web.Response(text="<h1>MediaWiki API help</h1>", content_type="text/html")
        if not 0 < len(query) <= 300:
            return web.json_response({"error": {"code": "request_too_long", "info": "Bad search length"}})
        in_text = fields.get("srwhat") == "text"  # a stock wiki otherwise searches titles alone
        found = self.find("wikipedia", query, fields, request, in_text)[: int(fields.get("srlimit", 10))]
        hits = [
            {"title": d.title, "pageid": number, "timestamp": d.date or "2020-01-01T00:00:00Z"}
            | {"snippet": f'<span class="searchmatch">{html.escape(d.text[:160])}</span>'}
            for number, d in enumerate(found, 1)
        ]
        site = {"general": {"articlepath": "/wiki/$1"}} if fields.get("meta") == "siteinfo" else {}
        return web.json_response({"query": {"search": hits, **site}})

    async def article(self, request):
        for d in self.documents:
            if d.title.replace(" ", "_") == request.match_info["title"]:
                title, text = html.escape(d.title), html.escape(d.text)
                page = f"<title>{title}</title><main><h1>{title}</h1><p>{text}</p></main>"
                return web.Response(text=page, content_type="text/html")
        raise web.HTTPNotFound


def _jina_error(status, name, message):
    body = {"data": None, "code": status // 100, "name": name, "status": status, "message": message}
    return web.json_response(body | {"readableMessage": f"{name}: {message}"}, status=status // 100)
