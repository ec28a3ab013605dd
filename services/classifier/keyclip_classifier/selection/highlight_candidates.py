"""Offers the budget filler short clips on the best moments, marking down those that repeat a chosen one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from keyclip.arrays import Floats, Ints, Mask, runs, unit_rows
from keyclip_classifier.embedding_similarity import scene_similarity
from keyclip_classifier.selection.budget_filler import Cost
from keyclip_classifier.selection.highlight_growth import TIE_BREAK, GrowingClip, WholeSeconds

# A clip is placed by looking afresh at a few sections of this length, and never at the whole footage.
_SECTION_S = 256


@dataclass(frozen=True)
class HighlightTuning:
    """What a moment is worth. A penalty is the share of its worth that it loses.

    Attributes:
        same_scene_penalty: For showing the scene of a chosen clip.
        same_event_penalty: For belonging to its event.
        same_video_penalty: For coming from its video, where there are several.
        video_evening: Among several videos, each one's scores are divided by this power of its best. The scorer learnt
            to rank the moments of one video, and overrates how much better one video is than another.
        cut_penalty: For a cut within the clip.
        outlier_penalty: For a frame unlike those around it.
        centre_weight: How much more a clip's middle counts than its ends. This centres a brief moment.
        most_compared_everywhere: So many clips mark down their repeats in all the footage. Later ones do so only in
            the few minutes around them, which keeps the work linear.
    """

    same_scene_penalty: float = 0.8
    same_event_penalty: float = 0.5
    same_video_penalty: float = 0.5
    video_evening: float = 0.5
    cut_penalty: float = 0.15
    outlier_penalty: float = 0.5
    centre_weight: float = 0.5
    most_compared_everywhere: int = 256


TUNING = HighlightTuning()


class _ChosenMoment(NamedTuple):
    video: int
    event: int
    unit_embedding: Floats


class _Windows:
    """For each second of a video, the shortest clip around it. A video that is shorter still is its own clip."""

    def __init__(self, seconds: WholeSeconds, shortest_s: int) -> None:
        self.seconds = seconds
        self.is_whole_video = seconds.video.duration_s < shortest_s
        self.length = length = min(shortest_s, seconds.count)
        self.cost = Cost(seconds.video.duration_s if self.is_whole_video else length)
        self.starts = np.clip(np.arange(seconds.count) - length // 2, 0, seconds.count - length)
        for start, end in runs(~seconds.unusable):
            if end - start >= length:
                self.starts[start:end] = self.starts[start:end].clip(start, end - length)
        # Scaled, so that a short video competes on equal terms.
        self.weights = _centre_weights(length) * (_centre_weights(shortest_s).sum() / _centre_weights(length).sum())
        outlier = 1 - seconds.video.typicality[: seconds.count]
        self.merit = seconds.scores * ~seconds.unusable * (1 - TUNING.outlier_penalty * outlier)
        self.merit /= max(seconds.video.best_score, 1e-3) ** TUNING.video_evening
        self.flawless = seconds.worth_keeping & ~_any_within(seconds.unusable, self.starts, length)
        self.has_cut = seconds.shots[self.starts + length - 1] > seconds.shots[self.starts]


class _Section:
    """The windows around some consecutive seconds. It offers the best of them."""

    def __init__(self, windows: _Windows, centres: slice, eligible: Mask) -> None:
        self.windows, self._centres = windows, centres
        starts = windows.starts[centres]
        self._covered = slice(int(starts.min()), int(starts.max()) + windows.length)
        self._fitness = eligible[centres] * (1 - TUNING.cut_penalty * windows.has_cut[centres])
        self._penalty = np.zeros(self._covered.stop - self._covered.start)
        self.moments_seen = 0
        self.best_centre, self.best_value = centres.start, 0.0

    def mark_down(self, moments: Sequence[_ChosenMoment], same_video_penalty: float) -> None:
        seconds = self.windows.seconds
        videos, events, embeddings = (np.array(values) for values in zip(*moments, strict=True))
        same_video = videos == seconds.index
        same_event = same_video & (events > 0) & (seconds.events[self._covered, None] == events)
        similarity = scene_similarity(seconds.video.features.image_embedding[self._covered], embeddings)
        penalties = TUNING.same_scene_penalty * similarity
        penalties += (1 - penalties) * TUNING.same_event_penalty * same_event
        penalties += (1 - penalties) * same_video_penalty * same_video
        self._penalty = np.maximum(self._penalty, penalties.max(axis=1))

    def find_best(self) -> None:
        windows, first = self.windows, self._covered.start
        starts = windows.starts[self._centres] - first
        merit = windows.merit[self._covered] * (1 - self._penalty) + 1e-9
        at_centres = merit[self._centres.start - first : self._centres.stop - first]
        values = np.convolve(merit, windows.weights, "valid")[starts] + TIE_BREAK * at_centres
        values *= self._fitness * ~_any_within(windows.seconds.taken[self._covered], starts, windows.length)
        self.best_centre, self.best_value = self._centres.start + int(values.argmax()), float(values.max())


class HighlightCandidates:
    """Each candidate is a section of a video, and stands for the best clip that is left in it."""

    def __init__(self, videos: Sequence[WholeSeconds], shortest_s: int, clips: list[GrowingClip]) -> None:
        """What is taken is added to `clips`."""
        self._clips = clips
        self._moments: list[_ChosenMoment] = []
        self._same_video_penalty = TUNING.same_video_penalty if len(videos) > 1 else 0
        all_windows = [_Windows(seconds, shortest_s) for seconds in videos]
        any_flawless = any(windows.flawless.any() for windows in all_windows)
        section_s = max(_SECTION_S, shortest_s)
        self._sections = [
            _Section(
                windows,
                slice(start, min(start + section_s, windows.seconds.count)),
                windows.flawless if any_flawless else windows.seconds.worth_keeping,
            )
            for windows in all_windows
            for start in range(0, windows.seconds.count, section_s)
        ]
        self._moments += (_moment_at(clip.seconds, clip.start) for clip in clips[: TUNING.most_compared_everywhere])

    def __len__(self) -> int:
        return len(self._sections)

    def value(self, index: int) -> float:
        section = self._sections[index]
        if unseen := self._moments[section.moments_seen :]:
            section.mark_down(unseen, self._same_video_penalty)
            section.moments_seen = len(self._moments)
        section.find_best()
        return section.best_value

    def cost(self, index: int) -> Cost | None:
        section = self._sections[index]
        return section.windows.cost if section.best_value > 0 else None

    def take(self, index: int) -> list[int]:
        section = self._sections[index]
        windows, seconds, centre = section.windows, section.windows.seconds, section.best_centre
        start = int(windows.starts[centre])
        end = start + windows.length
        self._clips.append(GrowingClip(seconds, start, end, int(seconds.shots[centre]), windows.is_whole_video))
        seconds.taken[start:end] = True
        if len(self._moments) < TUNING.most_compared_everywhere:
            self._moments.append(_moment_at(seconds, centre))
        else:
            section.mark_down([_moment_at(seconds, centre)], self._same_video_penalty)
        return [index]


def _moment_at(seconds: WholeSeconds, second: int) -> _ChosenMoment:
    return _ChosenMoment(
        seconds.index, seconds.events[second], unit_rows(seconds.video.features.image_embedding[second])
    )


def _centre_weights(length: int) -> Floats:
    return 1 + TUNING.centre_weight * np.bartlett(length + 2)[1:-1]


def _any_within(mask: Mask, starts: Ints, length: int) -> Mask:
    marked_before = np.concatenate([[0], np.cumsum(mask)])
    found: Mask = marked_before[starts + length] > marked_before[starts]
    return found
