"""Lays a job's videos end to end, so that they are scored against each other and share one budget."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keyclip.arrays import Mask
from keyclip.features import Features
from keyclip.options import Options
from keyclip.video.info import Span
from keyclip_classifier.model import Model
from keyclip_classifier.scoring import Scored, score
from keyclip_classifier.signals import Signals

# Wider than anything that a clip may grow, be padded or be bridged by.
_GAP_S = 5
_SHORTEST_PART_S = 0.5
_MOST_STRETCHED_S = 60


class VideoSequence:
    """The seconds between videos count as damaged, and so are never chosen."""

    def __init__(self, videos: Sequence[Features], contents: Sequence[str], options: Options) -> None:
        self.videos = videos
        times = [features.video.recorded_at for features in videos]
        by_time = options.order == "recorded" and all(times)
        self.order = sorted(range(len(videos)), key=lambda index: times[index] or 0 if by_time else 0)
        first_copies = {contents[index]: index for index in reversed(self.order)}
        self.repeats = sorted(set(self.order) - set(first_copies.values()))
        """Videos that are the same file as an earlier one."""
        # A video shorter than a clip is stretched to one, or no clip could lie on it.
        self._room_s = [
            max(math.floor(one.video.duration_s), min(options.clip_range_s[0], _MOST_STRETCHED_S)) for one in videos
        ]
        starts_s = np.cumsum([0, *(self._room_s[index] + _GAP_S for index in self.order)]).tolist()
        self.starts_s: dict[int, int] = dict(zip(self.order, starts_s, strict=False))

    @property
    def duration_s(self) -> float:
        """Of the footage alone."""
        return sum(one.video.duration_s for index, one in enumerate(self.videos) if index not in self.repeats)

    @cached_property
    def features(self) -> Features:
        if len(self.videos) == 1:
            return self.videos[0]
        first = self.videos[self.order[0]]
        whole = {"video", "embedder", "object_names", "cuts_s", "pauses_s"}
        names = [field.name for field in fields(Features) if field.name not in whole]
        rows = {name: self.joined([getattr(one, name) for one in self.videos]) for name in names}
        rows["picture_s"] = self.joined([one.picture_s - np.arange(len(one.picture_s)) for one in self.videos])
        rows["picture_s"] += np.arange(len(rows["picture_s"]))
        cuts_s, pauses_s = [], []
        for index in self.order:
            one, start_s, room_s = self.videos[index], self.starts_s[index], self._room_s[index]
            rows["damaged"][start_s + room_s * (index not in self.repeats) : start_s + room_s + _GAP_S] = True
            cuts_s += [np.array([[start_s, start_s]]), one.cuts_s + start_s]
            pauses_s.append(one.pauses_s + start_s)
        return Features(
            video=first.video.model_copy(update={"duration_s": len(rows["damaged"])}),
            embedder=first.embedder,
            object_names=first.object_names,
            cuts_s=np.concatenate(cuts_s),
            pauses_s=np.concatenate(pauses_s),
            **rows,
        )

    @cached_property
    def signals(self) -> Signals:
        """Each video's own, as loudness and sharpness are judged against the rest of one recording."""
        own = [Signals.of(features) for features in self.videos]
        return Signals(**{one.name: self.joined([getattr(each, one.name) for each in own]) for one in fields(Signals)})

    @property
    def is_footage(self) -> Mask:
        """False in the gaps, and where a short video is stretched."""
        mask = np.zeros(self.features.video.seconds, bool)
        for video in self.order:
            mask[self.seconds(video)] = True
        return mask

    def scored(self, model: Model | None) -> Scored:
        scored = score(self.features, model, self.signals)
        if len(self.videos) == 1:
            return scored
        return replace(scored, recordings=self.joined([np.array([index]) for index in range(len(self.videos))]))

    def joined(self, rows: Sequence[NDArray[Any]]) -> NDArray[Any]:
        """From each video's rows, one per second. A video's last row fills the gap after it."""
        if len(rows) == 1:
            return rows[0]
        seconds = {index: np.arange(self._room_s[index] + _GAP_S) for index in self.order}
        return np.concatenate([rows[index].take(seconds[index], axis=0, mode="clip") for index in self.order])

    def seconds(self, video: int) -> slice:
        return slice(self.starts_s[video], self.starts_s[video] + self.videos[video].video.seconds)

    def video_at(self, at_s: float) -> int:
        """The video at this time, or the one before the gap that it is in."""
        return self.order[max(bisect_right(self.order, at_s, key=self.starts_s.__getitem__) - 1, 0)]

    def bounds_s(self, at_s: float) -> Span:
        start_s = self.starts_s[video := self.video_at(at_s)]
        return start_s, start_s + self.videos[video].video.duration_s

    def parts(self, span: Span) -> Iterator[tuple[int, Span]]:
        """The videos on which a span lies, each with the span's part on that video's own timeline."""
        for index in self.order:
            duration_s = self.videos[index].video.duration_s
            start_s, end_s = (round(min(max(at_s - self.starts_s[index], 0), duration_s), 3) for at_s in span)
            if end_s - start_s >= min(_SHORTEST_PART_S, duration_s, span[1] - span[0]) - 2e-3 and end_s > start_s:
                yield index, (start_s, end_s)
