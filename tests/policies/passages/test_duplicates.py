import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.passages.duplicates import alike, bands

TEXT = (
    "The server keeps 30 connections open and it is safe to raise that limit on a busy machine. Each one "
    "holds a small buffer, which the kernel frees when the client goes away. A proxy in front can share "
    "them among many clients, and the manual describes how to set such a proxy up for each platform."
)
CHINESE = (
    "服务器会保持三十个连接，在繁忙的机器上可以提高这个限制。每个连接都有一个小缓冲区，客户端离开时由内核释放。"
    * 2
)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (TEXT, TEXT.upper().replace(" ", "\n ")),
        (TEXT, TEXT.replace("manual", "guide")),
        (TEXT, "Note: " + TEXT),
        (TEXT, TEXT.replace("A proxy", "A “proxy”")),
        (CHINESE, CHINESE + "另见"),
    ],
)
def test_near_duplicates_are_alike_and_share_a_band(one, other):
    assert alike(one, other)
    assert any(a == b for a, b in zip(bands(one), bands(other), strict=True))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("30", "300"),
        ("30", "-30"),
        ("30", "3.0"),
        ("is safe", "is not safe"),
        ("is safe", "isn’t safe"),
        ("safe", "unsafe"),
        ("Each one", "Each two"),
    ],
)
def test_another_number_or_a_negation_makes_another_passage(old, new):
    assert not alike(TEXT, TEXT.replace(old, new))


def test_a_chinese_negation_makes_another_passage():
    assert not alike(CHINESE, CHINESE.replace("可以", "不可以", 1))


def test_different_passages_share_nothing():
    for one, other in ((TEXT[:150], TEXT[150:]), ("yes", "maybe")):
        assert not alike(one, other)
        assert not set(bands(one)) & set(bands(other))


@given(st.text())
def test_bands_are_four_database_integers(text):
    assert [0 <= band < 2**63 for band in bands(text)] == [True] * 4
    assert alike(text, text)


def test_bands_are_the_same_in_every_process():
    code = f"from policies.passages.duplicates import bands; print(bands({TEXT!r}))"
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": "7"})
    assert printed.decode().strip() == str(bands(TEXT))
