"""Made-up documents of any size, served on many loopback ports. `/KIND/SIZE/NUMBER` names one."""

import asyncio
import json
import multiprocessing
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from multiprocessing.connection import Connection

from aiohttp import web

from tests.crawler.extract.offices import docx, xlsx
from tests.crawler.extract.pdfs import pdf

QUESTION = "How long does a kiln take to fire glazed stoneware?"
GAP = "Which clay makes the strongest handles?"
CJK_QUESTION = "陶器の窯焚きには何時間かかりますか"
HOSTS = 500
PASSAGES_A_PAGE = 25

_SYLLABLES = [a + b for a, b in product("bdfgklmnprstvz", "aeiou")]
_WORDS = ["".join(random.Random(seed).choices(_SYLLABLES, k=3)) for seed in range(20_000)]
_WORDS += ["the", "of", "and", "is", "to", "in", "that", "with"] * 1500
_KANJI = [chr(code) for code in range(0x5000, 0x5800)] + list("のはをにがでとした") * 150


def words(seed: object, count: int) -> str:
    return " ".join(random.Random(str(seed)).choices(_WORDS, k=count))


def answer(seed: object) -> str:
    return f"A kiln will take twelve long hours to fire glazed stoneware, {words(seed, 40)}."


def paragraphs(size: int, number: int = 0) -> list[str]:
    """About 300 characters each. One in fifty answers the question."""
    return [answer((number, at)) if at % 50 == 5 else words((number, at), 55) + "." for at in range(size)]


def html(title: str, body: str) -> str:
    return f"<!doctype html><meta charset=utf-8><title>{title}</title><main><h1>{title}</h1>{body}</main>"


def _prose(size: int, number: int) -> str:
    return html(words(number, 3), "".join(f"<p>{text}</p>" for text in paragraphs(size, number)))


def _cjk(size: int, number: int) -> str:
    rng = random.Random(number)
    texts = ["。".join("".join(rng.choices(_KANJI, k=30)) for _ in range(4)) for _ in range(size)]
    texts[5::50] = ["陶器の窯焚きには十二時間かかります。" + text for text in texts[5::50]]
    return html("工房の記録", "".join(f"<p>{text}。</p>" for text in texts))


def _pdf(size: int, number: int) -> bytes:
    pages = [[words((page, line), 12) for line in range(30)] for page in range(size)]
    return pdf(
        *([*lines, answer(page)[:70]] if page % 20 == 5 else lines for page, lines in enumerate(pages))
    )


def _table(size: int, number: int) -> str:
    rows = (f"<tr><td>{at}<td>{words(at, 3)}<td>{words(-at, 6)}" for at in range(size))
    return html("Firings", f"<p>{answer(0)}</p><table><tr><th>No.<th>Kiln<th>Notes{''.join(rows)}</table>")


def _docx(size: int, number: int) -> bytes:
    return docx("</w:p><w:p>".join(f"<w:r><w:t>{text}</w:t></w:r>" for text in paragraphs(size)))


def _rows(size: int) -> list[tuple[object, ...]]:
    return [
        ("No.", "Kiln", "Notes"),
        (0, "Big", answer(0)),
        *((at, words(at, 3), words(-at, 6)) for at in range(size)),
    ]


def _thread(size: int, number: int) -> str:
    byline = '<a href=/prose/1/{0}>Potter {0}</a> <time datetime="2021-03-{1:02}">{1} March 2021</time>'
    posts = (
        f"<div class=post>{byline.format(at % 40, 1 + at % 28)}<p>{text}</p></div>"
        for at, text in enumerate(paragraphs(size))
    )
    return html("Firing times", "".join(posts))


def _edited(size: int, number: int) -> str:
    """One word of the answer is new at each request."""
    return _prose(size, number).replace("twelve", f"twelve {words(time.time(), 1)}")


def _links(size: int, number: int) -> str:
    items = (f"<li><a href=/prose/8/{at}>{words(at, 3)}</a> {words(-at, 8)}" for at in range(size))
    return html("Index", f"<p>{answer(0)}</p><ul>{''.join(items)}</ul>")


def _hub(size: int, number: int) -> str:
    """A short page in a tree that never ends, so that the queue grows with the crawl."""
    links = (f"<li><a href=/hub/{size}/{number * size + at}>{words(at, 3)}</a>" for at in range(1, size + 1))
    return _prose(8, number) + f"<ul>{''.join(links)}</ul>"


def _rich(size: int, number: int) -> str:
    sections = (
        f"<h2>{words((number, at), 2)}</h2><p>{answer((number, at))}</p>"
        f"<h2>{words((at, number), 2)}</h2><p>{words((at, number, 0), 70)}.</p>"
        for at in range(size)
    )
    return html(words(number, 3), "".join(sections))


def _repeat(size: int, number: int) -> str:
    before, after = (f"<h2>Lot</h2><p>{words((number, at), 200)}.</p>" for at in range(2))
    return html(f"Lot {number}", f"{before}<h2>Firing</h2><p>{answer(0)}</p>{after}")


def _sphinx_index(size: int) -> str:
    terms: dict[str, list[int]] = {}
    for page in range(size):
        for word in set(f"{words(page, 300)} {'' if page % 50 else answer(page)}".lower().split()):
            terms.setdefault(word, []).append(page)
    names, titles = [f"page{at}" for at in range(size)], [words(at, 3) for at in range(size)]
    return f"Search.setIndex({json.dumps({'docnames': names, 'titles': titles, 'terms': terms})})"


def _mkdocs_index(size: int) -> str:
    docs = [
        {"location": f"page{at // 10}/#{at}", "title": words(at, 3), "text": f"<p>{text}</p>"}
        for at, text in enumerate(paragraphs(10 * size))
    ]
    return json.dumps({"docs": docs})


def _json_index(size: int) -> str:
    return json.dumps(
        [{"url": f"/{at}/", "title": words(at, 3), "content": words(-at, 500)} for at in range(size)]
    )


def _feed(size: int) -> str:
    items = (
        f"<item><link>/prose/8/{at}</link><title>{words(at, 5)}</title><description>{text}</description>"
        f"<pubDate>{1 + at % 28} Mar 2021 10:{at % 60:02}:00 GMT</pubDate></item>"
        for at, text in enumerate(paragraphs(size))
    )
    return f"<rss><channel>{''.join(items)}</channel></rss>"


INDEXES = {"sphinx": _sphinx_index, "mkdocs": _mkdocs_index, "json": _json_index, "feed": _feed}
KINDS: dict[str, Callable[[int, int], str | bytes]] = {
    "prose": _prose,
    "cjk": _cjk,
    "pdf": _pdf,
    "docx": _docx,
    "xlsx": lambda size, number: xlsx(_rows(size)),
    "table": _table,
    "thread": _thread,
    "edited": _edited,
    "links": _links,
    "hub": _hub,
    "rich": _rich,
    "repeat": _repeat,
    "line": lambda size, number: html("Log", f"<p>{' '.join(paragraphs(size)).replace('.', '')}</p>"),
    "mapped": lambda size, number: f"<link rel=sitemap href=/sitemap-{size}.xml>" + _prose(8, number),
}


async def _document(request: web.Request) -> web.Response:
    kind, size, number = (request.match_info[name] for name in ("kind", "size", "number"))
    body = KINDS[kind](int(size), int(number))
    if isinstance(body, bytes):
        return web.Response(body=body, content_type="application/octet-stream")
    return web.Response(text=body, content_type="text/html")


async def _sitemap(request: web.Request) -> web.Response:
    entries = (
        f"<url><loc>http://{request.host}/prose/8/{at}</loc><lastmod>2021-03-{1 + at % 28:02}</lastmod></url>"
        for at in range(int(request.match_info["size"]))
    )
    return web.Response(text=f"<urlset>{''.join(entries)}</urlset>", content_type="application/xml")


async def _listen(pipe: Connection) -> None:
    app = web.Application()
    app.add_routes([web.get("/sitemap-{size}.xml", _sitemap), web.get("/{kind}/{size}/{number}", _document)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    for _ in range(HOSTS):
        await web.TCPSite(runner, "127.0.0.1", 0).start()
    pipe.send([f"http://127.0.0.1:{port}" for _, port in runner.addresses])
    await asyncio.Event().wait()


def _run(pipe: Connection) -> None:
    asyncio.run(_listen(pipe))


@contextmanager
def serve() -> Iterator[list[str]]:
    """Yield the origins. They are served by another process, whose CPU time is nobody's."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_run, args=[theirs], daemon=True)
    process.start()
    theirs.close()
    try:
        yield ours.recv()
    finally:
        process.terminate()
        process.join()
