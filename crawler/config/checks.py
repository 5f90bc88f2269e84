"""Checking what a caller gives: options by their rows in the table, questions and seeds."""

import difflib
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from os import PathLike
from typing import Any, cast

from crawler.config.options import OPTIONS, Option, Options, flag
from crawler.config.question_files import read_questions
from crawler.config.settings import Settings
from policies import urls
from policies.errors import UsageError
from policies.ranking import score
from policies.ranking.freshness import typed_date
from policies.text import credentials
from policies.text.languages import LANGUAGES, code_of
from policies.urls.scope import HostList

MAX_QUESTION_CHARS = 2000
MAX_QUESTIONS = 50


def checked(given: Mapping[str, Any]) -> Options:
    """Return the options as plain JSON values, or raise a `UsageError` for the first that is wrong."""
    options = {}
    for name, value in given.items():
        if name not in OPTIONS:
            near = difflib.get_close_matches(name, list(OPTIONS), n=1)
            hint = f"; did you mean {near[0]!r}?" if near else ""
            raise UsageError(f"there is no option {name!r}{hint}")
        if value is not None:
            options[name] = _checked_value(OPTIONS[name], value)
        elif OPTIONS[name].default is None:  # lifts a stored limit
            options[name] = None
    settings = Settings.of(options)
    _ = settings.scope.lists, HostList(options.get("gated") or ())
    score.weights(settings.preferences.weights, recent=False)
    return cast(Options, options)


def checked_question(question: object) -> str:
    """Return a question on one line, so that two that differ only in their spacing are the same."""
    if not isinstance(question, str) or not (text := " ".join(question.split())):
        raise UsageError("the question is empty; say what you want to find out")
    if len(text) > MAX_QUESTION_CHARS:
        raise UsageError(f"the question is longer than the limit of {MAX_QUESTION_CHARS:,} characters")
    return _text("the question", text)


def checked_seeds(seeds: Iterable[str] | None) -> list[str]:
    """Return the seeds as they were typed, or raise a `UsageError` for the first that is no web address."""
    listed = [seeds] if isinstance(seeds, str) else list(seeds or ())
    for seed in listed:
        if not isinstance(seed, str):
            raise UsageError("each seed is a URL, given as text")
        try:
            urls.typed(seed)
        except UsageError:
            if not re.fullmatch(r"[^/:]+", seed):
                raise
            raise UsageError(
                f"{seed!r} is not a web address, such as https://example.org/ or http://wiki/. "
                "Put the question first and in quotes, and a further one after --also"
            ) from None
    return listed


def checked_number(what: str, value: Any, kind: type, least: float, most: float = 10**15) -> Any:
    """Return a value as an int or a float, or raise a `UsageError` if it is no such number in the range."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and not math.isnan(value)
    if not is_number or not least <= value <= most or (kind is int and value != int(value)):
        wanted = "a whole number" if kind is int else "a number"
        shows_most = most < 10**5 or (is_number and value > most)
        bounds = f"from {least:g} to {most:,}" if shows_most else f"of at least {least:g}"
        raise UsageError(f"{what} must be {wanted} {bounds}, not {value!r}")
    return kind(value)


def _checked_value(option: Option, value: Any) -> Any:
    if option.name == "questions" and isinstance(value, str | PathLike):
        value = _questions_in(value)
    if option.is_list:
        entries = [value] if isinstance(value, str) else value
        if not isinstance(entries, Sequence | set):
            raise UsageError(f"{option.flag} takes a list of texts")
        texts = [_checked_text(option, entry) for entry in entries]
        return texts if option.placeholder == "URL" else list(dict.fromkeys(texts))  # engines may share one
    if option.kind in (int, float):
        return checked_number(flag(option.name), value, option.kind, *option.limits)
    if option.placeholder == "DATE":
        return typed_date(value, end=option.name == "until", today=datetime.now(UTC).date()).isoformat()
    if option.kind is str:
        return _checked_text(option, value)
    if not isinstance(value, option.kind):
        wanted = f"is True or False, not {value!r}" if option.kind is bool else "takes a dictionary"
        raise UsageError(f"{option.name} {wanted}")
    return dict(value) if isinstance(value, Mapping) else value


def _questions_in(path: str | PathLike[str]) -> list[str]:
    try:
        with open(path, "rb") as file:
            return read_questions(file)
    except OSError as error:
        raise UsageError(f"questions takes a list, or a file; cannot open {path}: {error.strerror}") from None


def _checked_text(option: Option, value: Any) -> str:
    if option.placeholder == "QUESTION" or option.name == "questions":
        return checked_question(value)
    text = _text(flag(option.name), value)
    if option.choices and text not in option.choices:
        raise UsageError(f"{option.flag} is one of {', '.join(option.choices)}, not {text!r}")
    if option.placeholder == "CODE":
        if not (code := code_of(text)):
            raise UsageError(f"{option.flag} is one of {', '.join(sorted(LANGUAGES))}, not {text!r}")
        return code
    if option.placeholder == "URL":
        url, login = urls.typed(text)
        return text if login else url
    return credentials.without_logins(text)  # it is stored, and no pattern needs a password


def _text(what: str, value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise UsageError(f"{what} takes a text that is not empty")
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in value):
        raise UsageError(f"{what} holds bytes that are not text; check the terminal's encoding")
    return value.strip()
