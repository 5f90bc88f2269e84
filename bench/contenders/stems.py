"""Words as a careful user of BM25 would prepare them: lower case, without stop words, and stemmed."""

import re

import Stemmer

STEMMER = Stemmer.Stemmer("english")
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be but by can did do does for from how i if in into is it my no not of on or "
        "should that the their then there these they this to was what when where which who why will with",
    )
)


def stems(text: str) -> list[str]:
    return STEMMER.stemWords([word for word in re.findall(r"\w+", text.lower()) if word not in STOP_WORDS])
