"""What a user may ask of one job. The command line, the API and the client share these."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from keyclip.errors import KeyclipError, describe_invalid

DEFAULT_SHARE = 0.15
DEFAULT_LENGTH_RANGE_S = (5.0, 300.0)
DEFAULT_CLIP_RANGE_S = (5, 10)

_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?)\s*(%|s)?")


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    preset: Literal["highlights", "events"] = "highlights"
    duration: Annotated[str | None, Field(description="Seconds (`60`), a share (`15%`) or `auto`.")] = None
    max_clips: Annotated[int | None, Field(ge=1)] = None
    min_clip: Annotated[int | None, Field(ge=1, le=86_400, description="Whole seconds.")] = None
    max_clip: Annotated[int | None, Field(ge=1, le=86_400, description="Whole seconds.")] = None
    captions: bool = True
    beam_width: Annotated[int, Field(ge=1, le=10, description="1 is greedy decoding.")] = 1
    compare_greedy: Annotated[bool, Field(description="Also give each clip a `greedy_caption`.")] = False

    @field_validator("duration")
    @classmethod
    def _normalise_duration(cls, typed: str | None) -> str | None:
        if typed is None:
            return None
        text = typed.strip().lower()
        if text == "auto":
            return text
        match = _DURATION.fullmatch(text)
        if not match or not (0 < float(match[1]) <= 100 if match[2] == "%" else float(match[1]) >= 1):
            raise ValueError("give seconds from 1 up (60), a share up to 100% (15%), or auto")
        return match[1] + ("%" if match[2] == "%" else "")

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.min_clip and self.max_clip and self.min_clip > self.max_clip:
            raise ValueError("min_clip must not exceed max_clip")
        if self.preset == "events" and (self.duration or self.min_clip or self.max_clip or self.max_clips):
            raise ValueError("the events preset keeps every event whole: leave out the length and clip options")
        return self

    @property
    def clip_range_s(self) -> tuple[int, int]:
        """The shortest and longest clip. A default bound gives way to a stated one."""
        shortest_s, longest_s = DEFAULT_CLIP_RANGE_S
        shortest_s = self.min_clip or min(shortest_s, self.max_clip or shortest_s)
        return shortest_s, self.max_clip or max(longest_s, shortest_s)

    def budget_s(self, video_s: float) -> float:
        """The most that the clips may last together, for any `duration` but `auto`."""
        if self.duration is None:
            least_s, most_s = DEFAULT_LENGTH_RANGE_S
            return max(min(DEFAULT_SHARE * video_s, most_s), least_s, self.clip_range_s[0])
        if self.duration.endswith("%"):
            return video_s * float(self.duration[:-1]) / 100
        return float(self.duration)


def parse_options(fields: Mapping[str, object]) -> Options:
    """Options from what a user typed. Empty fields count as left out."""
    try:
        return Options.model_validate({name: value for name, value in fields.items() if value not in (None, "")})
    except ValidationError as error:
        raise KeyclipError("invalid_option", describe_invalid(error)) from None
