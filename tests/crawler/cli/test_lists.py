import csv
import io
from contextlib import suppress
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.config import list_files
from crawler.config.list_files import read_patterns, read_seeds
from policies.errors import UsageError

A, B = "https://a.example/x", "bücher.example/y"
COMMA = "https://a.example/wiki/Washington,_D.C."


def saved(content, name="list.txt"):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    file.name = name
    return file


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings_change_nothing(encoding, newline):
    assert read_seeds(saved(f"{A}{newline}{B}{newline}".encode(encoding))) == [A, B]


@pytest.mark.parametrize(
    "text",
    [
        f"# mine\n\n  {A}  # the docs, mostly\n\t{B}\xa0\n{A}",
        f'"{A}",\n“{B}”\n',
        f"- <{A}>\n2. '{B}'\n",
        f"```\n{A}\u200b\n\ufeff{B}\n```\n",
        f"URL\n{A}\n{B}\n",
        f"Reading list\n\nWebsites to crawl:\n{A}\n{B}\n",
        f'name,url,score\n"Docs, main",{A},1.5\nNode.js,{B},2\nnot yet,,\n,,\n',
        f"sep=;\nExport\nTitel;Adresse\nNode.js;{A}\nVue.js;{B}\n",
        f"제목\t주소\n문서\t{A}\n책\t{B}\n",
        f"source url,url\nhttps://c.example,{A}\nhttps://d.example,{B}\n",
        f'url,notes\n{A},"two\n\nlines, see https://c.example"\n{B},\n',
        f"1,{A},The docs\n2,{B},Books\n",
        f"{A},,\n{B},,\n",
        f"| name | link |\n|---|---|\n| docs | {A} |\n| books | {B} |\n",
    ],
)
def test_lists_and_tables_give_their_addresses(text):
    assert read_seeds(saved(text)) == [A, B]


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        (COMMA, "list.txt", [COMMA]),
        (f"url\n{COMMA}", "list.csv", [COMMA]),
        (f'"{COMMA}"\n{A}', "list.csv", [COMMA, A]),
        (f"{A};docs\n{B};books", "list.csv", [A, B]),
        (
            f"{A}#part;2\nuser:secret@a.example:8080/",
            "list.txt",
            [f"{A}#part;2", "user:secret@a.example:8080/"],
        ),
        (
            "localhost:8000\n[::1]/a\n10.0.0.7\nwiki:8080",
            "list.txt",
            ["localhost:8000", "[::1]/a", "10.0.0.7", "wiki:8080"],
        ),
    ],
)
def test_separators_inside_an_address_are_told_from_those_between_cells(text, name, expected):
    assert read_seeds(saved(text, name)) == expected


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (f"{A}\n\nexampleorg\n", "list.txt", "list.txt, line 3: 'exampleorg'"),
        (f"exampleorg\n{A}\n", "list.txt", "line 1: 'exampleorg'"),
        (f"{A}\n{A} {B}\n", "list.txt", "line 2: .* not one web address"),
        (f"{B}\n{A},{A}\n", "list.txt", "line 2: .* not one web address"),
        (f"{A}\n3.5\n", "list.txt", "line 2"),
        (f"{A}\nme@a.example\n", "list.txt", "line 2"),
        (f"{A}\nftp://a.example\n", "list.txt", "line 2: .* not an http"),
        (f"{A}{'x' * 2000}", "list.txt", "line 1: .* 2,000 characters"),
        ("a.example, b.example\n", "list.txt", "line 1: several columns"),
        (f"from,to\n{A},{B}\n", "list.csv", "line 1: several columns"),
        (f"name,url\ndocs,{COMMA}\n", "list.csv", "line 2: more cells"),
        (f"{B}\n{A},docs\n", "list.csv", "line 2: .* add a header"),
        (f'url,notes\n{A},"never closed\n{B},books\n', "list.csv", "line 2: .* quotation mark"),
        (f"{A}\n{B}".encode("cp1252"), "list.txt", "line 2: .* UTF-8"),
        (b"PK\x03\x04\x14\0\0\0", "list.xlsx", "save it as CSV"),
        ("url\n# none yet\n", "list.txt", "holds no web address"),
    ],
)
def test_what_cannot_be_read_surely_is_refused_with_its_line(content, name, message):
    with pytest.raises(UsageError, match=message):
        read_seeds(saved(content, name))


@pytest.mark.parametrize("entry", ["https://me:hunter2@a.example/a b", "me:hunter2@a.example/a b"])
def test_an_error_shows_no_password(entry):
    with pytest.raises(UsageError) as refusal:
        read_seeds(saved(entry))
    assert "hunter2" not in str(refusal.value)


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(list_files, "MAX_LIST_BYTES", 100)
    with pytest.raises(UsageError, match="larger than the limit"):
        read_seeds(saved(f"{A}\n" * 10))


def test_a_blocklist_holds_hosts_prefixes_globs_and_hosts_file_lines():
    text = """
        127.0.0.1\tlocalhost localhost.localdomain
        ::1 ip6-localhost
        0.0.0.0 0.0.0.0
        0.0.0.0\tads.example track.example # both
        .squid.example
        *.cdn.example
        shop.example/cart/
        */login*
        10.1.2.3
    """
    assert read_patterns(saved(text)) == [
        *("ads.example", "track.example", "squid.example"),
        *("*.cdn.example", "shop.example/cart/", "*/login*", "10.1.2.3"),
    ]


@pytest.mark.parametrize(
    "entry", ["||ads.example^", "/private/", "a.example b.example", "*.a.example, b.example"]
)
def test_a_blocklist_entry_that_would_ban_nothing_is_refused(entry):
    with pytest.raises(UsageError, match="line 2"):
        read_patterns(saved(f"c.example\n{entry}\n"))


def test_only_a_list_with_a_comment_is_taken_as_meant_to_be_empty():
    assert read_patterns(saved("# nothing is banned\n")) == []
    with pytest.raises(UsageError, match="is empty"):
        read_patterns(saved(""))


def test_a_copy_of_the_bundled_gated_list_is_read_whole():
    text = files("policies.ranking").joinpath("gated-hosts.txt").read_text(encoding="utf-8")
    assert set(read_patterns(saved(text))) == {line for line in text.splitlines() if line[:1].isalnum()}


@given(
    st.lists(
        st.from_regex(r"https://[a-z]{1,5}\.example/[a-z,;|=?]{0,8}[a-z]", fullmatch=True),
        min_size=1,
        unique=True,
    ),
    st.text(' ab,;"\n', max_size=8),
    st.sampled_from(",;\t"),
)
def test_a_column_that_a_spreadsheet_wrote_comes_back(urls, note, delimiter):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([("note", "URL"), *((note, url) for url in urls)])
    assert read_seeds(saved(out.getvalue(), "list.csv")) == urls


@given(st.lists(st.sampled_from([A, B, "url", "*", "0.0.0.0", *',;|\t\n\n "#@:[']), max_size=14).map("".join))
def test_any_text_gives_entries_from_the_file_or_a_usage_error(text):
    for read in (read_seeds, read_patterns):
        with suppress(UsageError):
            assert all(entry.replace('"', "") in text.replace('"', "") for entry in read(saved(text)))


@given(st.lists(st.sampled_from([A, B, "", "  ", "# a note"]), max_size=8).filter(lambda lines: A in lines))
def test_a_list_of_valid_lines_is_never_refused(lines):
    assert set(read_seeds(saved("\n".join(lines)))) == {A, B} & set(lines)
