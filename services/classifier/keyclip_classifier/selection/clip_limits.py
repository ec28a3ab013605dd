"""The limits on clips that follow from a job's options."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from keyclip.options import Options

_MANY_VIDEOS = 3
_SHORTEST_OF_MANY_S = 2
# Of a video's share of the length. The rest lets the better clips grow.
_STARTING_SHARE = 0.8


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
    is_counted: bool = False
    """The user asked for a number of clips, and `total_s` only makes room for them."""

    @classmethod
    def of(cls, options: Options, footage_s: float) -> Self:
        is_bounded = options.preset == "highlights" and options.duration != "auto"
        total_s = options.budget_s(footage_s) if is_bounded else math.inf
        is_counted = total_s == options.counted_clips_s
        return cls(total_s, options.max_clips, *options.clip_range_s, options.min_clip, options.max_clip, is_counted)

    def shared_by(self, durations_s: Sequence[float]) -> Self:
        """With too little time for a usual clip of each of many videos, clips are shorter."""
        count = min(len(durations_s), self.max_clips or len(durations_s))
        needed_s = sum(min(duration_s, self.shortest_s) for duration_s in sorted(durations_s)[-count:])
        if count < _MANY_VIDEOS or needed_s <= self.total_s or self.stated_shortest_s:
            return self
        share_s = self.total_s / count
        shortest_s = min(max(math.floor(_STARTING_SHARE * share_s), _SHORTEST_OF_MANY_S), self.shortest_s)
        return replace(self, shortest_s=shortest_s, longest_s=min(shortest_s + 2, self.longest_s))

    @property
    def is_bounded(self) -> bool:
        return self.total_s < math.inf
