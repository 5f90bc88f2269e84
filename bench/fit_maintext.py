"""Fits the classifier that tells main text from boilerplate, and writes its weights into the package.

It learns from WCXB's pages, except those of one host in five, and from `maintext/pages.jsonl.xz`.
`python -m bench.page_types` scores it on the rest. It needs scikit-learn, and about a minute.
"""

import argparse
import base64
import json
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from bench.webs import SHARED
from crawler.extract.html.classifier import WEIGHTS_FILE, summed
from crawler.extract.html.features import features, opening_words
from crawler.extract.html.head import read_head
from crawler.extract.html.landmarks import Landmarks
from crawler.extract.html.layout import lay_out
from crawler.extract.html.page import decode
from crawler.extract.html.structure import Floats, Structure
from crawler.extract.html.tree import parse
from tests.labelled import page_types, pages
from tests.labelled.page_types import words

FOLDS = page_types.UNSEEN_FOLD
TYPE_WEIGHTS = {"article": 2, "forum": 1.5}  # the sample has few articles
NETWORKS, HIDDEN_UNITS, EPOCHS, PENALTY = 4, 24, 4, 1.0
SAMPLED_BLOCKS = 120_000
LEAST_HOSTS = 10  # that use a word, for it to get a weight: no word of one site gets in
LEAST_ODDS = 0.04


@dataclass
class Example:
    """One page, with each block's share of main text and its weight in the loss."""

    host: str
    fold: int
    title: str
    structure: Structure
    labels: Floats
    weights: Floats


Rows = tuple[Sequence[Iterable[str]], Floats, Floats]  # lists of words, with their labels and weights


def labelled_by_text(structure: Structure, text: str) -> tuple[Floats, Floats]:
    """Labels and weights from a page's whole main text. A block weighs what it would change of the F1."""
    wanted, blocks = words(text), [words(block.text) for block in structure.blocks]
    labels = np.array(list(_matches(blocks, wanted, text)))
    # Where the page says a thing twice, the main text mostly has it once: the likelier copy gets it.
    left = Counter(wanted)
    for place in np.lexsort((labels < 0.9, Landmarks(structure).boilerplate)):
        if labels[place] > 0.5:
            own = Counter(blocks[place])
            labels[place] = min(labels[place], (own & left).total() / own.total())
            left.subtract(own & left if labels[place] > 0.5 else ())
    sizes = np.array([len(block) for block in blocks], float)
    if (sizes * labels).sum() <= 0.4 * len(wanted):  # the text is not in the HTML
        return labels, 0 * sizes
    weights = np.minimum(sizes / max(len(wanted), 100), 0.15)
    unwanted = weights[labels <= 0.5].sum()
    return labels, weights * np.where(labels <= 0.5, 1.5 / max(unwanted, 1.5), 1)


def _matches(blocks: list[list[str]], wanted: list[str], text: str) -> Iterable[float]:
    """How much of each block is in the main text. A short one must be a line there, or meet a neighbour."""
    triples, whole = set(zip(wanted, wanted[1:], wanted[2:], strict=False)), f" {' '.join(wanted)} "
    lines = {" ".join(words(line)) for line in re.split(r"[\n|]", text)}
    for before, block, after in zip([[], *blocks], blocks, [*blocks[1:], []], strict=False):
        if len(block) >= 5:
            found = [triple in triples for triple in zip(block, block[1:], block[2:], strict=False)]
            yield min(1, 1.15 * sum(found) / len(found))
        else:
            runs = [run for run in (before[-2:] + block, block + after[:2]) if len(run) > len(block)]
            meets = any(f" {' '.join(run)} " in whole for run in runs)
            yield float(bool(block) and (meets or " ".join(block) in lines))


def labelled_by_snippets(
    structure: Structure, wanted: list[str], unwanted: list[str]
) -> tuple[Floats, Floats]:
    """Labels and weights from a few snippets. A block that holds none has no weight."""
    texts = [" ".join(block.text.split()) for block in structure.blocks]
    good, bad = (
        np.array([any(" ".join(snippet.split()) in text for snippet in snippets) for text in texts])
        for snippets in (wanted, unwanted)
    )
    return 1.0 * good, 0.4 * good / max(good.sum(), 1) + 0.35 * (bad & ~good) / max(bad.sum(), 3)


def name_rows(example: Example) -> Rows:
    structure = example.structure
    weights = structure.totals(example.weights).clip(0)
    labels = structure.totals(example.weights * example.labels) / (weights + 1e-9)
    alike = Counter(structure.traits)
    weights = np.sqrt(weights.clip(max=0.2)) / [alike[traits] ** 0.6 for traits in structure.traits]
    return [names for _, names in structure.traits], labels, weights * (structure.shares < 0.8)


def word_rows(example: Example) -> Rows:
    return opening_words(example.structure), example.labels, np.sqrt(example.weights.clip(max=0.02))


def fit_odds(examples: Sequence[Example], rows_of: Callable[[Example], Rows]) -> list[dict[str, float]]:
    """Log odds for each word by logistic regression: one table without each fold, and last one with all."""
    rows = [rows_of(example) for example in examples]
    hosts = defaultdict(set)
    for example, (lists, _, _) in zip(examples, rows, strict=True):
        for word in set().union(*lists):
            hosts[word].add(example.host)
    vocabulary = sorted(word for word in hosts if len(hosts[word]) >= LEAST_HOSTS)
    counts = CountVectorizer(analyzer=list, vocabulary=vocabulary).transform(
        it for row in rows for it in row[0]
    )
    labels, weights = (np.concatenate([row[part] for row in rows]) for part in (1, 2))
    folds = np.repeat([example.fold for example in examples], [len(row[1]) for row in rows])
    tables = []
    for fold in range(FOLDS + 1):
        used = (folds != fold) & (weights > 1e-4)
        odds = LogisticRegression(max_iter=60).fit(counts[used], labels[used] > 0.5, weights[used]).coef_[0]
        tables.append(
            {word: round(it, 2) for word, it in zip(vocabulary, odds, strict=True) if abs(it) >= LEAST_ODDS}
        )
    return tables


def inputs_of(example: Example, names: dict[str, float], openings: dict[str, float]) -> Floats:
    structure = example.structure
    name_odds = summed(names, [named for _, named in structure.traits])
    return features(structure, example.title, name_odds, summed(openings, opening_words(structure))).T


def fit_network(inputs: Floats, labels: Floats, weights: Floats) -> dict[str, object]:
    """Several small networks, written as one whose output is their mean."""
    mean, spread = inputs.mean(0), inputs.std(0) + 0.1
    chances = np.minimum(1, weights / weights.sum() * SAMPLED_BLOCKS)
    networks = []
    for seed in range(NETWORKS):
        used = np.random.default_rng(seed).random(len(weights)) < chances
        corrected = weights[used] / chances[used]
        network = MLPClassifier(
            HIDDEN_UNITS,
            alpha=PENALTY,
            batch_size=256,
            learning_rate_init=0.002,
            max_iter=EPOCHS,
            random_state=seed,
        )
        networks.append(
            network.fit((inputs[used] - mean) / spread, labels[used] > 0.5, corrected / corrected.mean())
        )
    hidden = np.hstack([network.coefs_[0] for network in networks]) / spread[:, None]
    parts = {
        "hidden": hidden,
        "hidden_bias": np.hstack([network.intercepts_[0] for network in networks]) - mean @ hidden,
        "output": np.vstack([network.coefs_[1] for network in networks])[:, 0] / NETWORKS,
        "output_bias": np.mean([network.intercepts_[1] for network in networks]),
    }
    return {name: np.round(part.astype(float), 3).tolist() for name, part in parts.items()}


def fit(examples: Sequence[Example]) -> dict[str, object]:
    """All the weights. The network sees each page through tables that were fitted without that page."""
    warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is part of the regularisation
    names, openings = fit_odds(examples, name_rows), fit_odds(examples, word_rows)
    inputs = np.vstack([inputs_of(it, names[it.fold], openings[it.fold]) for it in examples])
    labels = np.concatenate([example.labels for example in examples])
    weights = np.concatenate([example.weights for example in examples])
    return {"names": names[-1], "words": openings[-1], **fit_network(inputs, labels, weights)}


def examples() -> Iterator[Example]:
    """The labelled pages, less those of unseen hosts."""
    samples = pages.load(SHARED / "pagetypes" / "pages.jsonl.xz") + pages.load(
        SHARED / "maintext" / pages.PARTS["seen"]
    )
    for sample in samples:
        host, fold = page_types.host(sample), page_types.fold(sample)
        if fold == page_types.UNSEEN_FOLD:
            continue
        tree = parse(sample["html"] if "type" in sample else decode(base64.b64decode(sample["html"]), {}))
        layout = lay_out(tree)
        if not layout.blocks:
            continue
        structure = Structure(layout.blocks, layout.regions)
        if "type" in sample:
            labels, weights = labelled_by_text(structure, sample["text"] or "")
        else:
            labels, weights = labelled_by_snippets(structure, sample["with"], sample["without"])
        if weights.any():
            weights *= TYPE_WEIGHTS.get(sample.get("type"), 1)
            yield Example(host, fold, read_head(tree, sample["url"]).title, structure, labels, weights)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    weights = fit(list(examples()))
    lines = (
        f"{json.dumps(name)}:{json.dumps(part, separators=(',', ':'))}" for name, part in weights.items()
    )
    path = Path(str(files("crawler.extract.html") / WEIGHTS_FILE))
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print(f"Wrote {path.name}")


if __name__ == "__main__":
    main()
