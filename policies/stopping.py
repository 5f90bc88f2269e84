"""When a crawl has done its job."""

from dataclasses import dataclass

from policies.politeness.obstacles import Obstacle

INTERRUPTED = "The crawl was interrupted. Nothing is lost: resume it to go on."
LIKELY_ANSWER = 0.5  # low, since the answer to a paraphrased question seldom scores more
_AS_GOOD = 0.02
_REFRESH_ENDINGS = {
    "exhausted": ("The refresh is complete.", ""),
    "max_pages": ("The refresh has spent its pages.", "Refresh again to check any that are left."),
    "max_minutes": ("The refresh has used its time.", "Refresh again to check any pages that are left."),
}


@dataclass(frozen=True)
class Budget:
    max_pages: int
    max_tokens: int
    patience: int
    max_minutes: float | None = None
    named_only: bool = False  # pages go to URLs that the caller named, and to no link


def adds_to_answer(score: float, best_so_far: float) -> bool:
    """Whether a new passage is an answer about as good as the best one, and not just more on the topic."""
    return score >= max(LIKELY_ANSWER, best_so_far - _AS_GOOD)


def out_of_patience(pages_since_answer: int | None, patience: int) -> bool:
    """`pages_since_answer` is the least over all questions, and None while one of them has no answer."""
    return patience > 0 and pages_since_answer is not None and pages_since_answer >= patience


def describe(
    reason: str, budget: Budget, obstacle: Obstacle | None = None, *, found_any: bool, refresh: bool
) -> str:
    """Why a crawl stopped, what stood in its way, and what to do next."""
    why, advice = _ending(reason, budget, refresh=refresh)
    if obstacle is None:
        sentences = [why, advice]
    elif obstacle.kind == "delay":
        sentences = [obstacle.description, obstacle.advice]
    else:
        why = "No other page can be read." if reason == "exhausted" else why
        is_futile = obstacle.decisive and reason == "max_pages"
        sentences = [obstacle.description, why, obstacle.advice, "" if is_futile else advice]
    if not (found_any or refresh or (budget.named_only and reason == "max_pages")):
        sentences.insert(bool(obstacle), "Nothing that was read bears on the question.")
    return " ".join(filter(None, sentences))


def _ending(reason: str, budget: Budget, *, refresh: bool) -> tuple[str, str]:
    if refresh and reason in _REFRESH_ENDINGS:
        return _REFRESH_ENDINGS[reason]
    more_pages = "Resume with a higher --max-pages to go on."
    if budget.named_only and reason == "max_pages":
        return "Only the chosen URLs were asked for.", more_pages
    return {
        "answered": (
            f"The question seems answered, and {budget.patience:,} more pages added nothing.",
            "Resume with --patience 0 to read on.",
        ),
        "exhausted": ("Every page within reach has been read.", ""),
        "max_pages": (
            f"The budget of {budget.max_pages:,} page{'s' * (budget.max_pages != 1)} is spent.",
            more_pages,
        ),
        "max_tokens": (
            f"Too little is left of {budget.max_tokens:,} tokens for the next request.",
            "Resume with a higher --max-tokens to go on.",
        ),
        "max_minutes": ("The time allowed is up.", "Resume with a higher --max-minutes to go on."),
    }[reason]
