"""A crawl of more hosts than the process may have open files."""

import asyncio
import resource
from contextlib import AsyncExitStack

from tests.crawler.engine.sites import FLAGS, QUESTION, command, fact, page, records

HOSTS = 300
OPEN_FILES = 100


async def keep_alive(reader, writer):
    body = page(fact(str(writer.get_extra_info("sockname")))).encode()
    while line := await reader.readline():
        if not line.strip():
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
    writer.close()


def limit_open_files():
    resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, OPEN_FILES))


def test_hosts_that_keep_their_connections_alive_do_not_use_up_the_open_files(file):
    async def serve_and_crawl():
        async with AsyncExitStack() as stack:
            servers = [await asyncio.start_server(keep_alive, "127.0.0.1", 0) for _ in range(HOSTS)]
            for server in servers:
                stack.callback(server.close)
            seeds = [f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/" for server in servers]
            arguments = ["crawl", QUESTION, *seeds, "--db", file, "--max-pages", HOSTS, *FLAGS]
            return await asyncio.to_thread(command, *arguments, preexec_fn=limit_open_files)

    assert asyncio.run(serve_and_crawl()).returncode == 0
    assert [record.state for record in records(file).values()] == ["read"] * HOSTS
