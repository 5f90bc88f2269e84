import asyncio

import pytest

from crawler.engine.worker import fenced


def test_a_visit_takes_no_step_after_its_lease_but_may_clean_up():
    steps, lease = [], ["ours"]

    async def visit():
        try:
            steps.append("connect")
            lease.clear()
            await asyncio.sleep(0)
            steps.append("send")
        finally:
            await asyncio.sleep(0.01)
            steps.append("clean up")

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(fenced(visit(), lambda: bool(lease)))
    assert steps == ["connect", "clean up"]


def test_results_and_timeouts_pass_through():
    async def visit():
        try:
            async with asyncio.timeout(0.01):
                await asyncio.Event().wait()
        except TimeoutError:
            return "too slow"

    assert asyncio.run(fenced(visit(), lambda: True)) == "too slow"
