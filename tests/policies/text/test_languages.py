"""Telling a text's language, and using the one that a user states."""

import pickle
import subprocess
import sys

import pytest
import Stemmer

from policies.text.languages import LANGUAGES, Question, language_of
from policies.text.query import query_for


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "MIT licence compatibility"),
        ("en", "Los Angeles to Las Vegas train"),
        ("en", "de facto standard"),
        ("en", "Is the café open?"),
        ("en", "What does the character 水 mean in this old text?"),
        ("en", ""),
        ("uk", "Скільки триває переправа поромом?"),
        ("ru", "Сколько длится переправа на пароме?"),
        ("bg", "Колко време продължава пътуването с ферибот?"),
        ("cs", "Jak dlouho trvá plavba trajektem?"),
        ("pl", "Jak długo trwa rejs promem?"),
        ("fi", "Kuinka kauan lauttamatka kestää?"),
        ("fi", "Milloin lautta saapuu?"),
        ("da", "Hvor lang tid tager færgen?"),
        ("hu", "Mennyi ideig tart a kompút?"),
        ("he", "כמה זמן נמשכת ההפלגה?"),
        ("fa", "سفر با کشتی چقدر طول می‌کشد؟"),
        ("ar", "كم تستغرق رحلة العبارة؟"),
        ("de", "Was bedeuten KERNELS und SUBSYSTEMS in udev-Regeln?"),
        ("fr", "Comment configurer le serveur ?"),
        ("ja", "mod_cgid の設定は mod_cgi とどこが違いますか？"),
        ("zh", "如何在 Python 中读取文件"),
        ("ko", "아파치 설정 파일"),
    ],
)
def test_a_questions_language_is_recognised(language, text):
    assert language_of(text) == language


def test_a_declaration_settles_a_doubt_but_does_not_outweigh_the_text():
    assert language_of("Tog til Bergen", "nb-NO") == "no"
    assert language_of("Tog til Bergen", "da") == "da"
    assert language_of("Die Fähre legt um sieben Uhr ab, und sie ist am Abend wieder da.", "en-US") == "de"


def test_a_stated_language_overrules_the_guess_in_any_process():
    stated = pickle.loads(pickle.dumps(Question("die Fahrten", "en")))
    assert (query_for("die Fahrten").language, query_for(stated).language) == ("de", "en")
    assert query_for(stated).keywords == ("die", "Fahrten")


def test_english_does_not_load_the_model():
    script = "import sys; from policies.text.languages import language_of as of; of('How long is it?'); "
    subprocess.run([sys.executable, "-c", script + "sys.exit('py3langid' in sys.modules)"], check=True)


def test_every_stemmer_exists():
    assert all(Stemmer.Stemmer(it.stemmer).stemWord("x") for it in LANGUAGES.values() if it.stemmer)
