"""Where the sentences of some videos lie, so that clips can start and end between them."""

import math
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from keyclip.arrays import Floats
from keyclip.schemas.features import Features
from keyclip.schemas.transcript import Transcript
from keyclip_classifier.selection.clip_limits import ClipLimits
from keyclip_classifier.selection.clip_spans import ClipSpan, Videos
from keyclip_classifier.time_series import overlapping, seconds_of

_ROUNDING_S = 1e-3
_NO_SPANS = np.zeros((0, 2))


@dataclass(frozen=True)
class PauseTuning:
    """How much of the pauses around its sentences a clip keeps.

    Attributes:
        breath_s: What is kept before a sentence, and after it.
        longest_pause_s: A clip runs on through a pause this long, between those breaths.
        longest_pause_in_long_clips_s: The same, where the user wants few clips or long ones.
    """

    breath_s: float = 0.2
    longest_pause_s: float = 1.5
    longest_pause_in_long_clips_s: float = 4.5


TUNING = PauseTuning()


class SentenceTimeline:
    """Numbers the sentences of all the videos from 0. Those of different speakers may overlap.

    No sentence follows on from one of another video.
    """

    def __init__(self, videos: Videos, transcripts: Mapping[int, Transcript], limits: ClipLimits) -> None:
        self._videos = videos
        self._times_s: dict[int, Floats] = {}
        self._spoken_from_s = {
            index: [sentence.start_s for sentence in said.sentences] for index, said in transcripts.items()
        }
        self._spoken_until_s: list[float] = []
        self.spans: list[ClipSpan] = []
        self.first_numbers: dict[int, int] = {}
        """By video."""
        for index, said in transcripts.items():
            times_s = _with_breaths(said, videos[index].features)
            self.first_numbers[index] = len(self.spans)
            self.spans += (ClipSpan(index, start_s, end_s) for start_s, end_s in times_s.tolist())
            self._times_s[index] = np.maximum.accumulate(times_s)
            self._spoken_until_s += self._times_s[index][:, 1].tolist()
        wants_long_clips = limits.max_clips or limits.stated_shortest_s
        self._longest_pause_s = TUNING.longest_pause_in_long_clips_s if wants_long_clips else TUNING.longest_pause_s

    def per_second(self, values: Floats) -> dict[int, Floats]:
        """For each video, the highest of the values of the sentences that are said in each second."""
        by_video: dict[int, Floats] = {index: np.zeros(len(video.scores)) for index, video in self._videos.items()}
        for span, value in zip(self.spans, values, strict=True):
            during = by_video[span.video][seconds_of(span.times_s)]
            np.maximum(during, value, out=during)
        return by_video

    def follows_on(self, number: int) -> bool:
        """Whether this sentence comes soon after the one before it."""
        if not 0 < number < len(self.spans) or self.spans[number].video != self.spans[number - 1].video:
            return False
        return self.pause_before_s(number) <= self._longest_pause_s

    def pause_before_s(self, number: int) -> float:
        return self.spans[number].start_s - self._spoken_until_s[number - 1]

    def heard(self, said: ClipSpan, limits: ClipLimits) -> range:
        """The sentences of a stretch that starts with one, and more or fewer where the user stated a clip's length."""
        offset, starts_s = self.first_numbers[said.video], self._spoken_from_s[said.video]
        first = offset + min(bisect_left(starts_s, said.start_s), len(starts_s) - 1)
        passage = range(first, max(offset + bisect_left(starts_s, said.end_s), first + 1))
        # Another speaker's sentence that only begins in the stretch is not part of it.
        while len(passage) > 1 and self.span_of(passage).end_s > min(
            said.end_s + TUNING.breath_s + _ROUNDING_S,
            self.spans[first].start_s + (limits.stated_longest_s or math.inf),
        ):
            passage = passage[:-1]
        shortest_s = limits.stated_shortest_s or 0
        while self.span_of(passage).length_s < shortest_s:
            if self.follows_on(passage.stop):
                passage = range(passage.start, passage.stop + 1)
            elif self.follows_on(passage.start):
                passage = range(passage.start - 1, passage.stop)
            else:
                break
        return passage

    def span_of(self, passage: range) -> ClipSpan:
        return self.spans[passage[0]]._replace(end_s=max(self.spans[number].end_s for number in passage))

    def widened(self, span: ClipSpan) -> ClipSpan:
        """With the whole of any sentence that it cuts."""
        heard_s = self._heard_s(span.video, span.start_s + _ROUNDING_S, span.end_s - _ROUNDING_S)
        return ClipSpan(span.video, float(heard_s.min(initial=span.start_s)), float(heard_s.max(initial=span.end_s)))

    def narrowed(self, span: ClipSpan) -> ClipSpan:
        """Without any sentence that it cuts."""
        at_start_s, at_end_s = (self._heard_s(span.video, edge_s, edge_s) for edge_s in span.times_s)
        return ClipSpan(
            span.video, float(at_start_s.max(initial=span.start_s)), float(at_end_s.min(initial=span.end_s))
        )

    def _heard_s(self, video: int, start_s: float, end_s: float) -> Floats:
        return overlapping(self._times_s.get(video, _NO_SPANS), start_s, end_s)


def _with_breaths(transcript: Transcript, features: Features) -> Floats:
    starts_s, ends_s = np.array([(sentence.start_s, sentence.end_s) for sentence in transcript.sentences]).T
    # A breath takes half of a pause at most, and there is none while another speaks.
    pauses_s = starts_s[1:] - np.maximum.accumulate(ends_s)[:-1]
    earliest_s = np.append(0, starts_s[1:] - pauses_s.clip(0) / 2)
    latest_s = (
        ends_s
        + (np.append(starts_s, np.inf)[np.searchsorted(starts_s, ends_s - TUNING.breath_s / 10)] - ends_s).clip(0) / 2
    )
    # A breath stops at a cut, or it would show a sliver of another shot.
    before_s, after_s = features.cuts_s.T
    shot_starts_s = np.append(0, after_s)[np.searchsorted(before_s, starts_s)].clip(max=starts_s)
    shot_ends_s = np.append(before_s, np.inf)[np.searchsorted(after_s, ends_s, side="right")].clip(min=ends_s)
    firsts_s = np.max([starts_s - TUNING.breath_s, earliest_s, shot_starts_s], axis=0)
    lasts_s = np.min([ends_s + TUNING.breath_s, latest_s, shot_ends_s], axis=0)
    return np.column_stack([firsts_s, lasts_s]).clip(max=features.video.duration_s).round(3)
