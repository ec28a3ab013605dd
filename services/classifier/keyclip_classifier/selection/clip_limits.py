"""The limits on clips that follow from a job's options."""

import math
from dataclasses import dataclass
from typing import Self

from keyclip.options import Options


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
    def of(cls, options: Options, footage_s: float) -> Self:
        is_bounded = options.preset == "highlights" and options.duration != "auto"
        total_s = options.budget_s(footage_s) if is_bounded else math.inf
        return cls(total_s, options.max_clips, *options.clip_range_s, options.min_clip, options.max_clip)

    @property
    def is_bounded(self) -> bool:
        return self.total_s < math.inf
