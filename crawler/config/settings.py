"""From the options that a caller gives to the small frozen settings that each stage reads."""

import difflib
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from crawler.config.options import DEFAULTS, Options
from crawler.passages.cascade import Picking
from policies import urls
from policies.errors import UsageError
from policies.politeness.delays import Politeness
from policies.ranking.features import Preferences
from policies.ranking.freshness import typed_date
from policies.ranking.score import Weights
from policies.stopping import Budget
from policies.text import credentials
from policies.urls.scope import HostList, Scope

ONE_RUN = frozenset({"headers", "retry_failed", "allow_private", "workers", "ray"})  # never stored
SERVICE_URLS = ("reader_url", "models_url", "search_url")
MAX_QUESTION_CHARS = 2000
MAX_QUESTIONS = 50

_HINTS = get_type_hints(Options)
_LISTS = ("also", "include", "exclude", "blocklist", "gated", "search", "search_url")
_RANGES: dict[str, tuple[type, float, float]] = {
    "max_pages": (int, 1, 10**12),
    "max_tokens": (int, 0, 10**15),
    "max_minutes": (float, 0.001, 10**8),
    "patience": (int, 0, 10**9),
    "page_chars": (int, 50, 10**8),
    "min_score": (float, 0, 1),
    "max_depth": (int, 0, 10**6),
    "diversity": (int, 1, 10**6),
    "delay": (float, 0, 86_400),
    "concurrency": (int, 1, 1000),
    "host_concurrency": (int, 1, 1000),
    "workers": (int, 1, 1000),
}
_Group = TypeVar("_Group", Budget, Politeness, Picking, Scope, Preferences)


@dataclass(frozen=True)
class Settings:
    budget: Budget
    pace: Politeness
    picking: Picking
    scope: Scope
    preferences: Preferences
    options: Mapping[str, Any]  # every option, defaults included

    @classmethod
    def of(cls, checked_options: Mapping[str, Any], signed_in: Collection[str] = ()) -> "Settings":
        options = {**DEFAULTS, **checked_options}
        if "max_pages" in checked_options and "patience" not in checked_options:
            options["patience"] = 0  # whoever names a number of pages wants them
        days = {name: typed_date(options[name], end=False) for name in ("since", "until") if options[name]}
        if len(days) == 2 and days["since"] > days["until"]:
            raise UsageError(f"--since {days['since']} is later than --until {days['until']}")
        values = options | days | {"signed_in": signed_in}
        return cls(
            _group(Budget, values),
            _group(Politeness, values),
            _group(Picking, values),
            _group(Scope, values),
            _group(Preferences, values),
            options,
        )


def checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options as plain JSON values, or a `UsageError` that names the first one that is wrong."""
    options = {}
    for name, value in given.items():
        if name not in _HINTS:
            near = difflib.get_close_matches(name, list(_HINTS), n=1)
            raise UsageError(
                f"there is no option {name!r}" + (f"; did you mean {near[0]!r}?" if near else "")
            )
        if value is not None:
            options[name] = _checked_value(name, value)
        elif DEFAULTS[name] is None:  # lifts a stored limit
            options[name] = None
    settings = Settings.of(options)
    _ = settings.scope.lists, HostList(options.get("gated") or ())
    Weights.of(settings.preferences.weights, recent=False)
    return options


def checked_question(question: object) -> str:
    """A question on one line. Two that differ only in their spacing are the same."""
    if not isinstance(question, str) or not (text := " ".join(question.split())):
        raise UsageError("the question is empty; say what you want to find out")
    if len(text) > MAX_QUESTION_CHARS:
        raise UsageError(f"the question is longer than the limit of {MAX_QUESTION_CHARS:,} characters")
    return _text("the question", text)


def checked_seeds(seeds: Iterable[str] | None) -> list[str]:
    """The seeds as they were typed, or a `UsageError` for the first that is no web address."""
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


def flag(name: str) -> str:
    """An option as it is written on the command line."""
    return {"weights": "--weight", "headers": "--header"}.get(name, "--" + name.replace("_", "-"))


def _checked_value(name: str, value: Any) -> Any:
    if name in _RANGES:
        return _number(name, value)
    if name in ("since", "until"):
        return typed_date(value, end=name == "until").isoformat()
    if name in _LISTS:
        entries = [value] if isinstance(value, str) else value
        if not isinstance(entries, Sequence | set):
            raise UsageError(f"{flag(name)} takes a list of texts")
        texts = [_checked_text(name, entry) for entry in entries]
        return texts if name == "search_url" else list(dict.fromkeys(texts))  # two engines may share one
    if name in ("weights", "headers"):
        if not isinstance(value, Mapping):
            raise UsageError(f"{name} takes a dictionary")
        return dict(value)
    if _HINTS[name] is bool:
        if not isinstance(value, bool):
            raise UsageError(f"{name} is True or False, not {value!r}")
        return value
    return _checked_text(name, value)


def _checked_text(name: str, value: Any) -> str:
    if name == "also":
        return checked_question(value)
    text = _text(flag(name), value)
    hint = get_args(_HINTS[name])[0] if name == "search" else _HINTS[name]
    if get_origin(hint) is Literal and text not in get_args(hint):
        raise UsageError(f"{flag(name)} is one of {', '.join(get_args(hint))}, not {text!r}")
    if name in SERVICE_URLS:
        url, login = urls.typed(text)
        return text if login else url
    return credentials.without_logins(text)  # it is stored, and no pattern needs a password


def _text(what: str, value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise UsageError(f"{what} takes a text that is not empty")
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in value):
        raise UsageError(f"{what} holds bytes that are not text; check the terminal's encoding")
    return value.strip()


def _number(name: str, value: Any) -> float:
    kind, least, most = _RANGES[name]
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and not math.isnan(value)
    if not is_number or not least <= value <= most or (kind is int and value != int(value)):
        wanted = "a whole number" if kind is int else "a number"
        bounds = (
            f"from {least:g} to {most:,}"
            if most < 10**5 or (is_number and value > most)
            else f"of at least {least:g}"
        )
        raise UsageError(f"{flag(name)} must be {wanted} {bounds}, not {value!r}")
    return int(value) if kind is int else float(value)


def _group(kind: type[_Group], values: Mapping[str, Any]) -> _Group:
    return kind(
        **{field.name: values[field.name] for field in fields(kind) if values.get(field.name) is not None}
    )
