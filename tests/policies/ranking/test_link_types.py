import pytest

from policies.ranking import link_types, versions
from policies.ranking.candidate import Candidate, Mark
from policies.ranking.link_types import LinkType


@pytest.mark.parametrize(
    ("label", "path", "expected"),
    [
        ("Archives", "/x", LinkType.INDEX),
        ("Inhaltsverzeichnis", "/x", LinkType.INDEX),
        ("All recipes", "/x", LinkType.INDEX),
        ("View more", "/blog/archives/index.html", LinkType.INDEX),
        ("Body mass index", "/bmi", LinkType.MENU),
        ("All rights reserved", "/x", LinkType.HOUSEKEEPING),
        ("alice", "/user/17", LinkType.HOUSEKEEPING),
        ("Soups", "/category/soups/", LinkType.SECTION),
        ("May", "/2020/05/", LinkType.SECTION),
        ("Issue 12: spring", "/12/", LinkType.SECTION),
        ("How we keep a user's privacy at home", "/privacy", LinkType.ARTICLE),
        ("Permanent link", "/w/index.php?title=A&oldid=7", LinkType.VIEW),
        ("Old revisions", "/doku.php?id=a&do=revisions", LinkType.VIEW),
        ("Reply", "/post/?replytocom=3", LinkType.VIEW),
        ("blame", "/repo/blame/a.md", LinkType.VIEW),
        ("print", "/functions/print/", LinkType.VIEW),
        ("Logging", "/api/log/", LinkType.MENU),
        ("Opening hours", "/index.php?action=view&id=3", LinkType.MENU),
    ],
)
def test_a_link_has_a_type(label, path, expected):
    assert link_types.link_type(Candidate(f"https://example.org{path}", label), path) == expected


def test_where_a_link_stands_is_part_of_its_group():
    in_menu = Candidate("https://example.org/a", "Soup")
    assert link_types.group_of(in_menu, "/a") == link_types.group_of(in_menu, "/b/")
    assert link_types.group_of(in_menu, "/a") != link_types.group_of(in_menu.marked(Mark.IN_TEXT), "/a")


def test_labels_that_say_nothing_are_not_shown_to_the_models():
    assert link_types.subject("Next | Descaling | 2 | Read more » | Español") == "Descaling"


@pytest.mark.parametrize(
    ("path", "canonical", "is_copy"),
    [
        ("/print/7", "https://example.org/story/7", True),
        ("/v1/guide", "https://example.org/latest/guide", True),
        ("/?replytocom=1", "https://example.org/", True),
        ("/guide/index.html", "https://example.org/guide/", False),
        ("/guide", "http://www.example.org/guide/", False),
        ("/guide", "https://example.org/", False),
        ("/news/page/2/", "https://example.org/news/", False),
    ],
)
def test_a_canonical_link_is_believed_unless_it_is_a_common_mistake(path, canonical, is_copy):
    assert versions.original(f"https://example.org{path}", canonical) == (canonical if is_copy else None)
