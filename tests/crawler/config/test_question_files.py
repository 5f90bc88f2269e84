"""Files of questions, as people save them."""

import io

import pytest

import crawler
from crawler.config.question_files import read_questions
from tests.crawler.engine.sites import FLAGS, QUESTION, command, crawl, hub

ONE, TWO = "If it rains, is the café open?", '1,000 users: what does "busy" mean?'
QUOTED = '"' + TWO.replace('"', '""') + '"'


def read(data):
    file = io.BytesIO(data)
    file.name = "questions.csv"
    return read_questions(file)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        f"{ONE}\n{TWO}",
        f"{ONE}\r\n\r\n  {TWO}  \r\n",
        f"# Mine\rStill open:\r- {ONE}\r---\r* [ ] {TWO}\r",
        f"1. {ONE}\nQ2) {TWO}\n",
        f"Questions\n{ONE}\n{QUOTED}\n",
        f'"{ONE}",,\n{QUOTED},,\n,,\n',
        f'Our list\nid,Question,owner\n1,"{ONE}",Ann\n2,{QUOTED},\n',
        f"sep=;\nquestion;owner\n{ONE};Ann\n{QUOTED};Bo\n",
        f"1\t{ONE}\tAnn\n2\t{TWO}\tBo\n",
        f"| No | Question |\n|---|---|\n| 1 | {ONE} |\n| 2 | {TWO} |\n",
    ],
)
def test_every_way_of_saving_gives_the_same_questions(text, encoding):
    assert read(text.encode(encoding)) == [ONE, TWO]


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"# none\n", "holds no question"),
        (b"PK\3\4\0\0", "not a text file"),
        (b"topic,owner\nRain,Ann", "several columns"),
        (b"?" * 1_000_001, "limit of 1 MB"),
    ],
    ids=["empty", "workbook", "columns", "large"],
)
def test_a_file_without_questions_is_refused(data, said):
    with pytest.raises(crawler.UsageError, match=said):
        read(data)


def test_a_file_adds_its_questions_once_each(site, tmp_path):
    site.pages, listed = hub(1), tmp_path / "questions.txt"
    listed.write_text(f"{ONE}\n{QUESTION}\n{TWO}\n", encoding="utf-8")
    run = command("crawl", QUESTION, site.url, "--db", tmp_path / "a.db", "--questions", listed, *FLAGS)
    assert run.returncode == 0, run.stderr
    assert crawler.resume(tmp_path / "a.db").status.questions == (QUESTION, ONE, TWO)
    for name, questions in (("b.db", listed), ("c.db", [ONE, TWO])):
        assert crawl(tmp_path / name, site, questions=questions).status.questions == (QUESTION, ONE, TWO)
