"""The sentences that tell why a run ended, what stood in its way, and which option to change."""

import shlex
import shutil
import sys

from crawler.config.options import Options
from crawler.fetch.browser import install
from policies.politeness.obstacles import Kind, Obstacle
from policies.stopping import Budget
from policies.text.strings import counted

INTERRUPTED = "The crawl was interrupted. Nothing is lost: resume it to go on."
NEEDS_JAVASCRIPT = "empty without JavaScript"
_ADVICE: dict[Kind, str] = {
    "login": "Log in again, and resume with the new cookie in --header and with --retry-failed.",
    "refusals": "If the site needs a login, pass its cookie with --header; otherwise resume later.",
    "walls": "Pass the wall in a browser, and resume with its cookie in --header and with --retry-failed.",
    "outage": "Resume when the host works again.",
    "delay": "Resume later, or with a --max-minutes that is long enough to wait.",
}
_REFRESH_ENDINGS = {
    "exhausted": ("The refresh is complete.", ""),
    "max_pages": ("The refresh has spent its pages.", "Refresh again to check any that are left."),
    "max_minutes": ("The refresh has used its time.", "Refresh again to check any pages that are left."),
}


def advice(options: Options, db: str) -> dict[Kind, str]:
    """Return what to do about each kind of obstacle."""
    program = ["forage"] if shutil.which("forage") else [sys.executable, "-m", "crawler"]
    return _ADVICE | {"javascript": how_to_render(options, then=shlex.join([*program, "resume", db]))}


def how_to_render(options: Options, then: str = "") -> str:
    """Say what would let pages that need JavaScript be read. `then` is the command that goes on."""
    if options["render"] == "never":
        return (
            f"To render such pages, run: {then} --render auto"
            if then
            else "--render auto renders such pages."
        )
    if command := install.command():
        return f"To render such pages, run: {command}" + (then and f" && {then}")
    return "Rendering needs a Chromium that starts, which --browser can name, and direct fetching."


def describe(
    reason: str, budget: Budget, obstacle: Obstacle | None = None, *, found_any: bool, refresh: bool
) -> str:
    """Say why a crawl stopped, what stood in its way, and what to do next."""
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
    if budget.harvest and budget.patience and reason == "exhausted":
        return "The topic seems exhausted.", "If links are left, resume with --patience 0 to read them too."
    return {
        "answered": (
            f"The question is answered, and {budget.patience:,} more pages added nothing.",
            "Resume with --patience 0 to read on.",
        ),
        "unpromising": (
            f"Nothing promising is left: the last {budget.patience_without_answer:,} pages added nothing.",
            "Give a seed nearer to the answer, or resume with --patience 0 to read on.",
        ),
        "exhausted": ("Every page within reach has been read.", ""),
        "max_pages": (
            f"The budget of {counted(budget.max_pages, 'page')} is spent.",
            more_pages,
        ),
        "max_tokens": (
            f"Too little is left of {budget.max_tokens:,} tokens for the next request.",
            "Resume with a higher --max-tokens to go on.",
        ),
        "max_minutes": ("The time allowed is up.", "Resume with a higher --max-minutes to go on."),
    }[reason]
