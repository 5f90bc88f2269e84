"""What real sites do with URLs and bodies, met in a whole crawl."""

import gzip
import json
import resource
import zlib

import pytest
from aiohttp import web

import crawler
from crawler.fetch.http import client
from tests.crawler.engine.sites import (
    FLAGS,
    QUESTION,
    command,
    crawl,
    fact,
    hub,
    page,
    paths_in,
    records,
    redirect,
    reply,
    sources,
)


def test_links_resolve_against_the_final_url_and_the_base(file, site, route):
    site.pages = {
        "/": page("", "/old", "/based", "http://[broken", "/list?a=1&amp;b=2"),
        "/old": redirect("docs/v2/"),
        "/docs/v2/": page(fact("v2"), "intro"),
        "/based": page("Based.", "intro", head='<base href="en/">'),
        **{path: page(fact(path)) for path in ("/docs/v2/intro", "/en/intro", "/list?a=1&b=2")},
    }
    assert sources(crawl(file, site, **route)) == [
        "/docs/v2/",
        "/docs/v2/intro",
        "/en/intro",
        "/list?a=1&b=2",
    ]


def test_spellings_that_differ_are_kept_and_those_that_do_not_are_read_once(db, site):
    distinct = ["/Guide", "/guide", "/team/", "/x?pageId=Ab1", "/x?pageId=ab1"]
    site.pages = {path: page(fact(path)) for path in distinct}
    site.pages["/"] = page("", *distinct, "/guide#top", "/guide?utm_source=a", "/%67uide", "/team/../guide")
    crawl(db, site)
    assert sorted(site.fetched) == sorted(["/", *distinct])


def test_a_host_has_one_name_for_the_queue_and_the_blocklist(file):
    links = ["http://bücher.example/a", "http://xn--bcher-kva.example/a", "http://my_blog.example.org/"]

    async def fetcher(request):
        return crawler.Response(request.url, page(fact(request.url), *links).encode())

    crawl(file, "http://start.example/", fetcher=fetcher, blocklist=["BÜCHER.example"])
    assert [(url, record.state) for url, record in records(file).items()][1:] == [
        ("http://xn--bcher-kva.example/a", "skipped"),
        ("http://my_blog.example.org/", "read"),
    ]


def test_a_seed_may_move_house_but_an_inner_redirect_widens_nothing(file, site, other):
    site.pages = {"/": redirect(other.url + "/")}
    elsewhere = f"http://localhost:{site.port}/elsewhere"
    other.pages = hub(1, "/out", "/hop") | {"/out": redirect(elsewhere), "/hop": redirect("/banned")}
    assert sources(crawl(file, site, same_host=True, blocklist=[other.url + "/banned"])) == ["/p0"]
    assert "--same-host" in records(file)[elsewhere].reason
    assert (site.fetched, "/banned" in other.fetched) == (["/"], False)


def test_redirects_that_never_end_fail_alone(db, site):
    site.pages = hub(1, "/a", "/self", "/r") | {
        "/a": redirect("/b"),
        "/b": redirect("/a"),
        "/self": redirect("/self"),
        "*": lambda request: redirect(request.path + "r")(request),
    }
    assert sources(crawl(db, site)) == ["/p0"]
    assert [it.reason for it in records(db).values() if it.state == "failed"] == [
        "more than 10 redirects"
    ] * 3


def test_a_redirect_that_sets_a_cookie_and_comes_back_is_followed(file, site):
    def gate(request):
        return (reply(body=page(fact("in"))) if "seen" in request.cookies else redirect("/set"))(request)

    site.pages = {"/": gate, "/set": reply(302, Location="/", Set_Cookie="seen=1")}
    assert sources(crawl(file, site)) == ["/"]


def test_changed_options_apply_to_urls_already_queued(db, site):
    site.pages = hub(4, "/deep") | {"/deep": page("", "/deeper"), "/deeper": page(fact("deeper"))}
    crawl(db, site, max_pages=1, exclude=["*/p0"])
    assert sources(crawler.resume(db, max_pages=50, exclude=["*/p[12]"], max_depth=1)) == ["/p0", "/p3"]
    assert sources(crawler.resume(db, max_depth=None)) == ["/deeper", "/p0", "/p3"]
    assert paths_in("skipped", db, site) == {"/p1", "/p2"}


def test_a_repeated_passage_is_exported_once_with_its_other_places(db, site, tmp_path):
    site.pages = hub(3) | {"/p1": page(fact("p0"))}
    for limit in (2, 4):
        crawl(db, site, max_pages=limit)
        with crawler.open_crawl(db) as stored:
            crawler.export(stored, "jsonl", tmp_path / "out.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    places = sorted(
        sorted(url.removeprefix(site.url) for url in [row["url"], *row["also_at"]]) for row in rows
    )
    assert places == [["/p0", "/p1"], ["/p2"]]


@pytest.mark.parametrize(
    "charset, question, text",
    [
        ("shift_jis", "ラッコはどうやって体温を保つ？", "ラッコは密な毛皮に空気をためて体温を保つ。"),
        ("gbk", "海獭如何保暖？", "海獭依靠浓密的毛皮保暖，毛皮里存有空气。"),
        ("windows-1251", "Как каланы сохраняют тепло?", "Каланы сохраняют тепло благодаря густому меху."),
    ],
)
def test_a_charset_named_only_in_the_page_gives_readable_passages(file, site, charset, question, text):
    site.pages = {"/": f'<meta charset="{charset}"><title>{text[:3]}</title><p>{text}</p>'.encode(charset)}
    [passage] = crawler.crawl(question, [site.url], db=file, models="none", delay=0).passages
    assert (passage.text, passage.title) == (text, text[:3])


def test_bodies_are_told_by_their_bytes_and_a_bad_one_fails_alone(file, site):
    good = {
        "/deflate": reply(body=zlib.compress(page(fact("a")).encode()), Content_Encoding="deflate"),
        "/paper.pdf": page(fact("b")),
        "/xhtml": reply(body='<?xml version="1.0"?>' + page(fact("c")), content_type="application/xhtml+xml"),
    }
    bad = {
        "/mislabelled": reply(body=page(fact("d")), Content_Encoding="gzip"),
        "/zip": reply(body=b"PK\x03\x04" + fact("e").encode()),
        "/soft-404": "<title>Page not found</title><p>Sorry. Sea otters keep warm elsewhere.</p>",
        "/bot-check": "<title>Just a moment...</title><p>Checking your browser before accessing otters.</p>",
    }
    site.pages = {"/": page("", *good, *bad), **good, **bad}
    assert sources(crawl(file, site)) == sorted(good)
    assert paths_in("failed", file, site) == set(bad)


def test_a_sites_error_is_never_quoted(file, site, route):
    site.pages = hub(2) | {"/p0": reply(404, page(fact("missing")))}
    assert sources(crawl(file, site, **route)) == ["/p1"]
    assert records(file, site)["/p0"].reason == "HTTP 404 Not Found"


def test_code_and_tables_reach_the_export_in_shape(file, site):
    code = "def sea_otters():\n    keep(warm)"
    table = "<table><tr><th>Sea otters<th>Keep warm<tr><td>pups<br>adults<td>fur</table>"
    site.pages = hub(2) | {
        "/p0": f"<p>Sea <code>otters</code> keep warm so:</p><pre>{code}</pre>",
        "/p1": table,
    }
    text = "\n".join(it.text for it in crawl(file, site, min_score=0).passages)
    assert code in text
    assert "Sea otters keep warm so:" in text
    assert "pupsadults" not in text


def test_a_crawl_that_finds_nothing_says_so(file, site):
    site.pages = {"/": page("Our opening hours are nine to five.")}
    result = crawl(file, site)
    assert result.passages == []
    assert result.status.stop_detail.startswith("Nothing that was read bears on the question.")


def test_a_proxy_from_the_environment_carries_every_request(file, site, other, monkeypatch):
    other.pages = {
        f"{site.url}/robots.txt": reply(404),
        "/robots.txt": reply(404),
        "*": page(fact("proxied")),
    }
    monkeypatch.setenv("HTTP_PROXY", other.url)
    assert len(crawl(file, site).passages) == 1
    assert (len(site.log), len(other.log)) == (0, 2)


def test_a_body_that_trickles_is_cut_off_while_the_rest_goes_on(file, site, hurried, monkeypatch):
    async def trickle(request):
        await (response := web.StreamResponse()).prepare(request)
        while True:
            await response.write(b"x")
            await reply(wait=0.05)(request)

    monkeypatch.setattr(client, "DEADLINE_SECONDS", 0.5)
    site.pages = hub(3) | {"/p0": trickle}
    assert sources(crawl(file, site)) == ["/p1", "/p2"]
    assert "timed out" in records(file, site)["/p0"].reason


def test_each_limit_refuses_its_one_item_under_a_memory_cap(file, site):
    def endless(start):
        async def answer(request):
            await (response := web.StreamResponse()).prepare(request)
            await response.write(start)
            while True:
                await response.write(b"otter " * 2**16)

        return answer

    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    refused = {
        "/endless": endless(b"<html>"),
        "/endless.pdf": endless(b"%PDF-1.7\n"),
        "/bomb": reply(body=gzip.compress(b" " * 2**24) * 64, Content_Encoding="gzip"),
        "/sitemap.xml": f'<!DOCTYPE urlset [<!ENTITY e0 "x">{entities}]><urlset>&e12;</urlset>',
    }
    strained = {
        "/deep": "<div>" * 200_000 + fact("deep"),
        "/links": page("", *(f"/x{n}" for n in range(60_000))),
    }
    site.pages = hub(1, *refused, *strained, "/" + "long" * 600) | refused | strained
    site.pages["/robots.txt"] = reply(body=f"Sitemap: {site.url}/sitemap.xml")
    site.pages["/"] = site.pages["/"].replace('<a href="/sitemap.xml">more</a>', "")
    cap = (600 * 2**20,) * 2
    call = ("crawl", QUESTION, site.url, "--db", file, *FLAGS, "--exclude", "*/x*")
    run = command(*call, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, cap))
    assert run.returncode == 0, run.stderr[-2000:]
    found = records(file, site)
    assert {found[path].state for path in refused} == {"failed"}
    assert ["32 MB" in found[path].reason for path in ("/endless", "/bomb")] == [True, True]
    assert "64 MB" in found["/endless.pdf"].reason
    assert sum(path.startswith("/x") for path in found) <= 50_000
    assert not any(path.startswith("/long") for path in site.fetched)
    assert found["/p0"].state == "read"


ODD = "a\0b\ud800c"


def test_nul_and_half_characters_from_a_site_break_no_database(db, site):
    odd = "a\0b&#0;&#xD800;c"
    hit = {"url": site.url + "/p0", "title": ODD}
    site.pages = {
        "/": f'<title>{odd}</title><link rel="https://api.w.org/" href="/wp-json/"><h1>{odd}</h1>'
        f'<p>{fact("a")} {odd} <a href="/{odd}">{odd}</a></p>' + page("", "/text", "/md", "/utf16", "/hop"),
        "/text": reply(body=f"{fact('b')} a\0b", content_type="text/plain", ETag="x"),
        "/md": reply(body=f"# {odd}\n\n{fact('c')} [{odd}](/p0)", content_type="text/markdown"),
        "/utf16": reply(body=("\ufeff" + page(fact("d") + ODD)).encode("utf-16-le", "surrogatepass")),
        "/hop": redirect("gopher:%00"),
        "/robots.txt": reply(body=b"# \0\xed\xa0\x80"),
        "*": reply(body=json.dumps([hit]), content_type="application/json"),
    }
    assert {"/", "/md", "/text", "/utf16"} <= set(sources(crawl(db, site)))


def test_nul_and_half_characters_from_services_break_no_database(db, site, other):
    async def reader(request):
        if (url := (await request.json())["url"]).endswith("/bad"):
            return web.json_response({"name": "Refusal", "message": ODD}, status=422)
        content = f"# {ODD}\n\n{fact('a')} {ODD} [{ODD}](/bad)"
        return web.json_response(
            {"data": {"url": url, "title": ODD, "content": content, "links": [[ODD, url]]}}
        )

    results = {"results": [{"url": site.url + "/found", "title": ODD, "content": ODD}]}
    other.pages = {"/": reader, "*": reply(body=json.dumps(results), content_type="application/json")}
    assert crawl(db, site, reader_url=other.url, search=["searxng"], search_url=other.url).passages
    assert paths_in("failed", db, site) == {"/bad"}


def test_nul_and_half_characters_from_a_fetcher_break_no_database(db):
    async def fetcher(request):
        if request.url.endswith("/bad"):
            raise crawler.PageError(crawler.Fault.UNFIT, ODD)
        links = [crawler.Link("http://start.example/bad", ODD, ODD)]
        read = crawler.Page(request.url, ODD, f"{fact('a')} {ODD}", links)
        return crawler.Response(request.url, headers={"etag": ODD}, parse=lambda: read)

    assert len(crawl(db, "http://start.example/", fetcher=fetcher).passages) == 1
    assert records(db)["http://start.example/bad"].state == "failed"
