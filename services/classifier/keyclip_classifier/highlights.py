"""Fills a length budget with the best moments, spread over different looks and events."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import label, median_filter

from keyclip.arrays import Floats, Ints, Mask, runs, unit_rows
from keyclip_classifier.looks import likeness
from keyclip_classifier.smoothing import MEDIAN_WINDOW_S

_REPEAT_PENALTY = 0.8
_SAME_EVENT_PENALTY = 0.5
_SAME_RECORDING_PENALTY = 0.3
_CUT_PENALTY = 0.15
_STRAY_PENALTY = 0.5
# A shortfall is made up with empty or damaged seconds never, and across cuts only if it is larger than this.
_TOLERATED_SHORTFALL = 0.05


@dataclass(frozen=True)
class Timeline:
    """One value for each whole second."""

    scores: Floats
    worth_keeping: Mask
    is_event: Mask
    unusable: Mask
    embedding: Floats
    typicality: Floats
    opens_shot: Mask
    recordings: Ints | None


@dataclass(frozen=True)
class Limits:
    budget_s: int
    shortest_s: int
    longest_s: int
    most_clips: int


def choose_highlights(timeline: Timeline, limits: Limits) -> list[tuple[int, int]]:
    """Place short clips on the best moments, then let them grow into their best neighbouring seconds."""
    layout = _Layout(timeline, limits)
    typical_s = (limits.shortest_s + limits.longest_s) / 2
    while len(layout.clips) < math.ceil(limits.budget_s / typical_s) and layout.add_clip():
        pass
    layout.grow(across_cuts=False)
    while layout.add_clip():
        layout.grow(across_cuts=False)
    if layout.spare_s > _TOLERATED_SHORTFALL * limits.budget_s:
        layout.grow(across_cuts=True)
    while layout.spare_s > _TOLERATED_SHORTFALL * limits.budget_s and layout.split_full_clip():
        layout.grow(across_cuts=True)
    return sorted((start, end) for start, end, _ in layout.clips)


class _Layout:
    def __init__(self, timeline: Timeline, limits: Limits) -> None:
        self.clips: list[list[int]] = []
        """Each one's start, end, and the shot that it was placed on."""
        self.spare_s = limits.budget_s
        self._timeline, self._limits = timeline, limits
        # Cutting median-filtered scores at any level gives what the paper gets by filtering its decisions.
        self._scores = median_filter(timeline.scores, size=MEDIAN_WINDOW_S, mode="nearest") + 1e-3 * timeline.scores
        seconds, length = len(timeline.scores), limits.shortest_s
        self._taken = np.zeros(seconds, bool)
        self._shots = np.cumsum(timeline.opens_shot)
        self._events = label(timeline.is_event)[0]
        self._looks = unit_rows(timeline.embedding)

        self._merit = self._scores * ~timeline.unusable * (1 - _STRAY_PENALTY * (1 - timeline.typicality))
        self._penalty = np.zeros(seconds)

        # Candidates are the shortest clips around each second. The peak of the weights centres a brief moment.
        self._starts = np.clip(np.arange(seconds) - length // 2, 0, seconds - length)
        for start, end in runs(~timeline.unusable):
            if end - start >= length:
                self._starts[start:end] = self._starts[start:end].clip(start, end - length)
        self._weights = 1 + np.bartlett(length + 2)[1:-1] / 2
        has_cut = self._count_inside(timeline.opens_shot) > timeline.opens_shot[self._starts]
        flawless = timeline.worth_keeping & (self._count_inside(timeline.unusable) == 0)
        self._fitness = (flawless if flawless.any() else timeline.worth_keeping) * (1 - _CUT_PENALTY * has_cut)

    def add_clip(self) -> bool:
        length = self._limits.shortest_s
        if self.spare_s < length or len(self.clips) >= self._limits.most_clips:
            return False
        merit = self._merit * (1 - self._penalty) + 1e-9
        value = np.convolve(merit, self._weights, "valid")[self._starts] + 1e-3 * merit
        value *= self._fitness * (self._count_inside(self._taken) == 0)
        if value[centre := int(value.argmax())] <= 0:
            return False
        start = int(self._starts[centre])
        self.clips.append([start, start + length, self._shots[centre]])
        self._taken[start : start + length] = True
        self.spare_s -= length
        repeat = _REPEAT_PENALTY * likeness(self._looks, self._looks[centre])
        if self._events[centre]:
            repeat += (1 - repeat) * _SAME_EVENT_PENALTY * (self._events == self._events[centre])
        if (recordings := self._timeline.recordings) is not None:
            repeat += (1 - repeat) * _SAME_RECORDING_PENALTY * (recordings == recordings[centre])
        self._penalty = np.maximum(self._penalty, repeat)
        return True

    def split_full_clip(self) -> bool:
        """Halve a clip of the greatest length, so that it can take in a gap too short for a clip of its own."""
        if len(self.clips) >= self._limits.most_clips or self._limits.longest_s < 2 * self._limits.shortest_s:
            return False
        free = np.pad(self._timeline.worth_keeping & ~self._taken, 1)
        for clip in self.clips:
            start, end, shot = clip
            if end - start == self._limits.longest_s and (free[start] or free[end + 1]):
                clip[1] = (start + end) // 2
                self.clips.append([clip[1], end, shot])
                return True
        return False

    def grow(self, *, across_cuts: bool) -> None:
        def openings(clip: list[int]) -> list[tuple[float, int, list[int]]]:
            if clip[1] - clip[0] >= self._limits.longest_s:
                return []
            return [
                (self._scores[second], second, clip)
                for second in (clip[0] - 1, clip[1])
                if 0 <= second < len(self._taken)
                and not self._taken[second]
                and self._timeline.worth_keeping[second]
                and (across_cuts or self._shots[second] == clip[2])
            ]

        # Rounds of one second per clip, the best first, keep this linear for thousands of clips.
        while self.spare_s and (best := [max(found) for clip in self.clips if (found := openings(clip))]):
            for _, second, clip in sorted(best, reverse=True)[: min(self.spare_s, len(best) // 2 + 1)]:
                if not self._taken[second]:
                    clip[:2] = min(clip[0], second), max(clip[1], second + 1)
                    self._taken[second] = True
                    self.spare_s -= 1

    def _count_inside(self, mask: Mask) -> Floats:
        """For each candidate, how many of its seconds are marked."""
        before = np.concatenate([[0], np.cumsum(mask)])
        counts: Floats = before[self._starts + self._limits.shortest_s] - before[self._starts]
        return counts
