"""Measures the picture of a stretch of video, second by second, from one pass over its samples."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np

from keyclip.arrays import Arrays, Floats, Mask, Pixels
from keyclip.media.display import Size
from keyclip.media.frame_reader import SAMPLES_PER_S, FrameReader, Sample, slot
from keyclip.media.video_info import VideoInfo
from keyclip.models.image_encoder import ImageEncoder
from keyclip_features.colour import VALUE_BINS, colour_histograms
from keyclip_features.faces import face_features
from keyclip_features.motion import Motion, measure_motion
from keyclip_features.objects import Detector
from keyclip_features.read_ahead import read_ahead
from keyclip_features.slides.stills import StillFinder, Stills
from keyclip_features.webcam_inset import InsetTracker


@dataclass(frozen=True)
class VisualSampling:
    """How often, and at what size, the picture is measured.

    Attributes:
        embedding_every_s: How often the embedder runs.
        objects_every_s: How often the detector runs.
        webcam_every_s: How often they, and the face finder, run on a slide beside which only a webcam moves.
        working_pixels: The area to which each sample is scaled.
        smallest_side_px: Of a sample.
        widest_aspect: A picture that is wider, or as much taller, is squeezed to this.
        thumbnail_size: Width and height of the thumbnail that the background model works on.
        unchanged_levels: No cell of the thumbnail moves by more in a picture that only its noise has changed.
        sharpness_offset_levels: Added to the deviation that sharpness is relative to, so that a flat picture's noise is
            not sharp.
        shortest_gap_slots: Motion is scaled as if two samples were at least this share of 0.2 s apart.
        contrast_scale: The picture is shrunk to this before its contrast is taken, to average out noise.
        contrast_percentiles: Those that count as its darkest and brightest.
    """

    embedding_every_s: int = 2
    objects_every_s: int = 5
    webcam_every_s: int = 20
    working_pixels: int = 320 * 180
    smallest_side_px: int = 32
    widest_aspect: float = 8
    thumbnail_size: tuple[int, int] = (32, 18)
    unchanged_levels: float = 3
    sharpness_offset_levels: float = 8
    shortest_gap_slots: float = 0.5
    contrast_scale: float = 0.25
    contrast_percentiles: tuple[float, float] = (0.5, 99.5)


SAMPLING = VisualSampling()


@dataclass(frozen=True)
class VisionModels:
    detector: Detector
    image_encoder: ImageEncoder
    embedder: ImageEncoder
    """The scorer's. As a rule it is the image encoder itself."""


def working_size(video: VideoInfo) -> Size:
    """The same area for every video, so that features and their cost do not depend on its resolution."""
    aspect = (
        min(max(video.width / video.height, 1 / SAMPLING.widest_aspect), SAMPLING.widest_aspect)
        if video.has_picture
        else 1
    )
    height = math.sqrt(SAMPLING.working_pixels / aspect)
    return max(round(height * aspect / 2) * 2, SAMPLING.smallest_side_px), max(
        round(height / 2) * 2, SAMPLING.smallest_side_px
    )


def _appearance(rgb: Pixels) -> tuple[Pixels, Floats, float]:
    """The picture in grey, its colour histograms, and its sharpness."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    detail = cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1].item()
    return grey, colour_histograms(rgb), detail / (cv2.meanStdDev(grey)[1].item() + SAMPLING.sharpness_offset_levels)


class _MeasuredSample:
    """One sample, and how it differs from the one before."""

    grey: Pixels
    colour: Floats
    sharpness: float

    def __init__(self, sample: Sample, before: "_MeasuredSample | None") -> None:
        self.time_s, self.rgb = sample
        self.grey, self.colour, self.sharpness = (
            (before.grey, before.colour, before.sharpness)
            if before and np.array_equal(before.rgb, self.rgb)
            else _appearance(self.rgb)
        )
        self.motion = measure_motion(before.grey, self.grey) if before else Motion()
        self.value_change = float(np.abs(self.colour - before.colour)[VALUE_BINS].mean()) if before else 0
        # Scales motion to 0.2 s, so that it does not depend on the frame rate.
        self.per_slot = (
            1 / max((self.time_s - before.time_s) * SAMPLES_PER_S, SAMPLING.shortest_gap_slots) if before else 0
        )


class _View(NamedTuple):
    """What tells whether a second shows anything new."""

    second: int
    thumbnail: Pixels
    webcam_cells: Mask
    """Those of an inset beside a slide."""


class _WhereChanged:
    """Runs a costly measure again only when the picture differs from the one that it last saw."""

    def __init__(self, measure: Callable[[Pixels], Floats]) -> None:
        self._measure = measure
        self._last: tuple[_View, Floats] | None = None

    def __call__(self, picture: Pixels, view: _View) -> Floats:
        if self._last is None or self._is_new(self._last[0], view):
            self._last = (view, self._measure(picture))
        return self._last[1]

    @staticmethod
    def _is_new(last: _View, view: _View) -> bool:
        changed = _changed_cells(last.thumbnail, view.thumbnail)
        is_recent = view.second - last.second < SAMPLING.webcam_every_s
        return bool((changed & ~view.webcam_cells if is_recent else changed).any())


def _changed_cells(before: Pixels, after: Pixels) -> Mask:
    return np.asarray(cv2.absdiff(before, after).max(axis=2) > SAMPLING.unchanged_levels)


def measure_picture(
    reader: FrameReader, video: VideoInfo, seconds: range, models: VisionModels, ahead_s: int = 0
) -> tuple[Arrays, Stills]:
    """Arrays that `join` concatenates. Most have a row per second; the rest, one per sample or model run."""
    samples = reader.samples(seconds.start, seconds.stop, working_size(video))
    stills = StillFinder(seconds.start)
    with read_ahead(samples, ahead_s * SAMPLES_PER_S) as ready:
        arrays = _measure_seconds(ready, seconds, models, stills, reader.keep_alive)
    return arrays | {"damaged_s": np.array(reader.damaged_s).reshape(-1, 2)}, stills.finish()


def _measure_seconds(
    samples: Iterator[Sample], seconds: range, models: VisionModels, stills: StillFinder, on_second: Callable[[], None]
) -> Arrays:
    faces, detect = _WhereChanged(face_features), _WhereChanged(models.detector)
    encoders = {"embedding": _WhereChanged(models.embedder)}
    if models.image_encoder is not models.embedder:
        encoders["image_embedding"] = _WhereChanged(models.image_encoder)
    rows: dict[str, list[Any]] = defaultdict(list)
    insets = InsetTracker()
    for second, fresh, held in _by_second(samples, seconds):
        on_second()
        shown = fresh or [held]
        stills.add(second, [(sample.time_s, sample.grey) for sample in fresh], held.grey)
        best = max(shown, key=lambda sample: sample.sharpness)
        thumbnail = cv2.resize(best.rgb, SAMPLING.thumbnail_size, interpolation=cv2.INTER_AREA)
        inset = insets.add(_changed_cells(rows["thumbnail"][-1] if rows else thumbnail, thumbnail))
        view = _View(second, thumbnail, inset & (inset.any() and stills.shows_print))
        rows["picture_s"].append(best.time_s if fresh else second)
        rows["thumbnail"].append(thumbnail)
        rows["sharpness"].append(best.sharpness)
        rows["contrast"].append(_contrast_levels(best.rgb))
        rows["colour"].append(np.mean([sample.colour for sample in shown], axis=0))
        rows["faces"].append(faces(best.grey, view))
        if second % SAMPLING.embedding_every_s == 0:
            for name, encode in encoders.items():
                rows[name].append(encode(best.rgb, view).astype(np.float16))
        if second % SAMPLING.objects_every_s == 0:
            rows["objects"].append(detect(best.rgb, view))
        for sample in fresh:
            rows["sample_s"].append(sample.time_s)
            rows["sample_per_slot"].append(sample.per_slot)
            rows["sample_motion"].append(sample.motion)
            rows["sample_value_change"].append(sample.value_change)
    return {name: np.array(values) for name, values in rows.items()}


def _by_second(
    samples: Iterator[Sample], seconds: range
) -> Iterator[tuple[int, list[_MeasuredSample], _MeasuredSample]]:
    """Each second with its samples, and the latest sample so far, which a second without any still shows."""
    latest: _MeasuredSample | None = None
    upcoming = next(samples, None)
    for second in seconds:
        fresh = []
        while upcoming and slot(upcoming.time_s) < slot(second + 1):
            latest = _MeasuredSample(upcoming, latest)
            if slot(upcoming.time_s) >= slot(second):
                fresh.append(latest)
            upcoming = next(samples, None)
        # Nothing has decoded yet only inside damage, and those seconds are never chosen.
        yield second, fresh, latest or _MeasuredSample(Sample(second, np.zeros((32, 32, 3), np.uint8)), None)


def _contrast_levels(rgb: Pixels) -> float:
    """The widest spread of a channel, leaving out noise, and specks as small as a camera's clock."""
    scale = SAMPLING.contrast_scale
    smooth = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA).reshape(-1, 3)
    darkest, brightest = np.percentile(smooth, SAMPLING.contrast_percentiles, axis=0)
    return float((brightest - darkest).max())
