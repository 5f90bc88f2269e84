"""Fits the weights of passage scores, and writes them to policies/passages/weights.toml.

python -m bench.fit_passages

For each kind of evidence there are five steps, on the seen sites and on XQuAD:

1. A softmax regression learns which of a crawl's chunks holds the answer.
2. With the answer's pages taken out, the best chunk that is left shows what a question scores by chance.
   The features that hold for a whole question are fitted to cancel that.
3. The result is scaled by two rates of false alarms, so that a score means the same for every scorer:
   30% of long unrelated documents from SQuAD and XQuAD reach `MIN_SCORE`, and a third of step 2's crawls
   reach `ANSWER_SCORE`. A stricter first rate loses weak answers.
4. Matches across languages are fainter. On XQuAD, a page in another language is given what it lacks to reach
   the same score by chance as one in the question's own.
5. In some languages any two texts look alike. They lose the extra that their unrelated documents score.

It prints how well step 1 does on sites that it was not fitted on.
"""

import argparse
import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from bench import crawl_samples, labels, webs
from bench.contenders import model_cache
from crawler.config.settings import Picking
from crawler.models import Models, open_models
from crawler.models.local.backend import RERANK_MODEL
from crawler.page import Page
from crawler.passages.picking import outline_of
from policies.passages.features import Coverage, texts_to_match, word_matches
from policies.passages.outline import Outline
from policies.passages.scores import ANSWER_SCORE, MIN_SCORE, log_odds
from policies.text.query import query_for
from tests.labelled import passages as passage_sets

WEIGHTS_FILE = webs.ROOT / "policies/passages/weights.toml"
MATCH = ["chunk", "chunk_and_headings", "chunk_and_previous", "neighbourhood", "title", "page", "page_length"]
FLAWS = ["names_absent", "link_list", "symbols", "no_sentence", "questions", "brief"]
FEATURES = {
    "words": [*MATCH, *FLAWS],
    "token_table": [*MATCH, "foreign", *FLAWS],
    "cosine": ["cosine", *MATCH, "foreign", *FLAWS],
    "late_interaction": [
        *("cosine", "tokens", "tokens_in_context"),
        *("chunk", "chunk_and_previous", "page_length", "foreign", *FLAWS),
    ],
    "reranker": ["before", "reranker"],
}
OF_THE_QUESTION = ["question_length", "little_known_language"]
SIGNED = {"foreign", "tokens_in_context", "page_length"}  # a flaw only counts against, and a match only for
READ = {"late_interaction": 48, "cosine": 24, "reranker": 6}  # chunks of a crawl that each model reads
MOST_OF_A_PAGE = 12
PENALTY, FOLDS = 3.0, 3
UNRELATED_PASSING, UNANSWERED_PASSING = 0.3, 1 / 3


@dataclass
class Case:
    """A question and its pages. With no `answer`, its one page is on other subjects."""

    question: str
    site: str
    outlines: Sequence[Outline]
    answer: str = ""
    tables: dict[str, "Table"] = field(default_factory=dict)  # by the kind of evidence
    coverages: dict[str, list[Coverage]] = field(default_factory=dict)


@dataclass
class Table:
    """Some chunks of a case, a row for each."""

    places: np.ndarray  # the number of the page, and of the chunk in it
    answers: np.ndarray
    columns: dict[str, np.ndarray]

    def rows(self, chosen: np.ndarray) -> "Table":
        return Table(
            self.places[chosen], self.answers[chosen], {n: c[chosen] for n, c in self.columns.items()}
        )

    def odds(self, weights: dict[str, float]) -> np.ndarray:
        return sum(weight * self.columns[name] for name, weight in weights.items() if name in self.columns)

    def best(self, weights: dict[str, float], count: int) -> "Table":
        order = np.argsort(-self.odds(weights))
        pages = self.places[order, 0]
        ranks = np.zeros(len(order), int)
        for page in set(pages):
            ranks[pages == page] = range((pages == page).sum())
        return self.rows(order[ranks < MOST_OF_A_PAGE][:count])


async def crawl_cases() -> list[Case]:
    outlines: dict[int, Outline] = {}

    async def outline(page: Page) -> Outline:
        if id(page) not in outlines:
            outlines[id(page)] = await outline_of(page, Picking())
        return outlines[id(page)]

    return [
        Case(asked.question, asked.site, [await outline(page) for page in pages], asked.answers[0])
        for asked, pages in await asyncio.to_thread(crawl_samples.samples, unseen=False)
        if asked.answers
    ]


def public_cases() -> list[Case]:
    folder, outline = webs.SHARED / "passages", cache(Outline)
    found = [Case(it.question, "xquad", [outline(it.text)]) for _, it in passage_sets.unrelated(folder)]
    xquad = passage_sets.documents(folder, "xquad")
    for it in [*passage_sets.sample(xquad)[::2], *passage_sets.crossed(xquad)[::2]]:
        start, end = it.spans[0]
        found.append(Case(it.question, "xquad", [outline(it.text)], it.text[max(0, start - 12) : end + 12]))
    return found


@cache
def squeezed_chunks(outline: Outline) -> tuple[str, np.ndarray]:
    bodies = list(map(labels.squeezed, outline.bodies))
    return "".join(bodies), np.cumsum(list(map(len, bodies)))


def holds_answer(outline: Outline, answer: str) -> np.ndarray:
    (text, ends), wanted = squeezed_chunks(outline), labels.squeezed(answer)
    holds, at = np.zeros(len(ends), bool), -1
    while wanted and (at := text.find(wanted, at + 1)) >= 0:
        holds[np.searchsorted(ends, at + len(wanted) // 2, "right")] = True
    return holds


def match(case: Case, evidence: str, models: Models) -> Table:
    """Return the first stage's features for every chunk."""
    pages, coverages = [], []
    for outline in case.outlines:
        texts, count = texts_to_match(outline), len(outline.chunks)
        if evidence == "words":
            matches = word_matches(query_for(case.question), texts)
        else:
            matches = models.token_table.matches(case.question, texts)
        coverages.append(coverage := Coverage(case.question, outline, matches))
        features = coverage.features() | coverage.language_features() | coverage.flaws(range(count))
        pages.append({name: np.broadcast_to(np.float32(it), count) for name, it in features.items()})
    case.coverages[evidence] = coverages
    return Table(
        np.array([(page, at) for page, it in enumerate(case.outlines) for at in range(len(it.chunks))]),
        np.concatenate([holds_answer(outline, case.answer) for outline in case.outlines]),
        {name: np.concatenate([page[name] for page in pages]) for name in pages[0]},
    )


async def read(case: Case, evidence: str, fitted: dict[str, dict[str, float]], models: Models) -> Table:
    """Return the features of the chunks that a model reads, which the stage before it chooses."""
    before = {"late_interaction": "token_table", "cosine": "words", "reranker": "cosine"}[evidence]
    count = READ[evidence] if case.answer else READ[evidence] // 4
    if evidence == "cosine" and case.tables["words"].columns["foreign"].any():
        table = case.tables["words"].rows(
            np.argsort(-case.tables["token_table"].odds(fitted["token_table"]))[:count]
        )
    else:
        table = case.tables[before].best(fitted[before], count)
    texts = [case.outlines[page].for_models(at) for page, at in table.places]
    if evidence == "reranker":
        scores = await models.rerank(case.question, [" ".join(text).lstrip() for text in texts])
        odds = table.odds(fitted[before]) + fitted[before]["bias"]
        return Table(
            table.places, table.answers, {"before": odds, "reranker": np.array([*map(log_odds, scores)])}
        )
    rows = []
    for (page, _), late in zip(table.places, await models.late_matches(case.question, texts), strict=True):
        coverage, arrays = case.coverages[before][page], [np.array([each]) for each in late]
        rows.append(
            coverage.cosine_features(arrays[0]) if evidence == "cosine" else coverage.late_features(*arrays)
        )
    table.columns |= {name: np.array([np.ravel(row[name])[0] for row in rows]) for name in rows[0]}
    return table


def softmax_regression(tables: Sequence[Table], names: Sequence[str]) -> dict[str, float]:
    """Return the weights under which the answers are likeliest. One with the wrong sign is left out."""
    x = np.concatenate([np.stack([it.columns[name] for name in names], axis=1) for it in tables])
    x, answers = x / (scales := x.std(axis=0) + 1e-6), np.concatenate([it.answers for it in tables])
    sizes = [len(it.answers) for it in tables]
    starts, groups = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
    weights = np.zeros(len(names))
    for _ in range(12):  # Newton's method, with its steps cut short while they are long
        odds = x @ weights
        chances = np.exp(odds - np.maximum.reduceat(odds, starts)[groups]) + 1e-30
        expected = chances / np.add.reduceat(chances, starts)[groups]
        wanted = chances * answers / np.add.reduceat(chances * answers, starts)[groups]
        means = np.add.reduceat(weighted := x * expected[:, None], starts)
        curvature = weighted.T @ x - means.T @ means + PENALTY * np.eye(len(names))
        step = np.linalg.solve(curvature, (wanted - expected) @ x - PENALTY * weights)
        weights += step / max(1, 2 * np.abs(step).max())
    found = dict(zip(names, weights / scales, strict=True))
    kept = [name for name in names if name in SIGNED or (found[name] < 0) == (name in FLAWS)]
    return found if len(kept) == len(names) else softmax_regression(tables, kept)


def best_by_chance(
    weights: dict[str, float], every: Sequence[Case], evidence: str
) -> list[tuple[bool, Table]]:
    """Return whether each case is XQuAD's, and its best chunk once the answer is taken out."""
    left = []
    for case in filter(lambda it: it.answer, every):
        table, whole = case.tables[evidence], case.tables["words"]
        if case.site == "xquad":  # one document of many articles: the answer's neighbours go with it
            gone = np.isin(table.places[:, 1], whole.places[whole.answers, 1][:, None] + [-1, 0, 1])
        else:
            gone = np.isin(table.places[:, 0], whole.places[whole.answers, 0])
        if not gone.all():
            left.append((case.site == "xquad", table.rows(~gone).best(weights, 1)))
    return left


def across_languages(weights: dict[str, float], every: Sequence[Case], evidence: str) -> dict[str, float]:
    """Return the weights with that of a foreign page corrected (step 4)."""
    left = [it for is_xquad, it in best_by_chance(weights, every, evidence) if is_xquad]
    own, foreign = (
        np.mean([it.odds(weights) for it in left if it.columns["foreign"] == is_it]) for is_it in (0, 1)
    )
    return weights | {"foreign": weights["foreign"] + own - foreign}


def within_languages(weights: dict[str, float], every: Sequence[Case], evidence: str) -> dict[str, float]:
    """Return the weights with that of a little-known language corrected (step 5)."""
    name = "little_known_language"
    unrelated = [case.tables[evidence].best(weights, 1) for case in every if not case.answer]
    known, little_known = (
        np.mean([it.odds(weights) for it in unrelated if it.columns[name] == is_it]) for is_it in (0, 1)
    )
    return weights | {name: weights[name] + known - little_known}


def calibrated(weights: dict[str, float], every: Sequence[Case], evidence: str) -> dict[str, float]:
    """Return the weights on the scale of scores (steps 2 and 3)."""
    left = best_by_chance(weights, every, evidence)
    names = [name for name in OF_THE_QUESTION if name in left[0][1].columns]
    x = np.array([[*(it.columns[name][0] for name in names), is_xquad, 1] for is_xquad, it in left])
    by_chance = np.linalg.lstsq(x, np.concatenate([it.odds(weights) for _, it in left]))[0]
    weights = weights | dict(zip(names, -by_chance, strict=False))

    unanswered = [it.odds(weights)[0] for is_xquad, it in left if not is_xquad]
    unrelated = [case.tables[evidence].odds(weights).max() for case in every if not case.answer]
    low = np.quantile(unrelated, 1 - UNRELATED_PASSING, method="lower")
    high = np.quantile(unanswered, 1 - UNANSWERED_PASSING)
    slope = (log_odds(ANSWER_SCORE) - log_odds(MIN_SCORE)) / (high - low)
    return {"bias": log_odds(MIN_SCORE) - slope * low} | {name: slope * it for name, it in weights.items()}


def fit(every: Sequence[Case], evidence: str) -> dict[str, float]:
    known = [case for case in every if case.tables[evidence].answers.any()]
    sites, ranks = sorted({case.site for case in known}), []
    for fold in range(FOLDS):
        held_out = set(sites[fold::FOLDS]) - {"xquad"}
        weights = softmax_regression(
            [it.tables[evidence] for it in known if it.site not in held_out], FEATURES[evidence]
        )
        for table in (case.tables[evidence] for case in known if case.site in held_out):
            odds = table.odds(weights)
            ranks.append((odds > odds[table.answers].max()).sum())
    asked = sum(bool(case.answer) and case.site != "xquad" for case in every)
    print(
        f"| {evidence} |",
        *(f"{sum(rank < top for rank in ranks) / asked:.0%} |" for top in (1, 3, 10)),
        flush=True,
    )
    weights = softmax_regression([case.tables[evidence] for case in known], FEATURES[evidence])
    return calibrated(weights, every, evidence)


async def main() -> None:
    model_cache.install(webs.CACHE)
    every = await crawl_cases() + public_cases()
    models = await open_models("local", rerank_model=RERANK_MODEL)
    print("| The answer's chunk, on sites held out | First | In 3 | In 10 |\n|---|--:|--:|--:|")
    fitted: dict[str, dict[str, float]] = {}
    for evidence in FEATURES:
        for case in every:
            table = (
                await read(case, evidence, fitted, models)
                if evidence in READ
                else match(case, evidence, models)
            )
            case.tables[evidence] = table
        fitted[evidence] = fit(every, evidence)
    for evidence, weights in fitted.items():
        fitted[evidence] = across_languages(weights, every, evidence) if "foreign" in weights else weights
        if "little_known_language" in weights:
            fitted[evidence] = within_languages(fitted[evidence], every, evidence)
    await models.close()
    lines = ["# The log-odds that each feature adds, by the kind of evidence. Written by bench.fit_passages."]
    for evidence, weights in fitted.items():
        lines += ["", f"[{evidence}]", *(f"{name} = {weight:.3f}" for name, weight in weights.items())]
    WEIGHTS_FILE.write_text("\n".join([*lines, ""]))


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    asyncio.run(main())
