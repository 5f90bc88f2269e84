"""How many sockets stay open."""

import asyncio

import psutil

from crawler.fetch.base import Request
from tests.crawler.fetch.wire import reply, run


def open_to(site):
    return sum(
        bool(each.raddr) and each.raddr.port == site.port for each in psutil.Process().net_connections()
    )


def test_idle_connections_to_many_hosts_are_closed(site):
    site.pages["/"] = "hi"

    async def visit_many(direct):
        for number in range(60):
            await direct(Request(f"http://host{number}.test:{site.port}/"))
        await asyncio.sleep(0)
        return open_to(site)

    assert 0 < run(visit_many, concurrency=4) <= 8


def test_a_host_in_use_keeps_its_connection_while_others_come_and_go(site):
    ports = set()

    async def note_port(request):
        ports.add(request.transport.get_extra_info("peername")[1])
        return await reply(b"hi")(request)

    async def alternate(direct):
        for number in range(30):
            await direct(Request(f"http://home.test:{site.port}/home"))
            await direct(Request(f"http://host{number}.test:{site.port}/"))

    site.pages = {"/home": note_port, "/": "hi"}
    run(alternate, concurrency=1)
    assert len(ports) == 1
