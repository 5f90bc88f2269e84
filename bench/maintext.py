"""Main-text extraction on news and blog pages, beside trafilatura."""

import argparse
import time

from bench import peers
from bench.answers.tables import markdown
from bench.webs import SHARED
from tests.labelled import pages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=pages.PARTS, default=["unseen"])
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    rows = []
    for part in args.parts:
        samples = pages.load(SHARED / "maintext" / pages.PARTS[part])
        pages.extract(samples[0])  # pays for the imports
        started = time.process_time()
        texts = [pages.extract(sample).text for sample in samples]
        results = {"Forage, with links and dates": (texts, time.process_time() - started)}
        if not args.no_peers:
            results |= peers.run("scrapy", peers.SCRIPTS / "trafilatura_text.py", samples)
        for name, (texts, seconds) in results.items():
            figures = (f"{figure:.3f}" for figure in pages.score_text(samples, texts))
            rows.append([name, f"{len(samples)} {part}", *figures, f"{1000 * seconds / len(samples):.1f}"])
    print(markdown(["Extractor", "Pages", "Precision", "Recall", "F1", "CPU ms a page"], rows))


if __name__ == "__main__":
    main()
