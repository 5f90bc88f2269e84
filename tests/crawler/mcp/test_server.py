"""The server as an agent meets it: a process of its own, called by the SDK's client over stdio."""

import asyncio
import re
import sys
import threading
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial

import pytest
from aiohttp import web
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

import crawler
from tests.needs import ROOT
from tests.standins import openai

QUESTION = "How long do walnut seedlings need cold stratification?"
GAP = "When should hazel hedges be pruned?"
WALNUT = "Walnut seedlings need a long cold stratification of ninety days before they sprout in spring."
HAZEL = "Hazel hedges should be pruned in late February, before the sap rises and the birds nest."
FILLER = "The nursery opens at nine, and deliveries leave from the yard behind the old glasshouse."


def page(title, text, links=""):
    return f"<title>{title}</title><main><h1>{title}</h1><p>{text}</p><p>{FILLER}</p>{links}</main>"


class Agent:
    def __init__(self, portal, client, folder):
        self.portal, self.client, self.folder = portal, client, folder
        self.progress = []

    def call(self, tool, **arguments):
        async def hear(*report):
            self.progress.append(report)

        self.progress.clear()
        return self.portal.start_task_soon(
            partial(self.client.call_tool, tool, arguments, read_timeout_seconds=60, progress_callback=hear)
        )

    def ask(self, tool, **arguments):
        result = self.call(tool, **arguments).result()
        assert not result.is_error, result.content
        return result.content[0].text

    def data(self, tool, **arguments):
        result = self.call(tool, **arguments).result()
        assert not result.is_error, result.content
        return result.structured_content

    def refusal(self, tool, **arguments):
        result = self.call(tool, **arguments).result()
        assert result.is_error, result.content
        return result.content[0].text

    def start(self, site, max_pages):
        reply = self.ask("research", question=QUESTION, seeds=[site.url], max_pages=max_pages)
        return re.search(r"Crawl `(.+?)`", reply)[1], reply


@contextmanager
def serving(folder, *flags):
    arguments = ["run.py", "mcp", "--folder", str(folder), "--models", "none", "--delay", "0", *flags]
    server = StdioServerParameters(command=sys.executable, args=arguments, cwd=ROOT)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Agent(portal, client, folder)


@pytest.fixture(scope="module")
def trusting(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("crawls"), "--allow-private") as agent:
        yield agent


@pytest.fixture
def agent(trusting):
    for path in trusting.folder.iterdir():
        path.unlink()
    return trusting


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("crawls")) as agent:
        yield agent


@pytest.fixture
def nursery(site):
    links = '<a href="/walnut">Cold stratification of walnut seedlings</a> <a href="/hazel">Hazel hedges</a>'
    links += "".join(f'<p><a href="/news/{n}">Bulletin {n}</a></p>' for n in range(12))
    site.pages = {
        "/": page("Nursery", "Welcome to our growing guides.", links),
        "/walnut": page("Walnuts", WALNUT),
        "/hazel": page("Hazels", HAZEL),
        **{f"/news/{n}": page(f"Bulletin {n}", f"Stock list number {n} is out.") for n in range(12)},
    }
    return site


def test_the_command_offers_the_tools(agent):
    tools = {tool.name: tool for tool in agent.portal.call(agent.client.list_tools).tools}
    assert set(tools) == {
        *("research", "follow_up", "ask", "next_urls", "read_urls", "passages", "pick"),
        *("status", "list_crawls", "stop"),
    }
    assert all(tool.output_schema for tool in tools.values())
    assert set(tools["research"].input_schema["properties"]) == {
        "question",
        "seeds",
        "max_pages",
        "max_chars",
    }


def test_research_keeps_its_budget_reports_progress_and_cites(agent, nursery):
    name, reply = agent.start(nursery, max_pages=3)
    assert WALNUT in reply
    assert re.search(rf"^\[\d\] \[Walnuts\]\(<{nursery.url}/walnut#:~:text=Walnut", reply, re.M)
    assert len(nursery.fetched) == 3
    assert (agent.folder / name).is_file()
    done = [progress for progress, _, _ in agent.progress]
    assert done == sorted(set(done))
    assert agent.progress[-1][:2] == (3, 3)


def test_the_same_question_again_gets_a_budget_of_its_own(agent, nursery):
    assert agent.start(nursery, max_pages=2)[0] == agent.start(nursery, max_pages=3)[0]
    assert len(set(nursery.fetched)) == len(nursery.fetched) == 5


def test_a_gap_question_gets_its_own_passages(agent, nursery):
    name, _ = agent.start(nursery, max_pages=2)
    reply = agent.ask("follow_up", crawl=name, question=GAP, max_pages=4)
    assert HAZEL in reply
    assert WALNUT not in reply
    assert len(nursery.fetched) <= 6
    assert HAZEL in agent.ask("passages", crawl=name, question=GAP)
    assert "no passages after number 50" in agent.ask("passages", crawl=name, after=50)


def test_an_agent_lists_urls_and_reads_just_those_it_chose(agent, nursery):
    name, _ = agent.start(nursery, max_pages=1)
    listed = agent.ask("next_urls", crawl=name, limit=3).splitlines()
    assert len(listed) == 5
    assert f'"{nursery.url}/walnut": "Cold stratification' in listed[1]

    chosen = [f"{nursery.url}{path}" for path in ("/news/7", "/news/7#top", "/missing", "/")]
    reply = agent.ask("read_urls", crawl=name, urls=chosen)
    assert sorted(nursery.fetched) == ["/", "/missing", "/news/7"]
    assert "/missing: failed (HTTP 404" in reply


def test_a_chosen_url_still_obeys_robots_txt(agent, nursery):
    nursery.pages["/robots.txt"] = "User-agent: *\nDisallow: /staff"
    name, _ = agent.start(nursery, max_pages=1)
    assert "robots.txt" in agent.ask("read_urls", crawl=name, urls=[f"{nursery.url}/staff"])
    assert nursery.fetched == ["/"]  # nor does its page go to a link that nobody chose


def test_reading_chosen_urls_after_a_gap_question_queues_no_others(agent, nursery):
    name, _ = agent.start(nursery, max_pages=6)
    agent.ask("follow_up", crawl=name, question=GAP, max_pages=1)
    with crawler.open_crawl(agent.folder / name) as stored:
        read = {record.url for record in stored.urls("read")}
        agent.ask("read_urls", crawl=name, urls=[f"{nursery.url}/news/11"])
        assert {record.url for record in stored.urls("read")} == read | {f"{nursery.url}/news/11"}


def test_a_call_leaves_neither_its_time_limit_nor_its_patience_in_the_crawl(agent, nursery):
    name, _ = agent.start(nursery, max_pages=1)
    agent.ask("read_urls", crawl=name, urls=[f"{nursery.url}/walnut"])
    with crawler.open_crawl(agent.folder / name) as stored:
        assert stored.status().options == {"models": "none", "delay": 0, "max_pages": 2}


def test_a_chosen_url_gives_its_passages_through_a_redirect_and_when_already_read(agent, nursery):
    async def moved(request):
        raise web.HTTPMovedPermanently("/walnut")

    nursery.pages["/old"] = moved
    name, _ = agent.start(nursery, max_pages=1)
    assert WALNUT in agent.ask("read_urls", crawl=name, urls=[f"{nursery.url}/old"])
    assert WALNUT in agent.ask("read_urls", crawl=name, urls=[f"{nursery.url}/walnut"])
    assert nursery.fetched == ["/", "/old", "/walnut"]


def test_parallel_calls_on_one_crawl_take_turns(agent, nursery):
    name, _ = agent.start(nursery, max_pages=1)
    calls = [agent.call("read_urls", crawl=name, urls=[f"{nursery.url}/news/{n}"]) for n in range(3)]
    assert not any(call.result().is_error for call in calls)
    assert sorted(nursery.fetched) == ["/", "/news/0", "/news/1", "/news/2"]


def test_a_cancelled_call_leaves_a_crawl_that_goes_on(agent, nursery):
    walnut = nursery.pages["/walnut"]

    async def cancelling(request):
        nursery.pages["/walnut"] = walnut
        call.cancel()
        await asyncio.sleep(60)

    nursery.pages["/walnut"] = cancelling
    call = agent.call("research", question=QUESTION, seeds=[nursery.url], max_pages=2)
    with pytest.raises(CancelledError):
        call.result()
    assert WALNUT in agent.start(nursery, max_pages=2)[1]


def test_pick_reads_one_url_or_a_file_in_the_folder(agent, nursery):
    assert WALNUT in agent.ask("pick", question=QUESTION, source=f"{nursery.url}/walnut")
    assert nursery.fetched == ["/walnut"]
    (agent.folder / "hazel.html").write_text(nursery.pages["/hazel"])
    assert HAZEL in agent.ask("pick", question=GAP, source="hazel.html")
    assert "404" in agent.refusal("pick", question=GAP, source=f"{nursery.url}/missing")


def test_private_addresses_get_no_request(guarded, nursery):
    crawler.crawl(QUESTION, [nursery.url], db=guarded.folder / "made.db", models="none", max_pages=1)
    nursery.log.clear()
    for url in (f"{nursery.url}/walnut", f"http://localhost:{nursery.port}/walnut"):
        assert re.search("private|loopback", guarded.refusal("pick", question=QUESTION, source=url))
        assert re.search("private|loopback", guarded.refusal("research", question=GAP, seeds=[url]))
        guarded.call("read_urls", crawl="made.db", urls=[url]).result()
    guarded.call("follow_up", crawl="made.db", question=f"What is at {nursery.url}/hazel ?").result()
    assert nursery.log == []


def test_nothing_outside_the_folder_is_opened(guarded, tmp_path, site):
    outside = tmp_path / "notes.txt"
    outside.write_text(WALNUT)
    (guarded.folder / "link.txt").symlink_to(outside)
    (guarded.folder / "door").symlink_to(tmp_path)
    (guarded.folder / ".env").write_text(WALNUT)
    database = f"postgresql://me:hunter2@127.0.0.1:{site.port}/db"
    climbing = f"../{tmp_path.name}/notes.txt"
    for name in (
        str(outside),
        climbing,
        "link.txt",
        "door/notes.txt",
        ".env",
        outside.as_uri(),
        database,
        "\0",
    ):
        for said in (
            guarded.refusal("pick", question=QUESTION, source=name),
            guarded.refusal("next_urls", crawl=name),
            guarded.refusal("follow_up", crawl=name, question=GAP),
        ):
            assert re.search("server's folder|hidden file", said)
            assert "hunter2" not in said


def test_a_new_crawl_is_not_written_through_a_link(agent, nursery, tmp_path):
    (agent.folder / crawler.default_db(QUESTION)).symlink_to(tmp_path / "elsewhere.db")
    assert "outside" in agent.refusal("research", question=QUESTION, seeds=[nursery.url])
    assert not list(tmp_path.iterdir())


def test_whoever_starts_the_server_can_allow_other_files(tmp_path):
    (tmp_path / "notes.txt").write_text(WALNUT)
    with serving(tmp_path / "crawls", "--allow-outside") as agent:
        assert WALNUT in agent.ask("pick", question=QUESTION, source="../notes.txt")


@pytest.mark.parametrize("asked", [{"max_pages": 201}, {"max_pages": 0}, {"max_chars": 10**6}])
def test_budgets_are_bounded(agent, nursery, asked):
    assert next(iter(asked)) in agent.refusal("research", question=QUESTION, seeds=[nursery.url], **asked)
    assert nursery.log == []


def test_a_wrong_name_is_answered_with_the_right_ones(agent, nursery):
    name, _ = agent.start(nursery, max_pages=1)
    assert name in agent.refusal("next_urls", crawl="walnuts.db")


def test_structured_content_holds_the_verdict_and_what_the_text_quotes(agent, nursery):
    result = agent.call("research", question=QUESTION, seeds=[nursery.url], max_pages=2).result()
    data, text = result.structured_content, result.content[0].text
    best = data["passages"][0]
    assert data["verdicts"] == [
        {"question": QUESTION, "verdict": "answered", "missing": [], "passage": best["id"]}
    ]
    assert (best["url"], data["running"], data["stop_reason"]) == (
        f"{nursery.url}/walnut",
        False,
        "max_pages",
    )
    assert all(each in text for each in ("Answered.", best["text"], data["crawl"]))


def test_not_found_costs_a_few_lines(agent, nursery):
    question = "How long do walnut seedlings need cold stratification in Zanzibar?"
    result = agent.call("research", question=question, seeds=[nursery.url], max_pages=3).result()
    assert "Not found. No passage mentions Zanzibar." in result.content[0].text
    assert len(result.content[0].text) < 600
    assert result.structured_content["passages"] == []
    assert WALNUT in agent.ask("passages", crawl=result.structured_content["crawl"])


def test_ask_searches_what_is_saved_and_changes_nothing(agent, nursery):
    name, _ = agent.start(nursery, max_pages=2)
    assert WALNUT in agent.ask("ask", crawl=name, question="When do walnut seedlings sprout?")
    assert len(nursery.fetched) == 2
    assert [each["question"] for each in agent.data("status", crawl=name)["verdicts"]] == [QUESTION]


def test_parallel_calls_with_other_seeds_are_other_crawls(agent, nursery):
    calls = [
        agent.call("research", question=QUESTION, seeds=[nursery.url + path], max_pages=1)
        for path in ("/walnut", "/hazel")
    ]
    walnut, hazel = (call.result().structured_content for call in calls)
    assert (bool(walnut["passages"]), bool(hazel["passages"])) == (True, False)
    assert {each["crawl"] for each in agent.data("list_crawls")["crawls"]} == {
        walnut["crawl"],
        hazel["crawl"],
    }


@pytest.fixture(scope="module")
def hurried(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("crawls"), "--allow-private", "--call-seconds", "5") as agent:
        yield agent


@pytest.fixture
def slow(site):
    """A site whose second page comes only once `site.opened` is set."""
    site.opened = threading.Event()

    async def held_back(request):
        while not site.opened.is_set():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        return web.Response(text=page("Hazels", HAZEL), content_type="text/html")

    site.pages |= {"/": page("Walnuts", WALNUT, '<a href="/more">Walnut seedlings</a>'), "/more": held_back}
    return site


def test_a_call_returns_what_it_has_and_the_crawl_goes_on(hurried, slow):
    data = hurried.data("research", question=QUESTION, seeds=[slow.url])
    assert (data["running"], data["stop_reason"]) == (True, None)
    assert WALNUT in data["passages"][0]["text"]
    assert [it["crawl"] for it in hurried.data("list_crawls")["crawls"] if it["running"]] == [data["crawl"]]
    slow.opened.set()
    ended = hurried.data("status", crawl=data["crawl"], wait=True)
    assert (ended["running"], ended["stop_reason"]) == (False, "exhausted")
    assert slow.fetched.count("/more") == 1


def test_a_crawl_in_the_background_can_be_stopped_and_followed_up(hurried, slow):
    name, reply = hurried.start(slow, max_pages=5)
    assert "in the background" in reply
    assert hurried.data("stop", crawl=name)["stop_reason"] == "interrupted"
    slow.opened.set()
    assert HAZEL in hurried.ask("follow_up", crawl=name, question=GAP)


def test_a_follow_up_takes_over_from_a_run_in_the_background(hurried, slow):
    name, _ = hurried.start(slow, max_pages=5)
    slow.pages["/more"] = page("Hazels", HAZEL)
    assert HAZEL in hurried.ask("follow_up", crawl=name, question=GAP)


def test_pick_gives_up_in_time(hurried, slow):
    assert "no result after 5 s" in hurried.refusal("pick", question=QUESTION, source=slow.url + "/more")


def test_a_server_with_a_language_model_writes_checked_answers(tmp_path, site, served):
    site.pages["/"] = page("Walnuts", WALNUT)
    model = openai.Server(
        lambda message: "Walnut seedlings need 90 days [1]. Walnut seedlings need 7 days [1]."
    )
    flags = "--allow-private", "--llm-url", served(openai.application(model)), "--llm-model", "small"
    with serving(tmp_path, *flags) as agent:
        reply = agent.ask("answer", crawl=agent.start(site, 1)[0])
    assert f"small wrote: Walnut seedlings need 90 days. [1]\n\n[1] <{site.url}" in reply
