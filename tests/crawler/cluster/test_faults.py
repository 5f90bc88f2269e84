from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.crawler.cluster.faults import FAULTS
from tests.crawler.cluster.harness import assert_balanced


@pytest.fixture(scope="module")
def aftermaths(request):
    """Sets off, all at once, the faults whose tests were selected."""
    selected = [
        item.callspec.params["fault"] for item in request.session.items if item.module is request.module
    ]
    with ThreadPoolExecutor(len(selected)) as threads:
        yield {fault: threads.submit(fault) for fault in selected}


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.__name__)
def test_nothing_is_lost_doubled_overspent_or_rushed(aftermaths, fault):
    books, pages_at_risk, _ = aftermaths[fault].result()
    assert_balanced(books, pages_at_risk)
