"""Next hops: when a question describes something without naming it, a passage may supply the name.

"What licence has the library that Scrapy uses for networking?" leads to a passage that names Twisted. The
answer is on another page, which may never mention Scrapy, and the query that finds it is "What licence has
Twisted?".
"""

import re
from collections.abc import Sequence

from policies.answers.names import names_in
from policies.answers.parts import parts_of
from policies.answers.results import Finding
from policies.passages.scores import LIKELY_ANSWER
from policies.text.query import query_for
from policies.text.scripts import split_sentences

_MAX_HOPS = 2
_BRIDGES = 3  # passages that are searched for the name
_LEAST_SHARED_TERMS = 2  # between the description and the sentence that names the thing
_MAX_SENTENCE_CHARS = 400
_DESCRIPTION = re.compile(
    r"""\b[Tt]he\ (?:[\w-]+\ ){1,3}?
    (?: (?:that|which|who|whose|whom|where|behind|\w+ed\ (?:by|for|in|to))\b | [A-Z]\w+\ [a-z]+s\b )
    [^,?]*""",
    re.VERBOSE,
)
_PRONOUN = re.compile(r"\b(?:its?|they|their|them|he|his|she|her|that one)\b")


def next_hops(question: str, findings: Sequence[Finding]) -> list[str]:
    """Return the question as it reads with each name that its best passages suggest for what it describes."""
    parts = parts_of(question)
    if len(parts) > 1 and parts[-1].text != parts[-1].query and (pronoun := _PRONOUN.search(parts[-1].text)):
        asking, description, bridging = parts[-1].text, parts[-2].text, parts[-2].query
        before, after = asking[: pronoun.start()], asking[pronoun.end() :]
    elif len(parts) == 1 and (described := _DESCRIPTION.search(question)):
        description, bridging = described[0], question
        before, after = question[: described.start()], question[described.end() :]
    else:
        return []
    bridges = sorted(findings, key=lambda finding: -finding.scores.get(bridging, 0.0))[:_BRIDGES]
    text = "\n".join(it.text for it in bridges if it.scores.get(bridging, 0.0) >= LIKELY_ANSWER)
    query = query_for(description)
    sentences = [sentence[:_MAX_SENTENCE_CHARS] for sentence in split_sentences(text)]
    sentences.sort(key=lambda sentence: -query.mask(sentence).bit_count())
    for sentence in sentences:
        mask = query.mask(sentence)
        if mask.bit_count() < _LEAST_SHARED_TERMS:
            break
        if names := [name.text for name in names_in(sentence) if not query_for(question).mask(name.text)]:
            # The description's last words may be the question's own verb: "Who wrote the book ... made of?"
            rest = [
                word for word in query.keywords[-2:] if not query.mask(word) & mask and not after.strip("?")
            ]
            hops = [" ".join([before.strip(), name, *rest]).strip() + after for name in names[:_MAX_HOPS]]
            return hops if len(query_for(hops[0]).terms) > len(query_for(names[0]).terms) else []
    return []
