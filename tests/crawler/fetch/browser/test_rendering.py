"""What a real Chromium makes of pages that need JavaScript."""

import pytest
from aiohttp import web

import crawler
from crawler.fetch.browser import chromium, tab
from tests.crawler.engine.sites import QUESTION, crawl, fact, hub, in_turn, page, records, reply, sources
from tests.crawler.fetch.browser.apps import app, data, script, showing, texts
from tests.crawler.mcp.test_server import serving

ROUTER = """
const name = (location.hash.slice(1) || location.pathname).slice(1);
if (name) show(await (await fetch(`/api/${name}`)).json());
else root.innerHTML = ["a", "b"].map((each) => `<a href="PREFIX${each}">Otters ${each}</a>`).join(" ");
"""


@pytest.mark.parametrize("prefix", ["/", "#/"], ids=["history", "hash"])
def test_routes_are_pages_and_nothing_is_fetched_twice(db, site, prefix):
    site.pages = {f"/api/{name}": data(fact(name)) for name in "ab"}
    site.pages["/app.js"] = script("window.show = (text) => (root.innerHTML = `<p>${text}</p>`)")
    site.pages["*"] = app(ROUTER.replace("PREFIX", prefix), '<script src="/app.js"></script>')
    result = crawl(db, site, site_index=False, host_concurrency=1)
    route = prefix.lstrip("/")
    assert {(it.url, it.text) for it in result.passages} == {
        (f"{site.url}/{route}{it}", fact(it)) for it in "ab"
    }
    assert sorted(hit.path for hit in site.log) == sorted({hit.path for hit in site.log})


def test_only_pages_that_need_it_are_rendered(file, site):
    tracked = '<script src="/seen.js"></script>'
    site.pages = {path: html + tracked for path, html in hub(3).items()}
    site.pages["/"] = site.pages["/"].replace("Welcome.", fact("home"))
    assert len(crawl(file, site).passages) == 4
    assert "/seen.js" not in site.fetched


def test_always_renders_a_page_that_looks_complete_and_never_renders_none(tmp_path, site):
    site.pages = {
        "/": page(fact("plain")) + f"<script>document.querySelector('p').append(' {fact('late')}')</script>"
    }
    assert fact("late") in texts(crawl(tmp_path / "always.db", site, render="always"))
    site.pages = {"/": app(showing("late"))}
    with pytest.raises(crawler.RunError, match=r"empty without JavaScript.*--render auto"):
        crawl(tmp_path / "never.db", site, render="never")


def test_text_is_awaited_however_it_comes(file, site):
    async def socket(request):
        await (ours := web.WebSocketResponse()).prepare(request)
        await ours.send_str(fact(await ours.receive_str()))
        await ours.receive()
        return ours

    apps = {
        "timer": f"setTimeout(() => {{ {showing('timer')} }}, 1500)",
        "steps": f"let n = 0; const id = setInterval(() => {{ if (++n < 5) return show('Wait'); "
        f"clearInterval(id); {showing('steps')} }}, 300)",
        "slow": "show(await (await fetch('/slow.json')).json())",
        "clock": f"{showing('clock')} const time = root.appendChild(document.createElement('time'));"
        "setInterval(() => (time.textContent = Date.now()), 20)",
        "worker": "new Worker('/worker.js').onmessage = (event) => show(event.data)",
        "socket": "const ws = new WebSocket(`ws://${location.host}/ws`);"
        "ws.onopen = () => ws.send('socket'); ws.onmessage = (event) => show(event.data)",
        "shadow": f"root.attachShadow({{mode: 'closed'}}).innerHTML = '<p>{fact('shadow')}</p>'",
        "graphql": "const body = JSON.stringify({query: '{ otter }'});"
        "show(await (await fetch('/graphql', {method: 'POST', body})).json())",
    }
    site.pages = {f"/{name}": app(code) for name, code in apps.items()} | {
        "/slow.json": data(fact("slow"), wait=1),
        "/worker.js": script("fetch('/worker.json').then((r) => r.json()).then(postMessage)"),
        "/worker.json": data(fact("worker")),
        "/graphql": data(fact("graphql")),
        "/ws": socket,
    }
    found = texts(crawl(file, *(f"{site.url}/{name}" for name in apps), site_index=False))
    assert [name for name in apps if fact(name) not in found] == []


LISTING = """
let next = 0;
const list = root.appendChild(document.createElement("ul"));
async function more() {
  for (const name of await (await fetch(`/list?${next++}`)).json())
    list.insertAdjacentHTML("beforeend", `<li style="height: 400px"><a href="/${name}">Story ${name}</a>`);
}
await more();
"""
OTHER_CONTROLS = """
<button onclick="fetch('/clicked')">Delete all</button>
<form action="/submitted"><button onclick="fetch('/clicked')">Show more</button></form>
"""


@pytest.mark.parametrize(
    "control",
    [
        "root.insertAdjacentHTML('beforeend', '<button>Mehr laden</button>'); root.lastChild.onclick = more",
        "addEventListener('scroll', () => scrollY && more())",
    ],
    ids=["button", "scroll"],
)
def test_an_endless_listing_is_extended_within_bounds_and_nothing_else_is_pressed(
    file, site, control, monkeypatch
):
    async def entries(request):
        return await data([f"s{request.query_string}-{number}" for number in range(4)])(request)

    monkeypatch.setattr(tab, "MAX_EXTENSIONS", 3)
    site.pages = {"/": app(LISTING + control, OTHER_CONTROLS), "*": entries}
    crawl(file, site, max_pages=1)
    assert "/s3-3" in records(file, site)
    assert len(site.fetched) <= 8 and all(path == "/" or path.startswith("/list") for path in site.fetched)


def test_a_script_that_goes_elsewhere_is_a_redirect(file, site):
    site.pages = {"/": app("location.replace('/new')"), "/new": page(fact("new"))}
    assert sources(crawl(file, site)) == ["/new"]
    assert records(file, site)["/"].reason == f"redirects to {site.url}/new"


def test_a_busy_api_has_the_page_tried_again(file, site, hurried):
    site.pages = {
        "/": app(
            "const reply = await fetch('/api'); show(reply.ok ? await reply.json() : 'Something went wrong')"
        ),
        "/api": in_turn(reply(503), data(fact("api"))),
    }
    assert texts(crawl(file, site)) == fact("api")


def test_a_page_that_hangs_or_crashes_its_tab_fails_alone(file, site, monkeypatch):
    monkeypatch.setattr(chromium, "MAX_TABS", 1)
    monkeypatch.setattr(tab, "SETTLE_SECONDS", 2)
    monkeypatch.setattr(tab, "HANG_SECONDS", 6)
    site.pages = {
        "/hangs": app("while (true);"),
        "/crashes": app("for (const kept = []; ; ) kept.push(new Array(1e7).fill(0.5))"),
        "/hangs-on-leaving": app(showing("leaving") + "onpagehide = () => { while (true); }"),
        "/fine": app(showing("fine")),
    }
    result = crawl(file, *(site.url + path for path in site.pages), host_concurrency=1)
    assert sources(result) == ["/fine", "/hangs-on-leaving"]
    assert all("the browser's tab" in records(file, site)[path].reason for path in ("/hangs", "/crashes"))


def test_a_refresh_sees_new_text_behind_an_unchanged_shell(file, site):
    async def shell(request):
        status = 304 if "If-None-Match" in request.headers else 200
        return await reply(status, app("show(await (await fetch('/api')).json())"), ETag='"1"')(request)

    site.pages = {"/": shell, "/api": in_turn(data(fact("old")), data(fact("new")))}
    crawl(file, site)
    assert texts(crawler.refresh(file)) == fact("new")


def test_pick_renders_too(site):
    site.pages = {"/": app(showing("picked"))}
    assert [it.text for it in crawler.pick_from(QUESTION, site.url + "/", models="none")] == [fact("picked")]


def test_several_workers_render(postgres_db, site):
    site.pages = {f"/{name}": app(showing(name)) for name in "abc"}
    assert sources(crawl(postgres_db, *(site.url + path for path in site.pages), workers=2)) == list(
        site.pages
    )


def test_a_page_that_copies_its_whole_site_is_not_let(file, site):
    site.pages = {
        "/": app(showing("home") + "for (let n = 0; n < 200; n++) fetch(`/copy${n}`)"),
        "*": data(""),
    }
    assert texts(crawl(file, site)) == fact("home")
    assert site.fetched == ["/"]


ROUTERS = {
    "replaces the page": "root.replaceChildren(); load()",
    "ignores the change": "",
    "adds to the page": "load()",
    "changes only a label": "show(location.pathname)",
}


@pytest.mark.parametrize("on_change", ROUTERS.values(), ids=ROUTERS)
def test_a_running_app_is_reused_only_if_it_leaves_nothing_of_the_last_page(file, site, on_change):
    code = f"""fetch("/started");
        const load = async () => show(await (await fetch("/api" + location.pathname)).json());
        onpopstate = () => {{ {on_change} }};
        load();"""
    site.pages = {f"/api/{name}": data(fact(name)) for name in "abc"} | {"/started": data(""), "*": app(code)}
    result = crawl(file, *(f"{site.url}/{name}" for name in "abc"), host_concurrency=1, site_index=False)
    assert {(it.url[-1], it.text, it.also_at) for it in result.passages} == {
        (it, fact(it), ()) for it in "abc"
    }
    assert site.fetched.count("/started") == (1 if on_change == ROUTERS["replaces the page"] else 3)


def test_an_agents_research_renders_too(site, tmp_path):
    site.pages = {"/": app(showing("agent"))}
    with serving(tmp_path, "--allow-private") as agent:
        assert fact("agent") in agent.ask("research", question=QUESTION, seeds=[site.url])


@pytest.mark.parametrize(
    ("encoding", "declared"), [("utf-8", ""), ("cp1252", '<meta charset="windows-1252">')]
)
def test_text_keeps_its_characters(file, site, encoding, declared):
    text = fact("café")
    site.pages = {"/": (declared + app(f"show('{text}')")).encode(encoding)}
    assert texts(crawl(file, site)) == text
