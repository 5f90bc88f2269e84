"""Cutting text into passages of even size."""

import random

import pytest

from policies.passages.even import even_spans


@pytest.mark.parametrize("seed", range(30))
def test_spans_hold_all_the_text_and_keep_to_the_size(seed):
    rng = random.Random(seed)
    pieces = ["word ", "Word. ", "长句子。", "x" * 90, "\n\n", "\n\n## Heading\n\n", "\n- item"]
    text = "".join(rng.choices(pieces, [30, 8, 3, 1, 2, 1, 2], k=2000))
    size = rng.choice([100, 500, 1200])
    spans = list(even_spans(text, 0, len(text), size))
    assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())
    assert all(size / 4 <= end - start <= size for start, end in spans)


def test_a_cut_falls_before_a_heading_and_not_after_it():
    sections = [
        f"## Part {number}\n\n" + " ".join(["Some words here."] * count)
        for number, count in enumerate((20, 26))
    ]
    text = "\n\n".join(sections)
    assert [text[start:end] for start, end in even_spans(text, 0, len(text), 600)] == sections
