"""The user's corrected sentences, and how those of several cuts add up."""

import json
from collections.abc import Iterable
from typing import Annotated, Protocol, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from keyclip.text_cleaning import one_line

MOST_SENTENCE_EDITS = 2000
NO_WORDS = "-"
"""What a user gives as a sentence's text to strike it out."""
_SAME_SENTENCE_OVERLAP = 0.5


class Timed(Protocol):
    @property
    def start_s(self) -> float: ...
    @property
    def end_s(self) -> float: ...


class SentenceEdit(BaseModel):
    """What is really said in a stretch. Other fields are ignored, so that a transcript's sentence can be sent back."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, json_schema_serialization_defaults_required=True)

    video: Annotated[int, Field(ge=0)] = 0
    start_s: Annotated[float, Field(ge=0, le=1e9)]
    end_s: Annotated[float, Field(le=1e9)]
    text: Annotated[
        str,
        Field(max_length=2000, description="Your own words, or `-` for none. Empty withdraws an earlier correction."),
        AfterValidator(one_line),
    ]

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.end_s <= self.start_s:
            raise ValueError("end_s must be after start_s")
        return self


def shared_s(first: Timed, second: Timed) -> float:
    return min(first.end_s, second.end_s) - max(first.start_s, second.start_s)


def overlap(first: Timed, second: Timed) -> float:
    """Intersection over union. Negative if they lie apart."""
    return shared_s(first, second) / (max(first.end_s, second.end_s) - min(first.start_s, second.start_s))


def edits_after(earlier: Iterable[SentenceEdit], new: Iterable[SentenceEdit]) -> tuple[SentenceEdit, ...]:
    """Those that hold, the oldest first. Each new one replaces or withdraws the earlier one that it fits best."""
    kept, added = dict.fromkeys(earlier), dict[SentenceEdit, None]()
    for edit in new:
        same = [other for other in kept if other.start_s < edit.end_s and other.end_s > edit.start_s]
        same = [other for other in same if other.video == edit.video]
        closest = max(same, key=lambda other: overlap(edit, other), default=None)
        if closest and overlap(edit, closest) >= _SAME_SENTENCE_OVERLAP:
            del kept[closest]
        if edit.text:
            added[edit] = None
    return (*kept, *added)


def from_json(given: object) -> object:
    """A form holds them as JSON. One sentence need not be in a list."""
    try:
        parsed = json.loads(given) if isinstance(given, str) else given
    except ValueError, RecursionError:
        raise ValueError('give JSON, as in [{"start_s": 1.5, "end_s": 7, "text": "Your words."}]') from None
    return [parsed] if isinstance(parsed, dict) else parsed
