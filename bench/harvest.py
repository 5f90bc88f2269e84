"""How much of a section a crawl covers, given a broad question and twice the section's size in fetches."""

import argparse
from statistics import mean

from bench import labels
from bench.answers import Crawl, Setup, run
from bench.answers.running import CONTENDERS
from bench.answers.tables import markdown
from bench.webs import Place

FORAGE_OPTIONS = {"delay": 0, "patience": 0}


def coverage(crawl: Crawl) -> tuple[float, float]:
    """Return the shares of the section's pages that were fetched, and that are in the export."""
    section = {place.page() for place in crawl.question.gold}
    fetched = {request.place.page() for request in crawl.requests}
    cited = {Place.at(url).page() for it in crawl.exported for url in (it["url"], *it.get("also_at", ()))}
    return len(section & fetched) / len(section), len(section & cited) / len(section)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crawlers", nargs="+", choices=CONTENDERS, default=["forage", "best-first-text"])
    rows = []
    for name in parser.parse_args().crawlers:
        options = FORAGE_OPTIONS if name == "forage" else {}
        crawls = [run([topic], Setup(name, 2 * len(topic.gold), options))[0] for topic in labels.topics()]
        for unseen in (False, True):
            shares = [coverage(it) for it in crawls if it.question.unseen == unseen]
            title = f"{CONTENDERS[name].title}, {'unseen' if unseen else 'seen'} sites"
            rows.append(
                [title, len(shares), *(f"{mean(column):.0%}" for column in zip(*shares, strict=True))]
            )
    print(markdown(["Crawls", "Topics", "Section fetched", "Section in the export"], rows))


if __name__ == "__main__":
    main()
