"""The options that bear on choosing clips, and the limits that follow from them."""

import math
from dataclasses import dataclass
from typing import Literal, Protocol, Self

from keyclip.options import ClipEdit


class SelectionOptions(Protocol):
    """All that the classifier reads of `Options`."""

    @property
    def preset(self) -> Literal["highlights", "events"]: ...
    @property
    def duration(self) -> str | None: ...
    @property
    def max_clips(self) -> int | None: ...
    @property
    def min_clip(self) -> int | None: ...
    @property
    def max_clip(self) -> int | None: ...
    @property
    def query(self) -> str | None: ...
    @property
    def clips(self) -> tuple[ClipEdit, ...] | None: ...
    @property
    def transcribe(self) -> bool: ...
    @property
    def language(self) -> str | None: ...
    @property
    def order(self) -> Literal["recorded", "given"]: ...
    @property
    def clip_range_s(self) -> tuple[int, int]: ...
    def budget_s(self, video_s: float) -> float: ...


@dataclass(frozen=True)
class ClipLimits:
    total_s: float
    """What the clips may last together. Infinite for events, and for the duration `auto`."""
    max_clips: int | None
    shortest_s: int
    longest_s: int
    """Both as stated, or by default."""
    stated_shortest_s: int | None
    stated_longest_s: int | None
    """Unlike a default, these never give way."""

    @classmethod
    def of(cls, options: SelectionOptions, footage_s: float) -> Self:
        is_bounded = options.preset == "highlights" and options.duration != "auto"
        total_s = options.budget_s(footage_s) if is_bounded else math.inf
        return cls(total_s, options.max_clips, *options.clip_range_s, options.min_clip, options.max_clip)

    @property
    def is_bounded(self) -> bool:
        return self.total_s < math.inf
