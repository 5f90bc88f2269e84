import asyncio
import gc

import pytest

from crawler.models.memo import Memo
from policies.errors import ModelError


@pytest.mark.parametrize("fails", [False, True])
def test_work_that_nobody_waits_for_any_more_ends_quietly(fails):
    complaints = []

    async def run():
        asyncio.get_running_loop().set_exception_handler(lambda _, it: complaints.append(it["message"]))
        memo, started, go_on = Memo(10), asyncio.Event(), asyncio.Event()

        async def compute(items):
            started.set()
            await go_on.wait()
            raise ModelError("out of memory")

        waiting = asyncio.create_task(memo.get("question", ["text"], compute))
        await started.wait()
        waiting.cancel()
        await asyncio.wait([waiting])
        if fails:
            go_on.set()
            await asyncio.sleep(0.01)
        await memo.close()

    asyncio.run(run())
    gc.collect()
    assert complaints == []
