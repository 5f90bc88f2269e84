"""Who gets keys, headers and private text, and where links may lead."""

import socket
from base64 import b64encode

import pytest

import crawler
from crawler.fetch.http import ssrf
from policies.urls import networks
from policies.urls.networks import AddressSpace
from tests.crawler.engine.sites import (
    FLAGS,
    QUESTION,
    command,
    crawl,
    fact,
    hub,
    page,
    records,
    redirect,
    reply,
    sources,
)

SECRET = "hunter2-s3cret"
INSIDE = "::ffff:127.0.0.1"  # our own server again, under an address that the tests call private


@pytest.fixture
def network(monkeypatch):
    """Makes loopback the public web, with `intranet.test` as a private name for the same servers."""

    async def resolve(name):
        if not name.endswith(".test"):
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [INSIDE if name == "intranet.test" else "127.0.0.1"]

    monkeypatch.setattr(ssrf, "_ask_system", resolve)
    monkeypatch.setattr(
        networks, "classify", lambda ip: AddressSpace.LAN if ":" in ip else AddressSpace.PUBLIC
    )


@pytest.fixture
def keyed(monkeypatch, reader, hosted):
    """A key, with the stand-in as Jina's Reader."""
    monkeypatch.setattr("crawler.fetch.jina_reader.HOSTED_URL", reader.url)
    monkeypatch.setenv("JINA_API_KEY", SECRET)


def sent(site, name):
    return {hit.headers.get(name) for hit in site.log}


def test_a_header_goes_to_its_host_alone_across_redirects(file, site, other):
    site.pages = hub(1, "/out", other.url + "/p0") | {"/out": redirect(other.url + "/")}
    other.pages = hub(1)
    crawl(file, site, headers={site.url: {"X-Token": SECRET}})
    assert sorted(other.fetched) == ["/", "/p0"]
    assert (sent(site, "X-Token"), sent(other, "X-Token")) == ({SECRET}, {None})


def test_a_resume_needs_the_header_again_and_sends_it_to_a_plain_http_seed(db, site, network):
    site.pages, headers = hub(3), {"www.test": {"Cookie": f"id={SECRET}"}}
    crawl(db, f"http://www.test:{site.port}/", headers=headers, max_pages=1)
    site.log.clear()
    with pytest.raises(crawler.UsageError, match="secrets are not stored"):
        crawler.resume(db, max_pages=9)
    assert not site.log
    assert len(crawler.resume(db, max_pages=9, headers=headers).passages) == 3
    assert sent(site, "Cookie") == {f"id={SECRET}"}


def test_no_secret_reaches_the_database_or_the_output(file, site, other):
    def with_password(target):
        return target.url.replace("://", f"://user:{SECRET}@")

    site.pages = hub(1, "/out", with_password(other) + "/linked", "/cookie") | {
        "/out": redirect(with_password(other) + "/gone"),
        "/cookie": reply(body=page(fact("cookie")), Set_Cookie=f"id={SECRET}"),
    }
    runs = [
        command(
            *("crawl", f"{QUESTION} {with_password(site)}/p0", with_password(site), "--db", file, *FLAGS),
            *(
                "--header",
                f"127.0.0.1:{site.port}=X-Token:{SECRET}",
                "--exclude",
                with_password(site) + "/x*",
            ),
            *("--search", "searxng", "--search-url", with_password(other)),
        ),
        command("resume", file),
        command("status", file, "--json"),
        command("urls", file, "--format", "jsonl"),
        command("export", file, "--format", "html"),
    ]
    assert [run.returncode for run in runs] == [0, 2, 0, 0, 0], runs[0].stderr
    encoded = b64encode(f"user:{SECRET}".encode()).decode()
    assert sent(site, "Authorization") == {f"Basic {encoded}"}
    written = "".join(path.read_text("latin-1") for path in file.parent.iterdir())
    everything = written + "".join(run.stdout + run.stderr for run in runs)
    assert SECRET not in everything
    assert encoded not in everything


def test_a_key_is_not_sent_to_an_address_known_only_from_the_database(file, site, reader, keyed):
    site.pages = hub(3)
    crawl(file, site, reader_url=reader.url, max_pages=1)
    assert SECRET.encode() not in file.read_bytes()
    reader.calls.clear()
    with pytest.raises(crawler.UsageError, match="confirm it with --reader-url"):
        crawler.resume(file, max_pages=9)
    assert not reader.calls
    crawler.resume(file, max_pages=9, reader_url=reader.url)
    assert {call.headers["Authorization"] for call in reader.calls} == {f"Bearer {SECRET}"}


def test_a_crawl_that_began_without_a_key_does_not_hand_one_out(file, site, reader, request):
    site.pages = hub(3)
    crawl(file, site, reader_url=reader.url, max_pages=1)
    request.getfixturevalue("keyed")
    assert len(crawler.resume(file, max_pages=9).passages) == 3
    assert not any("Authorization" in call.headers for call in reader.calls)


def test_under_auto_a_public_seed_goes_through_reader(file, site, reader, keyed, network):
    site.pages = hub(1)
    assert sources(crawl(file, site)) == ["/p0"]
    assert reader.calls
    assert sent(site, "Authorization") == {None}


def test_under_auto_a_private_seed_reaches_no_service(file, site, hosted, reader, keyed):
    site.pages = hub(2)
    assert crawl(file, site, models="auto", max_pages=2).status.tokens == 0
    assert len(crawler.resume(file, reader="auto", max_pages=3).passages) == 2
    assert (reader.calls, hosted.log) == ([], [])


def test_under_auto_a_seed_with_a_login_is_fetched_directly(file, site, reader, keyed, network):
    site.pages = hub(1)
    assert sources(crawl(file, site.url.replace("://", "://me:word@"))) == ["/p0"]
    assert not reader.calls


def test_a_public_site_cannot_lead_to_a_private_address(file, site, other, network):
    inside = f"http://intranet.test:{other.port}"
    other.pages = {"*": page(fact("inside"))}
    site.pages = hub(1, inside + "/link", "/hop", "/meta") | {
        "/hop": redirect(inside + "/redirect"),
        "/meta": page(head=f'<meta http-equiv="refresh" content="0; url={inside}/refresh">'),
        "/robots.txt": reply(body=f"Sitemap: {inside}/sitemap.xml"),
    }
    assert sources(crawl(file, site)) == ["/p0"]
    assert not other.log
    refused = [record.reason for url, record in records(file).items() if url.startswith(inside)]
    assert refused == ["a private address (lan) is not followed from a public one"] * 4


def test_a_private_seed_can_be_forbidden(file, site):
    with pytest.raises(crawler.RunError, match="private address"):
        crawl(file, site, allow_private=False)
    assert not site.log
