"""Questions with the text to pick from: seeded samples of SQuAD, XQuAD and QMSum."""

import gzip
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from policies.passages.selection import Passage

SEED = 1
SAMPLE = 120


@dataclass(frozen=True)
class Case:
    question: str
    text: str
    title: str = ""
    spans: Sequence[Sequence[int]] = ()  # places, of which one must be saved whole, or
    broad: bool = False  # of which as much as possible must be
    chars: int = 1500
    link_texts: Sequence[str] = ()

    def credit(self, passages: Sequence[Passage]) -> float:
        if not self.broad:
            return any(it.start <= start and end <= it.end for start, end in self.spans for it in passages)
        labelled = {at for start, end in self.spans for at in range(start, end)}
        return sum(at in labelled for it in passages for at in range(it.start, it.end)) / len(labelled)


def public(folder: Path) -> dict[str, list[Case]]:
    squad, xquad, qmsum = (documents(folder, name) for name in ("squad", "xquad", "qmsum"))
    return {
        "SQuAD": sample(squad),
        "XQuAD": sample(xquad),
        "Cross-lingual": crossed(xquad),
        "QMSum": [replace(case, broad=True, chars=6000) for case in sample(qmsum)],
    }


def unrelated(folder: Path) -> list[tuple[Case, Case]]:
    """SQuAD and XQuAD questions, each on its own document and on one with other articles in its language."""
    chance = random.Random(SEED)
    pairs = []
    for pool in (documents(folder, "squad"), documents(folder, "xquad")):
        for case in sample(pool):
            own = next(document for document in pool if document["text"] == case.text)
            others = [
                it for it in pool if it["lang"] == own["lang"] and not {*it["titles"]} & {*own["titles"]}
            ]
            pairs.append((case, replace(case, text=chance.choice(others)["text"])))
    return pairs


def documents(folder: Path, name: str) -> list[dict[str, Any]]:
    with gzip.open(folder / f"{name}.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def sample(pool: Sequence[dict[str, Any]]) -> list[Case]:
    every = [Case(it["question"], doc["text"], spans=it["spans"]) for doc in pool for it in doc["questions"]]
    return sorted(random.Random(SEED).sample(every, SAMPLE), key=lambda case: case.text)


def crossed(xquad: Sequence[dict[str, Any]]) -> list[Case]:
    """English paired with each other language, half each way."""
    chance = random.Random(SEED)
    english = {document["group"]: document for document in xquad if document["lang"] == "en"}
    others = [document for document in xquad if document["lang"] != "en"]
    cases = []
    for number in range(SAMPLE):
        other = others[number // 2 % len(others)]
        asking, answering = (other, english[other["group"]])[:: 1 if number % 2 else -1]
        asked = chance.choice(asking["questions"])
        spans = next(it["spans"] for it in answering["questions"] if it["id"] == asked["id"])
        cases.append(Case(asked["question"], answering["text"], spans=spans))
    return sorted(cases, key=lambda case: case.text)  # so that a text's vectors are still remembered
