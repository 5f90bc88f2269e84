"""A floor under the quality of link ranking: small sites of common shapes, and the fetches that they take.

The titles and questions are model-written, and the weights were not fitted on them.
"""

import itertools

import pytest

import crawler
from tests.crawler.engine.test_choices import page, prose

BUDGET = 12
# A page's title, a question in its words, and a question in other words.
SUBJECTS = [
    (
        "Pruning apple trees in winter",
        "When should apple trees be pruned?",
        "When do I cut back a fruit orchard?",
    ),
    ("Fixing a leaking kitchen tap", "How do I fix a leaking tap?", "Why does my faucet drip?"),
    (
        "Renewing a passport by post",
        "How is a passport renewed?",
        "My travel document has expired. What now?",
    ),
]
TOPICS = "choir chess football pottery museum library parking swimming theatre cycling knitting painting"
FORMS = (
    "Notes from the {} meeting",
    "New {} timetable for spring",
    "Ten years of {} in town",
    "Our {} prize night",
)
OTHERS = [form.format(topic) for form in FORMS for topic in TOPICS.split()]
TITLES = [*OTHERS[:20], SUBJECTS[0][0], *OTHERS[20:35], SUBJECTS[1][0], *OTHERS[35:], SUBJECTS[2][0]]
MENU = [("/about", "About"), ("/contact", "Contact"), ("/privacy", "Privacy policy"), ("/shop", "Shop")]


def articles(path, more=lambda n: []):
    """Return links to every article, and the articles' pages."""
    links = [(path.format(n), title) for n, title in enumerate(TITLES)]
    return links, {href: page(*MENU, *more(n), text=prose(n)) for n, (href, _) in enumerate(links)}


def blog():
    links, pages = articles(
        "/post/{}/", lambda n: [(f"/post/{n}/?replytocom={i}", "Reply") for i in range(3)]
    )
    return links, pages | {"/": page(*links[:10], *MENU, ("/old", "Archives")), "/old": page(*links)}


def forum():
    links, pages = articles("/topic?t={}")
    for n in range(6):
        authors = [(f"/member/{n}{i}", f"user{i}") for i in range(9)]
        orders = [(f"/board?sort={key}&start={9 * n}", key) for key in ("replies", "views", "date")]
        following = [(f"/board?start={9 * n + 9}", "Next")] * (n < 5)
        pages[f"/board?start={9 * n}"] = page(*orders, *authors, *links[9 * n : 9 * n + 9], *following)
    return links, pages | {"/": page(*MENU, ("/board?start=0", "General discussion"))}


def wiki():
    def tools(n):
        return [(f"/w?title={n}&{query}", TITLES[n]) for query in ("action=history", "oldid=1", "diff=prev")]

    links, pages = articles("/wiki/{}", tools)
    sections = {
        f"/wiki/Category:{name}": page(*links[i::3]) for i, name in enumerate(("Town", "Home", "Misc"))
    }
    views = [link for n in range(len(TITLES)) for link in tools(n)[:1]]
    home = page(*links[:8], *views, *MENU, *((path, path[15:]) for path in sections))
    return links, pages | sections | {"/": home}


@pytest.mark.parametrize(("models", "wording", "floor"), [("none", 1, 9), ("local", 2, 7)])
def test_most_pages_are_reached_within_a_few_fetches(site, tmp_path, models, wording, floor):
    missed = []
    for shape, subject in itertools.product((blog, forum, wiki), SUBJECTS):
        links, pages = shape()
        site.pages = pages | {path: page(text=prose(path)) for path, _ in MENU}
        site.log.clear()
        db = tmp_path / f"{shape.__name__} {subject[0]}.db"
        crawler.crawl(
            subject[wording], site.url, db=db, models=models, delay=0, max_pages=BUDGET, concurrency=1
        )
        if links[TITLES.index(subject[0])][0] not in site.fetched:
            missed.append((subject[wording], site.fetched))
    assert 9 - len(missed) >= floor, missed
