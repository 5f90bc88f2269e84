"""Reconciling a new read of a page with the passages that were saved from it."""

from collections.abc import Sequence
from dataclasses import replace

from crawler.page import Page
from policies.passages.revisions import NewText, Stretch
from policies.passages.scores import LIKELY_ANSWER
from policies.politeness import outages
from policies.politeness.outages import Rewrite
from storage.frontier.outcomes import NewPassage, Outcome, Revision, SavedPassage


def reread(outcome: Outcome, page: Page, first_question: int) -> Outcome:
    """Turn an outcome's picks, made for the questions from `first_question` on, into changes.

    The passages of earlier questions are left alone.
    """
    claim, known, facts = outcome.claim, outcome.claim.known, outcome.page
    assert known and facts
    text = NewText(page.text, known.line_hashes)
    added: list[NewPassage] = []
    moved: list[SavedPassage] = []
    replaced: list[int] = []
    for asked in range(first_question, max(facts.questions, known.questions)):
        saved = [each for each in claim.saved if each.question_id == asked]
        picks = [each for each in outcome.passages if each.question_id == asked]
        is_new_to_page = asked >= known.questions
        new, revision = _revise(page, NewText(page.text, None) if is_new_to_page else text, saved, picks)
        added += new if asked < facts.questions else []  # else the page has left the dates asked for
        moved += revision.moved
        replaced += revision.replaced

    revision = Revision(facts.text_hash, moved, replaced)
    if facts.text_hash == known.text_hash:
        return replace(outcome, passages=added, revision=revision)
    if first_question:  # the next refresh is still to find the change, for the earlier questions
        facts = facts._replace(text_hash=known.text_hash, line_hashes=known.line_hashes)
        facts = facts._replace(etag=known.etag, last_modified=known.last_modified)
    return replace(
        outcome, page=facts, passages=added, revision=revision, rewrite=_rewrite(outcome, page, text)
    )


def _revise(
    page: Page, text: NewText, saved: Sequence[SavedPassage], picks: Sequence[NewPassage]
) -> tuple[list[NewPassage], Revision]:
    """The passages to add for one question, and what becomes of those that it had."""
    if not (saved or picks):
        return [], Revision()
    standing: dict[SavedPassage, Stretch] = {}
    edited: list[Stretch] = []
    for each in saved:
        if found := text.find(each.text):
            stretch = Stretch(found.start, found.end, each.score, each.heading, each.details)
            if found.intact:
                standing[each] = stretch
            else:
                edited.append(stretch)
    picked = [Stretch(each.start, each.end, each.score, each.heading, each.details) for each in picks]
    new = text.additions(list(standing.values()), edited, picked)
    kept = {each: at for each, at in standing.items() if not any(n.start <= at.start < n.end for n in new)}
    asked = (saved or picks)[0].question_id
    added = [
        NewPassage(asked, start, end, page.text[start:end], heading, page.pdf_page(start), score, details)
        for start, end, score, heading, details in new
    ]
    moved = [
        each._replace(start=start, end=end, pdf_page=page.pdf_page(start))
        for each, (start, end, *_) in kept.items()
        if page.text[start:end] == each.text
    ]
    return added, Revision(moved=moved, replaced=[each.id for each in saved if each not in kept])


def _rewrite(outcome: Outcome, page: Page, text: NewText) -> Rewrite | None:
    """Describe a changed page that cannot be recognised, and so may be a notice. None if it can."""
    claim, known = outcome.claim, outcome.claim.known
    assert known
    best_before = max((each.score for each in claim.saved), default=0.0)
    best = max((each.score for each in outcome.passages), default=0.0)
    answers = best >= LIKELY_ANSWER or best >= best_before > 0
    same_title, is_long = page.title == known.title, len(page.text) > outages.NOTICE_CHARS
    if (answers and not claim.refreshing) or (same_title and is_long and not claim.saved):
        return None  # nothing is at stake
    saved, keeps_lines = [each.text for each in claim.saved], text.keeps_most_lines()
    found = sum(len(each) for each in saved if text.find(each))
    # On a short page, the lines that are left may be only the site's template.
    if 2 * found > sum(map(len, saved)) or (keeps_lines and (is_long or found or not saved)):
        return None
    words = outages.sample_words(page.text, page.url)
    return Rewrite(words, known.text_hash, answers or (keeps_lines and same_title), same_title or is_long)
