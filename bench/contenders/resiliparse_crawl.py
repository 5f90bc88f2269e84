"""The least that a crawler can do: a loop on aiohttp that follows links and takes resiliparse's main text.

Reads {"seed", "scope": regex, "fetches", "concurrency"}. It picks no passages and stores nothing.
"""

import asyncio
import json
import re
import sys
from typing import Any

import aiohttp
from ada_url import join_url
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree


async def main(job: dict[str, Any]) -> dict[str, int]:
    scope, seen, chars = re.compile(job["scope"]), {job["seed"]}, []

    async def visit(url: str) -> None:
        async with session.get(url) as reply:
            tree = HTMLTree.parse_from_bytes(await reply.read())
        chars.append(len(extract_plain_text(tree, main_content=True)))
        for href in {
            anchor["href"].partition("#")[0] for anchor in tree.document.query_selector_all("a[href]")
        }:
            try:
                target = join_url(url, href)
            except ValueError:
                continue
            if target not in seen and len(seen) < job["fetches"] and scope.fullmatch(target):
                seen.add(target)
                visits.create_task(visit(target))

    connector = aiohttp.TCPConnector(limit=job["concurrency"])
    async with aiohttp.ClientSession(connector=connector) as session, asyncio.TaskGroup() as visits:
        visits.create_task(visit(job["seed"]))
    return {"kept_chars": sum(chars)}


if __name__ == "__main__":
    print(json.dumps(asyncio.run(main(json.load(sys.stdin)))))
