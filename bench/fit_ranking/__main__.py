"""Fit the weights of the link ranking on the three webs, and validate them on sites that were held out.

Each round crawls for every question of the seen sites, records the frontier at each choice, and fits on
all the choices so far. The first run also maps each site's links, which takes some minutes.
"""

import argparse
import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

from bench import labels, webs
from bench.fit_ranking import model
from bench.fit_ranking.replay import Replay, replay
from bench.labels import Question
from policies.ranking import score

WEIGHTS_FILE = webs.ROOT / "policies/ranking/weights.toml"
FETCHES = 25
FOLDS = 4
# Where each fitted weight starts, and what it is held near. The other parts state what the webs cannot
# teach, since they have no adverts, few errors, and no live hosts but their own.
START = {
    "relevance": 0.6,
    "similarity": 0.8,
    "search": 0.9,
    "referrer": 0.1,
    "hub": 0.6,
    "pagination": 0.6,
    "share": 0.1,
    "frequency": 0.05,
    "cluster": -0.1,
    "novelty": 0.05,
    "learned": 0.25,
    "depth": 0.2,
    "language": 0.4,
    "housekeeping": 0.4,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask every Nth question")
    parser.add_argument(
        "--validate", action="store_true", help="crawl each site with weights fitted without it"
    )
    parser.add_argument("--write", action="store_true", help=f"store the result in {WEIGHTS_FILE.name}")
    given = parser.parse_args()

    asked = [it for it in labels.questions(*webs.WEBS) if not (it.unseen or it.site in webs.NEEDS_JAVASCRIPT)]
    asked = sorted(asked, key=lambda it: (it.web, it.site))[:: given.every]
    defaults = score.weights({}, recent=False)
    weights, replays = {name: defaults[name] for name in START}, []
    for _ in range(given.rounds):
        replays += crawl_all("Before this round's fit", asked, lambda site, now=weights: now)
        weights = model.fit(replays, START)

    sites = list(dict.fromkeys(it.site for it in asked))
    folds = [sites[i::FOLDS] for i in range(FOLDS)]
    held_out = {
        site: each for fold, each in zip(folds, fit_folds(replays, folds), strict=True) for site in fold
    }
    print(f"\n{'Part':14}{'Weight':>7}  Added loss on held-out sites without it")
    loss = held_out_loss(replays, held_out)
    for name, weight in weights.items():
        without = {site: each | {name: 0.0} for site, each in held_out.items()}
        print(f"{name:14}{weight:7.2f}  {held_out_loss(replays, without) - loss:+.3f}")
    if given.validate:
        crawl_all("Each site held out", asked, held_out.__getitem__)
    if given.write:
        write(model.revelations(replays) | weights)  # "housekeeping" is both a link type and a part


def crawl_all(
    title: str, asked: Sequence[Question], weights_for: Callable[[str], Mapping[str, float]]
) -> list[Replay]:
    """Crawl for each question, and print how often a gold page was fetched.

    Half of the crawls leave the sites' own indexes alone, so that the fit also sees sites without one.
    """
    print(f"\n{title}: gold page within 10 and {FETCHES} fetches")
    replays = []
    for web, questions in groupby(asked, key=lambda it: it.web):
        with webs.serve(web) as server:
            done = [
                replay(
                    it,
                    server.port,
                    weights_for(it.site),
                    FETCHES,
                    site_index=bool(zlib.crc32(it.id.encode()) % 2),
                )
                for it in questions
            ]
        shares = (sum(0 < (it.found_at or 0) <= limit for it in done) / len(done) for limit in (10, FETCHES))
        print(f"  {web:8} {len(done):4} questions", *(f"{share:4.0%}" for share in shares), flush=True)
        replays += done
    return replays


def fit_folds(replays: Sequence[Replay], folds: Sequence[Sequence[str]]) -> list[dict[str, float]]:
    """Return, for each fold of sites, the weights that are fitted without them."""
    return [model.fit([it for it in replays if it.question.site not in fold], START) for fold in folds]


def held_out_loss(replays: Sequence[Replay], weights: Mapping[str, Mapping[str, float]]) -> float:
    """Return the mean loss over sites, each under the weights that were fitted without it."""
    by_site = {site: [it for it in replays if it.question.site == site and it.choices] for site in weights}
    losses = [model.loss(found, weights[site]) for site, found in by_site.items() if found]
    return sum(losses) / len(losses)


def write(values: Mapping[str, float]) -> None:
    """Replace the values that the weights file marks as fitted."""
    text = WEIGHTS_FILE.read_text("utf-8")
    fitted = re.compile(r"^(\w+) = (\S+)  # fitted$", re.M)
    WEIGHTS_FILE.write_text(
        fitted.sub(lambda it: f"{it[1]} = {values.get(it[1], it[2])}  # fitted", text), "utf-8"
    )


if __name__ == "__main__":
    main()
