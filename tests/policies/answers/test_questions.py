"""A question's names, parts and next hops."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.answers.hops import next_hops
from policies.answers.names import names_in
from policies.answers.parts import MAX_PARTS, parts_of
from policies.answers.results import Finding


@pytest.mark.parametrize(
    ("question", "names"),
    [
        ("How do I keep basil alive?", []),
        ("Does Tessel Island have a ferry to Port Ellen?", ["Tessel Island", "Port Ellen"]),
        ("It rains. Where is the shelter?", []),
        ("What is new in Gearbox 3.14?", ["Gearbox 3.14"]),
        ("Why is 0.1 plus 0.2 not 0.3?", []),
        ("what do --dry-run, max_age and toString do in C++?", ["--dry-run", "max_age", "toString", "C++"]),
        ("How To Bake Bread Without Yeast", []),
        ("HOW DO I BAKE BREAD?", []),
        ("Wie lange muss der Teig in der KitchenAid kneten?", ["KitchenAid"]),
        ("在树莓派上如何安装 nginx 服务器？", ["nginx"]),
    ],
)
def test_names_are_told_by_capitals_digits_and_script(question, names):
    assert [name.text for name in names_in(question)] == names


@pytest.mark.parametrize(
    ("name", "present", "absent"),
    [
        ("QUIC", "over quic, and", "a quick start"),
        ("Gearbox 3.14", "Gearbox, version 3.14.2", "Gearbox has pi as 3.1415, since 13.14"),
        ("max_age", "Max-Age", "the maximum age"),
        ("URLs", "one URL", "hurls"),
        ("Postgres", "PostgreSQL", "a post"),
        ("C++", "in C++17", "in C"),
    ],
)
def test_a_name_is_found_in_its_other_forms_and_not_inside_other_words(name, present, absent):
    [found] = names_in(f"what about {name}?")
    assert found.is_in(present)
    assert not found.is_in(absent)


@pytest.mark.parametrize(
    "question",
    [
        "How do I peel and slice a mango?",
        "When and where was the treaty signed?",
        "My dough is flat, and it smells sour. What went wrong?",
        "I have a gas oven, and how do I light it?",
        "Can Tessel and Ellen share a ticket?",
        'What does "why?" mean here?',
        "What happens if the oven is cold, and the dough is wet?",
    ],
)
def test_a_question_that_asks_one_thing_stays_whole(question):
    assert parts_of(question) == ((question, question),)


@pytest.mark.parametrize(
    ("first", "joint", "second"),
    [
        ("How long does sourdough bread rise?", " ", "Which ferry takes dogs to the island?"),
        ("How long does sourdough bread rise?", " And also, ", "which ferry takes dogs to the island?"),
        ("How long does sourdough bread rise", ", and ", "can I take dogs on the island ferry?"),
        ("How long does sourdough bread rise", " and ", "which ferry takes dogs to the island?"),
        ("How long does sourdough bread rise", ", and ", "on Tessel, which ferry takes dogs?"),
        ("Wie lange muss der Teig gehen", ", und ", "welche Fähre nimmt Hunde zur Insel mit?"),
        ("酸面包需要发酵多久？", "", "哪一班渡轮可以带狗上岛？"),
    ],
)
def test_joined_questions_are_parted(first, joint, second):
    assert parts_of(first + joint + second) == ((first, first), (second, second))


def test_a_part_that_leans_on_the_last_gets_its_subject():
    _, second = parts_of("Who built the Tessel lighthouse, and when was it closed?")
    assert second == ("when was it closed?", "Who built the Tessel lighthouse, when was it closed?")


def test_each_name_in_a_comparison_is_a_part():
    parts = parts_of("How do Oak and Pine differ in resisting damp, and what does Varnex do about it?")
    assert [part.text for part in parts] == ["Oak", "Pine", "what does Varnex do about it?"]
    assert [[name.text for name in names_in(part.query)] for part in parts] == [["Oak"], ["Pine"], ["Varnex"]]
    assert all("resisting damp" in part.query for part in parts)


@pytest.mark.parametrize(
    ("question", "queries"),
    [
        ("How do Oak and teak differ in taking oil?", ["How do Oak taking oil?", "How do teak taking oil?"]),
        ("teak vs Oak for decks?", ["teak for decks?", "Oak for decks?"]),
        ("What is the difference between oil and wax?", ["What is the difference between oil and wax?"]),
    ],
)
def test_a_plain_word_that_is_compared_with_a_name_is_a_part(question, queries):
    assert [part.query for part in parts_of(question)] == queries


PIECES = [
    "what ",
    "is ",
    "it",
    "? ",
    "？",
    ", ",
    "; ",
    "and ",
    "Oak ",
    "differ ",
    "the ",
    "that ",
    "3.1",
    "面",
    "İ",
]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=40).map("".join).filter(str.strip))
def test_any_question_has_a_few_distinct_parts(question):
    parts = parts_of(question)
    assert 1 <= len(parts) == len({part.query for part in parts}) <= MAX_PARTS
    assert all(part.text.strip() and part.text in question for part in parts)
    assert len(next_hops(question, [Finding(1, question + " So Elm.", "", {parts[0].query: 0.9})])) <= 2


BRIDGE = "Tickets are sold on board. The island ferry is run by the company Seaways, all year round."


@pytest.mark.parametrize(
    ("question", "hop"),
    [
        ("Who founded the company that runs the island ferry?", "Who founded Seaways?"),
        ("Where was the company that runs the island ferry founded?", "Where was Seaways founded?"),
        ("Which company runs the island ferry, and who founded it?", "who founded Seaways?"),
    ],
)
def test_a_name_in_a_good_passage_takes_the_place_of_its_description(question, hop):
    query = parts_of(question)[0].query
    assert next_hops(question, [Finding(1, BRIDGE, "", {query: 0.7})]) == [hop]
    assert next_hops(question, [Finding(1, BRIDGE, "", {query: 0.4})]) == []


def test_a_question_that_describes_nothing_has_no_next_hop():
    question = "Who runs the island ferry?"
    assert next_hops(question, [Finding(1, BRIDGE, "", {question: 0.9})]) == []
