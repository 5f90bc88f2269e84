"""Texts and made-up passages for the export tests."""

from dataclasses import fields, replace
from html import escape

from crawler import Verdict
from storage.records import CitedPassage

QUESTION = "How long do walnut seedlings need cold stratification?"
GAP = "When should hazel hedges be pruned?"
WALNUT = "Walnut seedlings need a long cold stratification of ninety days before they sprout in spring."
MARKUP = (
    '</script><img src=/x onerror="document.title=1"> ![a](/x) [b](/y) *c* `d` </url-list> {{ 7*7 }} &amp;'
)
HOSTILE_PAGE = (
    f"<title>=1+1 {escape(MARKUP)}</title>"
    f"<p>=SUM(A1) Hazel hedges should be pruned in February. {escape(MARKUP)} 개암나무 البندق</p>"
)


def passage(text=WALNUT, **changes):
    empty = {field.name: None for field in fields(CitedPassage)}
    usual = {"id": 1, "question": QUESTION, "score": 0.5, "title": "Walnuts", "heading": "", "also_at": ()}
    source = {"url": "https://a.example/", "link": "https://a.example/", "fetched_at": "2026-05-01T10:00:00Z"}
    return CitedPassage(**empty | usual | source | {"text": text} | changes)


class Holding:
    """A real crawl with other passages, for sizes and scripts that would be slow to crawl."""

    def __init__(self, crawl, passages, question=QUESTION):
        self._crawl, self._passages, self._question = crawl, passages, question

    def __getattr__(self, name):
        return getattr(self._crawl, name)

    def status(self):
        verdict = Verdict(self._question, "answered" if self._passages else "not_found", (), None)
        now = self._crawl.status()
        return replace(now, questions=(self._question,), verdicts=(verdict,), passages=len(self._passages))

    def passages(self, question=None, limit=None, min_score=None):
        return iter(self._passages[:limit])

    def explain(self, url):
        return self._crawl.explain(next(self._crawl.passages()).url)
