import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.text.query import MAX_TERMS, Query


def found(question, text):
    query = Query(question)
    return {term for bit, term in enumerate(query.terms) if query.mask(text) >> bit & 1}


def test_terms_are_distinct_stems_without_stop_words():
    query = Query("How do I index the indexes of my running queries?")
    assert query.terms == ("index", "run", "queri")
    assert query.keywords == ("index", "indexes", "running", "queries")


def test_a_question_of_stop_words_keeps_them():
    assert Query("To be or not to be").terms == ("to", "be", "or", "not")
    assert "who" in Query("What does the WHO recommend?").terms


def test_keywords_hold_no_search_operator():
    assert Query("What does git diff -S do?").keywords == ("git", "diff", "S")


def test_a_very_long_question_still_fits_a_mask():
    question = " ".join(f"word{n}x" for n in range(500))
    assert len(Query(question).terms) == MAX_TERMS
    assert Query(question).mask(question) < 2**63


@pytest.mark.parametrize(
    "text",
    [
        "/docs/connection-pooling.html",
        "connection_pool",
        "ConnectionPool",
        "db.connection.pool",
        "sql-connectionpool.html",
        "?q=connection%20pools",
        "CONNECTIONS (pooled)",
    ],
)
def test_terms_are_found_in_urls_and_code(text):
    assert found("pooling connections", text) == {"pool", "connect"}


def test_a_term_inside_another_word_is_no_match():
    assert found("cat pool", "concatenate the spool") == set()
    assert Query("cat pool").hits("concatenate the spool") == []


def test_an_identifier_counts_whole_and_in_parts():
    assert found("max_connections", "maxConnections") == {"maxconnect", "max", "connect"}
    assert found("max_connections", "a connection") == {"connect"}


@pytest.mark.parametrize(
    ("question", "same", "other"),
    [("C++", "in C++,", "in C,"), ("3.11", "since 3.11.", "3.1 or 11"), ("-S", "-S<text>", "it's x-s")],
)
def test_symbols_that_change_a_name_are_kept(question, same, other):
    assert found(question, same)
    assert not found(question, other)


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Wie sichere ich die Datenbanken?", "Eine Datenbankdatei sichern"),
        ("¿Cómo configurar los servidores?", "configuración del servidor"),
        ("Как настроить серверы?", "настроил сервера"),
        ("如何设置代理", "在这里设置代理服务器"),
        ("プロキシを設定するには", "設定：プロキシ"),
    ],
)
def test_other_languages_match_in_their_own_way(question, text):
    query = Query(question)
    assert found(question, text) == set(query.terms)
    in_hits = 0
    for _, mask in query.hits(text):
        in_hits |= mask
    assert in_hits == query.mask(text)


def test_hits_give_positions_in_the_original_text():
    text = "İİİ Queries, and a subQuery"
    assert [at for at, _ in Query("query").hits(text)] == [text.index("Queries"), text.rindex("Query")]


@given(st.text(max_size=60), st.text(max_size=200))
def test_any_question_and_text_give_masks_within_the_terms(question, text):
    query = Query(question)
    masks = [query.mask(text), *(mask for _, mask in query.hits(text))]
    assert all(mask >> len(query.terms) == 0 for mask in masks)
    assert query.mask(" ".join(query.keywords)) or not query.terms or "-" in question


def test_a_compound_of_stop_words_is_a_term():
    assert Query("Which how-to guides are there?").mask("/howto/index.html")
