"""`auto` sampling: a keyframe every 2 s or so, and as much after it as the picture, the packets and the sound call for.

A stretch is the GOPs from one sampled keyframe to the next. Comparing those two tells how much of it to decode.
"""

import math
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain, pairwise

import cv2
import numpy as np

from keyclip.arrays import Floats, Pixels
from keyclip.media.display import Size
from keyclip.media.frame_reader import FrameReader
from keyclip.media.gop_reader import CannotSkipError, Gop
from keyclip.media.samples import SAMPLES_PER_S, Sample, slot
from keyclip.media.video_info import VideoInfo
from keyclip.schemas.features import GRID
from keyclip_features.audio import FRAMES_PER_S
from keyclip_features.background.model import steady_share
from keyclip_features.slides.cells import changed_cells
from keyclip_features.slides.ink import Look, look_of
from keyclip_features.thumbnail_changes import NoiseFloor, steps_levels, thumbnail_of


@dataclass(frozen=True)
class SparseTuning:
    """How much is decoded.

    Attributes:
        longest_dense_s: A video up to this length has too few keyframes to rank its seconds by, and is decoded densely.
            It is just under the minute at which recorders start a new file.
        most_dense_pixels: Unless it has more pixels than this in all its frames, which a second or two decodes.
        every_s: The usual time from one sampled keyframe to the next.
        longest_gap_s: No more than this passes between two samples.
        burst_s: A burst is a keyframe, and a frame at least this long after it.
        longest_without_burst_s: Even a still picture has a burst this often, for the motion that noise makes.
        fixed_steady_share: A camera may be fixed if this share of its picture stays in place.
        event_levels: A fixed camera's picture has changed if a cell moves by this much more than its noise.
        swell_ratio: It may have, if a stretch has this many times the usual bytes a second.
        loud_percentile: The usual level of a chunk's sound.
        loud_above_usual_db: A sound is an event from this far above that.
        recent_stretches: How many stretches tell what is usual.
    """

    longest_dense_s: float = 55
    most_dense_pixels: int = 1280 * 720 * 30 * 60
    every_s: float = 2
    longest_gap_s: float = 2.2
    burst_s: float = 0.12
    longest_without_burst_s: float = 60
    fixed_steady_share: float = 0.45
    event_levels: float = 4
    swell_ratio: float = 2
    loud_percentile: float = 70
    loud_above_usual_db: float = 12
    recent_stretches: int = 8


TUNING = SparseTuning()

Stretch = list[Gop]
Times = dict[Gop, list[float]]
"""Of the frames to decode, for the GOPs that have any."""


class Density(Enum):
    KEYFRAME = auto()
    """For a still picture."""
    BURST = auto()
    """The keyframe and the next sample, between which flow is measured."""
    EACH_SECOND = auto()
    """For the background model of a fixed camera."""
    EVERY_SAMPLE = auto()


def is_worth_skipping(video: VideoInfo) -> bool:
    pixels = video.width * video.height * video.frame_rate * video.duration_s
    return video.has_picture and (video.duration_s > TUNING.longest_dense_s or pixels > TUNING.most_dense_pixels)


def sparse_samples(
    reader: FrameReader, video: VideoInfo, seconds: range, size: Size, frame_energy: Floats
) -> Iterator[Sample]:
    """Like `FrameReader.samples`, which takes over where nothing can be passed over. The energy is of these seconds."""
    is_lost = any(start_s < seconds.stop and seconds.start < end_s for start_s, end_s in video.lost_s)
    done_s, last_s = float(seconds.start), -math.inf
    if not is_lost:
        sampler = _StretchSampler(seconds, frame_energy)
        with suppress(CannotSkipError), reader.gops(seconds.start, size) as gops:
            for stretch, following in pairwise(chain(_stretches(gops), [[]])):
                for sample in sampler.samples(stretch, following):
                    yield sample
                    last_s = sample.time_s
                if (done_s := max(stretch[-1].end_s, done_s)) >= seconds.stop:
                    return
    yield from (sample for sample in reader.samples(done_s, seconds.stop, size) if sample.time_s > last_s)


def _stretches(gops: Iterator[Gop]) -> Iterator[Stretch]:
    """They follow a grid that is the same in every chunk."""
    stretch: Stretch = []
    for gop in gops:
        first, last = ((at_s - 0.5) // TUNING.every_s for at_s in (gop.start_s, min(gop.end_s, gop.start_s + 9)))
        if stretch and (first < last or gop.end_s - stretch[0].start_s > TUNING.longest_gap_s):
            yield stretch
            stretch = []
        stretch.append(gop)
    if stretch:
        yield stretch


class _StretchSampler:
    """Takes a chunk's stretches in order."""

    def __init__(self, seconds: range, frame_energy: Floats) -> None:
        self._seconds, self._noise = seconds, NoiseFloor()
        usual_energy = np.percentile(frame_energy, TUNING.loud_percentile)
        is_loud = frame_energy > usual_energy * 10 ** (TUNING.loud_above_usual_db / 10)
        self._loud_s = seconds.start + np.flatnonzero(is_loud) / FRAMES_PER_S
        self._bytes_per_s: deque[float] = deque(maxlen=TUNING.recent_stretches)
        self._steady_shares: deque[float] = deque(maxlen=2)  # Who comes near a camera fills its picture for a while.
        self._was_still, self._burst_at_s = False, -math.inf

    def samples(self, stretch: Stretch, following: Stretch) -> list[Sample]:
        """Nothing follows the video's last stretch, so nothing tells what happens in it."""
        if following:
            self._decode_burst_early(following[0])
        times_s = self._plan(stretch, following[0]) if following else _every_sample(stretch)
        samples = [sample for gop, own_s in times_s.items() for sample in gop.samples(own_s)]
        return _with_gaps_marked(samples, [at_s for gop in stretch for at_s in gop.sample_times_s])

    def _decode_burst_early(self, gop: Gop) -> None:
        """Its keyframe is needed now, and would be decoded a second time for the burst."""
        is_short = gop.end_s - gop.start_s <= TUNING.longest_gap_s
        if is_short and not self._was_still and gop.start_s < self._seconds.stop:
            gop.samples(gop.burst_times_s(TUNING.burst_s))

    def _plan(self, stretch: Stretch, following: Gop) -> Times:
        first, density = stretch[0], self._density(stretch, following)
        # A second without a burst takes the motion of the last, so the first still stretch needs one too.
        is_due = first.start_s - self._burst_at_s > TUNING.longest_without_burst_s
        needs_burst = density is not Density.KEYFRAME or not self._was_still or is_due
        self._was_still = density is Density.KEYFRAME
        self._burst_at_s = first.start_s if needs_burst else self._burst_at_s
        if density is Density.EVERY_SAMPLE:
            return _every_sample(stretch)
        until_s = _each_second(stretch) if density is Density.EACH_SECOND else {}
        until_s[first] = max(until_s.get(first, 0), first.end_s - TUNING.longest_gap_s)
        times_s = {gop: gop.sample_times_until_s(until_s[gop]) for gop in stretch if gop in until_s}
        if needs_burst and len(times_s[first]) == 1:
            times_s[first] = first.burst_times_s(TUNING.burst_s)
        return times_s

    def _density(self, stretch: Stretch, following: Gop) -> Density:
        before, after = stretch[0].keyframe, following.keyframe
        thumbnails = thumbnail_of(before), thumbnail_of(after)
        steps = steps_levels(*thumbnails)
        self._steady_shares.append(steady_share(*thumbnails))
        beyond_noise_levels = float((steps - self._noise.add(steps)).max())
        has_swollen = self._has_swollen(stretch)
        if _print_has_changed(before, after):
            return Density.EVERY_SAMPLE
        if max(self._steady_shares) < TUNING.fixed_steady_share:
            return Density.BURST
        is_loud = ((stretch[0].start_s <= self._loud_s) & (self._loud_s < following.start_s)).any()
        if beyond_noise_levels > TUNING.event_levels or has_swollen or is_loud:
            return Density.EACH_SECOND
        return Density.BURST if beyond_noise_levels > 0 else Density.KEYFRAME

    def _has_swollen(self, stretch: Stretch) -> bool:
        """Something that came and went between two keyframes shows only in the bytes that it took."""
        size_bytes = sum(packet.size for gop in stretch for packet in gop.packets[1:])
        self._bytes_per_s.append(size_bytes / max(stretch[-1].end_s - stretch[0].start_s, 1 / SAMPLES_PER_S))
        return bool(self._bytes_per_s[-1] > TUNING.swell_ratio * np.percentile(self._bytes_per_s, 50, method="lower"))


def _print_has_changed(before: Pixels, after: Pixels) -> bool:
    """Slides are timed to the sample, and one that is being built up can be wiped at any moment."""
    greys = [cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) for rgb in (before, after)]
    return bool(changed_cells(*greys).any()) and any(
        look_of(grey, np.zeros(GRID, bool)) == Look.PRINT for grey in greys
    )


def _every_sample(stretch: Stretch) -> Times:
    return {gop: gop.sample_times_s for gop in stretch}


def _each_second(stretch: Stretch) -> dict[Gop, float]:
    """How far each GOP is decoded to give a sample in each second: a keyframe if it has one, else its first."""
    keyframe_seconds = {slot(at_s) // SAMPLES_PER_S for at_s in (*(gop.start_s for gop in stretch), stretch[-1].end_s)}
    until_s, covered = {}, set[int]()
    for gop in stretch:
        for at_s in gop.sample_times_s:
            second = slot(at_s) // SAMPLES_PER_S
            if second not in covered and (at_s == gop.sample_times_s[0] or second not in keyframe_seconds):
                until_s[gop] = at_s
                covered.add(second)
    return until_s


def _with_gaps_marked(samples: list[Sample], all_times_s: list[float]) -> list[Sample]:
    """A gap is any slot with a frame that lies between a sample's and the next's."""
    slots = sorted(set(map(slot, all_times_s)))
    next_slots = [*(slot(sample.time_s) for sample in samples[1:]), slots[-1] + 1]
    return [
        sample._replace(precedes_gap=bisect_right(slots, slot(sample.time_s)) < bisect_left(slots, next_slot))
        for sample, next_slot in zip(samples, next_slots, strict=True)
    ]
