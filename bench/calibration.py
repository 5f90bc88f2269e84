"""Print the default models' scales for calibration.py, and how well other models are mapped onto them.

SQuAD questions are put to their own document and to an unrelated one. Whatever the model, the first should
have a likely answer and the second no passage at all.
"""

import argparse
import asyncio
from statistics import fmean

from bench.webs import SHARED
from crawler.config.settings import Picking
from crawler.models import Models, open_models
from crawler.models.calibration import measure
from crawler.models.local.backend import RERANK_MODEL, LocalBackend
from crawler.page import Page
from crawler.passages.picking import outline_of, pick_passages
from policies.passages.scores import LIKELY_ANSWER
from tests.labelled.passages import SAMPLE, Case, unrelated

OTHERS = [
    (None, None),
    ("sentence-transformers/all-MiniLM-L6-v2", None),
    ("intfloat/e5-small-v2", None),
    (None, "cross-encoder/ms-marco-MiniLM-L6-v2"),
]


async def best_score(case: Case, models: Models) -> float:
    outline = await outline_of(Page("", text=case.text), Picking())
    passages = await pick_passages(case.question, outline, Picking(), models)
    return max((passage.score for passage in passages), default=0.0)


async def main() -> None:
    models = await open_models("local", rerank_model=RERANK_MODEL)
    for role, score in (("embedder", models.similarity), ("reranker", models.rerank)):
        scale = await measure(score, role, "default")
        print(f"The default {role}: miss={scale.miss:.3f}, hit={scale.hit:.3f}")
    await models.close()

    pairs = unrelated(SHARED / "passages")[:SAMPLE:4]
    print("\n| Model | Scores | Likely answer on its own page | A passage on an unrelated page |")
    print("|---|---|--:|--:|")
    for embedder, reranker in OTHERS:
        backend = await LocalBackend.open(reranker, embedder, print)
        for scores in ("calibrated", "raw") if backend.unmeasured else ("raw",):
            models = Models(backend)
            own = fmean([await best_score(case, models) >= LIKELY_ANSWER for case, _ in pairs])
            other = fmean([await best_score(case, models) > 0 for _, case in pairs])
            print(
                f"| {embedder or reranker or 'The default'} | {scores} | {own:.0%} | {other:.0%} |",
                flush=True,
            )
            backend.unmeasured = {}
        await backend.close()


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    asyncio.run(main())
