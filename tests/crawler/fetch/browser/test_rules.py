"""The crawl's rules, held to by everything that a rendered page does. Every server here is the test's own."""

import json
import socket

import pytest

from crawler.fetch.browser import relay
from policies.urls import networks
from policies.urls.networks import AddressSpace
from tests.crawler.engine.sites import crawl, fact, records, redirect, reply
from tests.crawler.fetch.browser.apps import app, data, script, showing, texts

EVERY_WAY_OUT = """
const ways = [
  () => fetch(TARGET + "/fetch"),
  () => fetch("/redirect"),
  () => import(TARGET + "/module.js"),
  () => { const xhr = new XMLHttpRequest(); xhr.open("GET", TARGET + "/xhr"); xhr.send(); },
  () => navigator.sendBeacon(TARGET + "/beacon"),
  () => new EventSource(TARGET + "/events"),
  () => new WebSocket(TARGET.replace("http", "ws") + "/socket"),
  () => new WebSocket(`ws://${location.host}/redirect`),
  () => new Worker("/worker.js"),
  () => new SharedWorker("/worker.js"),
  () => navigator.serviceWorker.register("/worker.js"),
  () => open(TARGET + "/window"),
  () => root.insertAdjacentHTML("afterend", `<iframe src="${TARGET}/frame"></iframe>
    <img src="${TARGET}/image"><link rel="prefetch" href="${TARGET}/prefetch">
    <link rel="preconnect" href="${TARGET}">`),
];
for (const way of ways) Promise.resolve().then(way).catch(() => {});
await new Promise((done) => setTimeout(done, 1000));
"""
WORKER = """
fetch(TARGET + "/from-worker").catch(() => {});
new WebSocket(TARGET.replace("http", "ws") + "/worker-socket");
"""


@pytest.fixture
def listener():
    """A port on another loopback address than the sites', which tells whether anything connected."""
    with socket.create_server(("127.0.0.2", 0)) as server:
        server.setblocking(False)
        yield server


def reaching_for(target):
    named = f"const TARGET = {json.dumps(target)};"
    return {
        "/": app(named + EVERY_WAY_OUT + showing("home")),
        "/worker.js": script(named + WORKER),
        "/redirect": redirect(target + "/redirected"),
    }


@pytest.mark.parametrize("rule", ["private address", "blocklist", "exclude"])
def test_no_request_of_a_page_reaches_a_host_that_is_off_limits(file, site, listener, rule, monkeypatch):
    target = "http://{}:{}".format(*listener.getsockname())
    options = {"blocklist": {"blocklist": [target]}, "exclude": {"exclude": ["127.0.0.2"]}}.get(rule, {})
    if rule == "private address":
        spaces = {"127.0.0.1": AddressSpace.PUBLIC, "127.0.0.2": AddressSpace.LOOPBACK}
        monkeypatch.setattr(networks, "classify", spaces.get)
    site.pages = reaching_for(target)
    assert texts(crawl(file, site, **options)) == fact("home")
    assert {"/redirect", "/worker.js"} <= set(site.fetched)
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_what_is_allowed_goes_out_under_our_name_and_without_another_hosts_headers(file, site, other):
    other.pages = {"*": script("", Access_Control_Allow_Origin="*")}
    site.pages = reaching_for(other.url)
    crawl(
        file,
        site,
        max_pages=1,
        user_agent="Otterbot/1",
        headers={f"127.0.0.1:{site.port}": {"X-Token": "hunter2"}},
    )
    assert set(other.fetched) - {"/prefetch"} == {
        "/fetch",
        "/redirected",
        "/module.js",
        "/xhr",
        "/socket",
        "/from-worker",
    }
    assert {hit.headers["User-Agent"] for hit in site.log + other.log} == {"Otterbot/1"}
    assert all(hit.headers.get("X-Token") == "hunter2" for hit in site.log)
    assert not any("X-Token" in hit.headers for hit in other.log)


def test_a_strangers_page_cannot_borrow_the_users_login(file, site, other):
    private = f"http://localhost:{other.port}/private"
    other.pages = {"/private": data("", Access_Control_Allow_Origin="*")}
    site.pages = {"/": app(f"await fetch('{private}'); {showing('home')}")}
    crawl(file, site, headers={f"localhost:{other.port}": {"Cookie": "session=hunter2"}})
    assert [hit.headers.get("Cookie") for hit in other.log if hit.path == "/private"] == [None]


def test_a_page_cannot_read_another_origin_that_does_not_allow_it(file, site, other):
    other.pages = {"/secret": data(fact("secret"))}
    site.pages = {"/": app(f"{showing('home')} show(await (await fetch('{other.url}/secret')).json())")}
    assert texts(crawl(file, site)) == fact("home")


def test_nothing_is_submitted_downloaded_or_loaded_for_the_eye(file, site):
    body = """<form id="form" action="/form"><input name="q"></form>
        <a id="save" download href="/download"></a>
        <img src="/image"><video autoplay src="/video"></video><link rel="stylesheet" href="/sheet.css">
        <style>@font-face { font-family: F; src: url(/font) }
        main { font-family: F; background: url(/tile) }</style>"""
    code = """form.submit(); save.click(); alert("Hello"); navigator.sendBeacon("/beacon", "x");
        for (const method of ["POST", "PUT", "DELETE"]) fetch("/write", {method, body: "x"});
        fetch("/graphql", {method: "POST", body: JSON.stringify({query: "mutation { remove }"})});
        fetch("/logout");"""
    site.pages = {"/": app(showing("home") + code, body), "*": data("")}
    assert texts(crawl(file, site, max_pages=1)) == fact("home")
    assert site.fetched == ["/"]


def test_webrtc_sends_nothing(file, site):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.setblocking(False)
        stun = "stun:{}:{}".format(*server.getsockname())
        code = f"""const peer = new RTCPeerConnection({{iceServers: [{{urls: "{stun}"}}]}});
            peer.createDataChannel("x"); await peer.setLocalDescription();
            setTimeout(() => {{ {showing("home")} }}, 1500);"""
        site.pages = {"/": app(code)}
        assert texts(crawl(file, site)) == fact("home")
        with pytest.raises(BlockingIOError):
            server.recv(1)


def test_robots_txt_holds_for_a_pages_data_and_the_ending_says_so(file, site):
    site.pages = {
        "/robots.txt": "User-agent: *\nDisallow: /api",
        "/": '<p>Welcome.</p><a href="/app">Otters</a>',
        "/app": app("show(await (await fetch('/api')).json())"),
    }
    assert crawl(file, site).status.obstacle.kind == "robots"
    assert "/api" not in site.fetched


def test_a_pages_requests_go_through_the_proxy(file, site, monkeypatch):
    site.pages = {"http://otters.test/": app("show(await (await fetch('/api')).json())")}
    site.pages["http://otters.test/api"] = data(fact("proxied"))

    async def nameless(hostname):
        return []

    monkeypatch.setattr("crawler.fetch.http.ssrf._ask_system", nameless)
    monkeypatch.setenv("HTTP_PROXY", site.url)
    assert texts(crawl(file, "http://otters.test/")) == fact("proxied")


def test_a_page_may_load_only_so_much(file, site, monkeypatch):
    monkeypatch.setattr(relay, "MAX_REQUESTS", 5)
    monkeypatch.setattr(relay, "MAX_BYTES", 1000)
    site.pages = {
        "/many": app("for (let n = 0; ; n++) await fetch(`/api?${n}`)"),
        "/large": app("show(await (await fetch('/big')).text())"),
        "/fine": f"<p>{fact('fine')}",
        "/big": reply(body="x" * 2000),
        "*": data(""),
    }
    crawl(file, *(site.url + path for path in ("/many", "/large", "/fine")))
    assert sum(path.startswith("/api") for path in site.fetched) == 5
    assert "more than 5 requests" in records(file, site)["/many"].reason
    assert "limit on size" in records(file, site)["/large"].reason


def test_a_page_that_waits_for_a_post_elsewhere_fails_and_says_why(file, site, other):
    code = f"show('Loading…'); await fetch('{other.url}/search', {{method: 'POST'}})"
    site.pages = {"/": '<p>Welcome.</p><a href="/app">Otters</a>', "/app": app(code)}
    crawl(file, site)
    assert "a POST request may change the site" in records(file, site)["/app"].reason
    assert other.log == []
