"""The labelled questions and topics of the three webs, and the test for whether a text answers one."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from bench.webs import ROOT, SHARED, WEBS, Place, web_of

DOCWEB = ROOT / "bench" / "docweb"
QUESTION_FILES = {
    "docweb": (DOCWEB / "questions.jsonl", DOCWEB / "more-questions.jsonl"),
    "wildweb": (SHARED / "wildweb/questions.jsonl", ROOT / "bench/wildweb/more-questions.jsonl"),
    "liveweb": (SHARED / "liveweb/questions.jsonl",),
}


@dataclass(frozen=True)
class Question:
    id: str
    question: str
    site: str
    seeds: tuple[Place, ...]
    gold: tuple[Place, ...]  # the pages that hold the answer, or a topic's whole section
    answers: tuple[str, ...]  # a phrase for each part of the question; none if its site cannot answer it
    kind: str = ""
    lang: str = "en"

    @property
    def web(self) -> str:
        return web_of(self.site)

    @property
    def unseen(self) -> bool:
        return self.site in WEBS[self.web].unseen


def records(file: Path) -> list[dict[str, Any]]:
    """Return the lines of a label file, with each {site, path} as a Place and each list as a tuple."""

    def convert(fields: dict[str, Any]) -> Any:
        if fields.keys() == {"site", "path"}:
            return Place(fields["site"], unquote(fields["path"]))
        return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}

    return [json.loads(line, object_hook=convert) for line in file.read_text("utf-8").splitlines()]


def read_questions(files: Iterable[Path]) -> list[Question]:
    """Read files of questions. `answer` is a phrase, a list with one for each part, or absent."""
    return [
        Question(
            it["id"],
            it["question"],
            it["site"],
            it["seeds"],
            gold=it.get("gold") or it.get("pages") or (),
            answers=(answer,) if isinstance(answer := it.get("answer") or (), str) else answer,
            kind=it.get("kind", ""),
            lang=it.get("lang", "en"),
        )
        for file in files
        for it in records(file)
    ]


def questions(*webs: str) -> list[Question]:
    """Return the questions of the named webs."""
    return read_questions(file for web in webs for file in QUESTION_FILES[web])


def topics() -> list[Question]:
    """Return the topics of all three webs, each with the pages that a harvest should cover as its `gold`."""
    return read_questions([DOCWEB / "topics.jsonl", ROOT / "bench/topics.jsonl"])


def squeezed(text: str) -> str:
    """Return the letters and digits of a text, casefolded."""
    return re.sub(r"[\W_]+", "", text.casefold())


def answers(text: str, answer: str) -> bool:
    return squeezed(answer) in squeezed(text)
