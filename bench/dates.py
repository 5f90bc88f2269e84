"""Publication dates on labelled news and blog pages, beside htmldate."""

import argparse
import time

from bench import peers
from bench.answers.tables import markdown
from bench.webs import SHARED
from tests.labelled import pages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=pages.PARTS, default="unseen")
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    samples = pages.load(SHARED / "dates" / pages.PARTS[args.part])
    pages.extract(samples[0])  # pays for the imports
    started = time.process_time()
    extracted = list(map(pages.extract, samples))
    seconds = time.process_time() - started

    published = [page.published for page in extracted]
    # htmldate gives one date for a page, and the labels take an update where a page shows nothing else.
    either = [page.published or page.modified for page in extracted]
    results = {
        "Forage's `published`, with text and links": ([it and it.value for it in published], seconds),
        "The same, or else `modified`": ([it and it.value for it in either], seconds),
    }
    if not args.no_peers:
        modes = peers.run("htmldate", peers.SCRIPTS / "htmldate_dates.py", samples)
        results |= {f"htmldate, {mode}": (it["dates"], it["seconds"]) for mode, it in modes.items()}
    rows = []
    for name, (days, seconds) in results.items():
        accuracy, precision, _ = pages.score_dates(samples, days)
        rows.append([name, f"{accuracy:.3f}", f"{precision:.3f}", f"{1000 * seconds / len(samples):.1f}"])
    print(
        markdown([f"{len(samples)} {args.part} pages", "Accuracy", "Precision", "CPU ms a page"], rows), "\n"
    )

    rows = []
    for level in ("high", "medium", "low"):
        days = [it.value if it and it.confidence == level else None for it in published]
        _, precision, given = pages.score_dates(samples, days)
        rows.append([level, given, f"{precision:.1%}"])
    print(markdown(["Confidence", "Pages", "Right"], rows))


if __name__ == "__main__":
    main()
