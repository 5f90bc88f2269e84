"""From checked options to the small frozen settings that each stage reads."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from datetime import date
from typing import Any, TypeVar, cast

from crawler.config.options import DEFAULTS, HARVEST_DEFAULTS, Options
from policies.errors import UsageError
from policies.passages.chunking import Chunking
from policies.politeness.delays import Politeness
from policies.ranking.features import Preferences
from policies.stopping import Budget
from policies.text.languages import Question
from policies.urls.scope import Scope


@dataclass(frozen=True, slots=True)
class Picking:
    """How much of a page to keep, and how its chunks are embedded."""

    page_chars: int = DEFAULTS["page_chars"]
    min_score: float | None = None  # None for a bar that rises from `MIN_SCORE` as better passages come
    chunking: Chunking = "auto"
    harvest: bool = False
    passage_chars: int = DEFAULTS["passage_chars"]


_Group = TypeVar("_Group", Budget, Politeness, Picking, Scope, Preferences)


@dataclass(frozen=True)
class Settings:
    """The settings of one run. A field of a group gets the value of the option with its name."""

    budget: Budget
    politeness: Politeness
    picking: Picking
    scope: Scope
    preferences: Preferences
    options: Options  # all of them; one without a value or a default is None

    @classmethod
    def of(cls, checked_options: Mapping[str, Any], signed_in: Collection[str] = ()) -> "Settings":
        """Fill in the defaults. `signed_in` holds the hosts that are sent credentials."""
        options = {**DEFAULTS, **checked_options}
        if options["harvest"]:
            options |= HARVEST_DEFAULTS | dict(checked_options)
        elif "max_pages" in checked_options and "patience" not in checked_options:
            options["patience"] = 0  # whoever names a number of pages wants them
        days = {name: date.fromisoformat(options[name]) for name in ("since", "until") if options[name]}
        if len(days) == 2 and days["since"] > days["until"]:
            raise UsageError(f"--since {days['since']} is later than --until {days['until']}")
        values = options | days | {"signed_in": signed_in}
        return cls(
            _group(Budget, values),
            _group(Politeness, values),
            _group(Picking, values),
            _group(Scope, values),
            _group(Preferences, values),
            cast(Options, options),
        )

    def question(self, text: str) -> Question:
        """Return a question with the language that was stated for it, if any was."""
        return Question(text, self.options["language"])


def _group(kind: type[_Group], values: Mapping[str, Any]) -> _Group:
    return kind(
        **{field.name: values[field.name] for field in fields(kind) if values.get(field.name) is not None}
    )
