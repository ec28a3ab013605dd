"""Fits a whole day into a recap: which moment each of its frames shows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import NamedTuple

from keyclip.schemas.summary import Clip

RECAP_RATE = Fraction(25)


@dataclass(frozen=True)
class RecapTuning:
    """How the length is shared out.

    Attributes:
        most_event_share: Events take no more of the recap, so that the rest of the day still shows.
        shortest_event_s: Each event is on the screen this long, if they all fit so.
    """

    most_event_share: float = 0.85
    shortest_event_s: float = 1


TUNING = RecapTuning()


class Stretch(NamedTuple):
    """Of one video: an event's clip, or the idle time around those."""

    video: int
    start_s: float
    end_s: float
    clip: Clip | None = None
    frames: range = range(0)
    """Its place in the recap."""

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def moments_s(self) -> list[float]:
        """For each frame. However fast an event runs, its keyframe is among them."""
        count, step_s = len(self.frames), self.length_s / max(len(self.frames), 1)
        moments_s = [round(self.start_s + (number + 0.5) * step_s, 3) for number in range(count)]
        if self.clip and self.clip.keyframe:
            keyframe_s = self.clip.keyframe.time_s
            moments_s[min(int((keyframe_s - self.start_s) / step_s), count - 1)] = keyframe_s
        return moments_s


def plan_recap(videos: Sequence[tuple[int, float, Sequence[Clip]]], length_s: float) -> list[Stretch]:
    """Each video comes as its index, its duration and its events in order. Nothing runs slower than it happened."""
    stretches = [stretch for video in videos for stretch in _stretches(*video)]
    real_frames = [stretch.length_s * float(RECAP_RATE) for stretch in stretches]
    events = [frames for stretch, frames in zip(stretches, real_frames, strict=True) if stretch.clip]
    idle_frames = sum(real_frames) - sum(events)
    total = min(length_s * float(RECAP_RATE), sum(real_frames))
    event_shares = _event_shares(events, max(TUNING.most_event_share * total, total - idle_frames))
    idle_ratio = max(total - sum(event_shares), 0) / max(idle_frames, 1e-9)
    remaining = iter(event_shares)
    shares = [
        next(remaining) if own.clip else frames * idle_ratio for own, frames in zip(stretches, real_frames, strict=True)
    ]
    edges = [math.floor(edge + 0.5) for edge in accumulate(shares, initial=0.0)]
    edges[-1] = max(edges[-1], 1)
    return [own._replace(frames=range(*pair)) for own, pair in zip(stretches, pairwise(edges), strict=True)]


def _stretches(video: int, duration_s: float, clips: Sequence[Clip]) -> Iterator[Stretch]:
    done_s = 0.0
    for clip in clips:
        if clip.start_s > done_s:
            yield Stretch(video, done_s, clip.start_s)
        yield Stretch(video, clip.start_s, done_s := clip.end_s, clip)
    if duration_s > done_s:
        yield Stretch(video, done_s, duration_s)


def _event_shares(real_frames: Sequence[float], budget_frames: float) -> list[float]:
    """All run at one speed, but for those that would be too brief. Each gets a frame, even beyond the budget."""
    least = min(TUNING.shortest_event_s * float(RECAP_RATE), budget_frames / max(len(real_frames), 1))

    def shares(ratio: float) -> list[float]:
        return [max(frames * ratio, min(frames, least), 1.000001) for frames in real_frames]

    low, high = 0.0, 1.0
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if sum(shares(middle)) <= budget_frames else (low, middle)
    return shares(low)
