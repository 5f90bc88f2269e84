import asyncio
import base64
import ssl

import pytest
import trustme
import truststore
from aiohttp import web

from crawler.fetch.base import Request
from crawler.fetch.http import environment
from crawler.fetch.robots import fetch_robots
from crawler.services.client import ServiceClient
from crawler.services.jina import JinaClient
from crawler.services.quota import LocalQuota
from policies.errors import Fault, ServiceError, UsageError
from policies.urls.networks import AddressSpace
from policies.urls.scope import Scope
from tests.crawler.fetch.wire import failure, fetch, raw_server, reply, run
from tests.loopback import serve

HI = b'HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{"hi": 1}'


def call_service(url):
    async def post(direct):
        return await JinaClient(ServiceClient(direct.network.api_session, LocalQuota()), "key").post(
            "rerank", url, {}, ceiling=1
        )

    return run(post)


@pytest.fixture
def secure_site(tmp_path):
    """The URL of an https site, and the file of the company authority that vouches for it."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    app = web.Application()
    app.router.add_route("*", "/", reply(b'{"hi": 1}'))
    with serve(app, ssl_context=context) as url:
        yield url + "/", str(tmp_path / "ca.pem")


@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY", "ALL_PROXY"])
def test_pages_robots_and_services_all_go_through_the_proxy(site, monkeypatch, variable):
    with raw_server(HI) as (proxy, heads):
        monkeypatch.setenv(variable, proxy.replace("http://", "me:p%40ss@"))
        fetch(site.url + "/page")
        run(lambda direct: fetch_robots(direct, Request(site.url + "/"), Scope()))
        call_service(site.url + "/api")
    assert [head.split()[1].decode() for head in heads] == [
        site.url + p for p in ("/page", "/robots.txt", "/api")
    ]
    assert all(b"Proxy-Authorization: Basic " + base64.b64encode(b"me:p@ss") in head for head in heads)
    assert site.log == []


@pytest.mark.parametrize(
    ("host", "no_proxy"),
    [
        ("docs.a.test", "other, .a.test"),
        ("a.test", "*"),
        ("a.test", "a.test:{port}"),
        ("127.0.0.1", "127.0.0.0/8"),
    ],
)
def test_no_proxy_exempts_hosts(site, closed_url, monkeypatch, host, no_proxy):
    monkeypatch.setenv("HTTP_PROXY", closed_url)
    url = f"http://{host}:{site.port}/"
    assert failure(fetch, url).reason == "no connection to the proxy"
    monkeypatch.setenv("NO_PROXY", no_proxy.format(port=site.port))
    assert fetch(url).status == 404


def test_behind_a_proxy_the_target_is_judged_and_not_the_proxy(monkeypatch):
    async def only_the_inside(hostname):
        return ["127.0.0.1"] if hostname == "inner.test" else []

    with raw_server(HI) as (proxy, heads):
        monkeypatch.setenv("HTTP_PROXY", proxy)
        assert (
            fetch("http://outer.test/", AddressSpace.PUBLIC, resolver=only_the_inside).address_space
            is AddressSpace.PUBLIC
        )
        for url in ("http://inner.test/", "http://wiki/", proxy + "/"):
            assert failure(fetch, url, AddressSpace.PUBLIC, resolver=only_the_inside).fault is Fault.FORBIDDEN
    assert len(heads) == 1


def test_https_is_tunnelled_and_the_proxy_sees_no_secret(secure_site, monkeypatch):
    url, authority = secure_site
    seen = []

    async def pipe(source, sink):
        while data := await source.read(65536):
            sink.write(data)
        sink.close()

    async def tunnel(reader, writer):
        seen.append(await reader.readuntil(b"\r\n\r\n"))
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", int(url[:-1].rpartition(":")[2]))
        writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        await asyncio.gather(pipe(reader, far_writer), pipe(far_reader, writer))

    async def through_the_proxy():
        async with await asyncio.start_server(tunnel, "127.0.0.1", 0) as proxy:
            monkeypatch.setenv("HTTPS_PROXY", f"127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
            return await asyncio.to_thread(fetch, url, headers={"127.0.0.1": {"X-Token": "hunter2"}})

    monkeypatch.setenv("SSL_CERT_FILE", authority)
    assert asyncio.run(through_the_proxy()).body == b'{"hi": 1}'
    assert seen[0].startswith(b"CONNECT 127.0.0.1:")
    assert b"hunter2" not in seen[0]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_refused_proxy_login_stops_the_run_and_stays_secret(closed_url, monkeypatch, scheme):
    url = closed_url.replace("http", scheme) + "/"
    with raw_server(b"HTTP/1.1 407 Login\r\n\r\n") as (proxy, _):
        monkeypatch.setenv("ALL_PROXY", proxy.replace("://", "://me:hunter2@"))
        for action in (fetch, call_service):
            with pytest.raises(ServiceError, match="proxy wants a login") as refusal:
                action(url)
            assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
def test_a_company_authority_is_trusted_once_it_is_named(secure_site, monkeypatch, variable):
    url, authority = secure_site
    assert failure(fetch, url).fault is Fault.INSECURE
    with pytest.raises(ServiceError, match="certificate"):
        call_service(url)
    monkeypatch.setenv(variable, authority)
    assert fetch(url).status == call_service(url).status == 200


@pytest.mark.parametrize(
    ("variable", "value"),
    [("HTTPS_PROXY", "socks5://me:hunter2@proxy.test"), ("CURL_CA_BUNDLE", "missing.pem")],
)
def test_an_unusable_setting_is_named(site, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(UsageError, match=variable) as refusal:
        fetch(site.url + "/")
    assert "hunter2" not in str(refusal.value)


def test_netrc_is_not_read(site, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login me password hunter2\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    fetch(site.url + "/")
    assert "Authorization" not in site.log[0].headers


def test_a_python_without_a_bundle_asks_the_system_and_still_verifies(secure_site, monkeypatch):
    url, authority = secure_site
    nowhere = ssl.get_default_verify_paths()._replace(cafile=None, capath=None)
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: nowhere)
    monkeypatch.setattr(environment, "_trusting", environment._trusting.__wrapped__)
    assert isinstance(environment.tls_context(), truststore.SSLContext)
    assert failure(fetch, url).fault is Fault.INSECURE
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", authority)
    assert fetch(url).status == 200
