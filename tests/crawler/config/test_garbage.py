import gc

import pytest

from crawler.config.garbage import seldom_collected


@pytest.mark.parametrize(("own", "meanwhile"), [(700, 20_000), (0, 0), (50_000, 50_000)])
def test_a_programs_own_threshold_comes_back(own, meanwhile):
    before = gc.get_threshold()
    gc.set_threshold(own)
    try:
        with seldom_collected(), seldom_collected():
            assert gc.get_threshold()[0] == meanwhile
        assert gc.get_threshold() == (own, *before[1:])
    finally:
        gc.set_threshold(*before)
