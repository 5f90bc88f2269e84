"""Main-text extraction on seven types of page. Pages whose label has no text are left out."""

import argparse
from collections import defaultdict

from bench.answers.tables import markdown
from bench.webs import SHARED
from tests.labelled import page_types, pages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", choices=["unseen", "all"], default="unseen")
    args = parser.parse_args()
    by_type = defaultdict(list)
    for sample in pages.load(SHARED / "pagetypes" / "pages.jsonl.xz"):
        if sample["text"] and (args.hosts == "all" or page_types.fold(sample) == page_types.UNSEEN_FOLD):
            by_type[sample["type"]].append(page_types.score_page(sample))
    groups = [*sorted(by_type.items()), ("all", [score for each in by_type.values() for score in each])]
    rows = []
    for name, scores in groups:
        *figures, halved = page_types.mean(scores)
        rows.append([name, str(len(scores)), *(f"{figure:.3f}" for figure in figures), f"{halved:.1%}"])
    print(markdown(["Type", "Pages", "Precision", "Recall", "F1", "Lose half their words"], rows))


if __name__ == "__main__":
    main()
