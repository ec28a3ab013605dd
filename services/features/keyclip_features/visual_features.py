"""Measures the picture of a stretch of video, second by second, from one pass over its samples."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np

from keyclip.arrays import Arrays, Floats, Pixels
from keyclip.media.display import Size
from keyclip.media.samples import Sample, slot
from keyclip.media.video_info import VideoInfo
from keyclip.models.image_encoder import ImageEncoder
from keyclip.options import Sampling
from keyclip_features.faces import face_features
from keyclip_features.objects import Detector
from keyclip_features.periodic_measure import PeriodicMeasure, View
from keyclip_features.sample_pairs import MeasuredSample
from keyclip_features.slides.stills import StillFinder, Stills
from keyclip_features.thumbnail_changes import UNCHANGED_LEVELS, NoiseFloor, steps_levels, thumbnail_of
from keyclip_features.webcam_inset import InsetTracker


@dataclass(frozen=True)
class VisualSampling:
    """How often, and at what size, the picture is measured.

    Attributes:
        embedding_every_s: How often the embedder runs.
        objects_every_s: How often the detector runs.
        sparse_faces_every_s: How often faces are sought under `auto` sampling. Under `full` it is every second.
        working_pixels: The area to which each sample is scaled.
        smallest_side_px: Of a sample.
        widest_aspect: A picture that is wider, or as much taller, is squeezed to this.
        contrast_scale: The picture is shrunk to this before its contrast is taken, to average out noise.
        contrast_percentiles: Those that count as its darkest and brightest.
    """

    embedding_every_s: int = 2
    objects_every_s: int = 5
    sparse_faces_every_s: int = 2
    working_pixels: int = 320 * 180
    smallest_side_px: int = 32
    widest_aspect: float = 8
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


def measure_picture(
    samples: Iterator[Sample], seconds: range, models: VisionModels, sampling: Sampling, on_second: Callable[[], None]
) -> tuple[Arrays, Stills]:
    """Arrays that `join` concatenates: with a row for each second that has samples, each pair of them, or each run."""
    measures = _periodic_measures(models, sampling, seconds.start)
    rows: dict[str, list[Any]] = defaultdict(list)
    stills, insets, noise = StillFinder(seconds.start), InsetTracker(), NoiseFloor()
    for second, fresh, held in _by_second(samples, seconds):
        on_second()
        if not fresh and held.precedes_gap:
            continue
        shown = fresh or [held]
        stills.add(second, [(sample.time_s, sample.grey) for sample in fresh], held.grey)
        best = max(shown, key=lambda sample: sample.sharpness)
        thumbnail = thumbnail_of(best.rgb)
        steps = steps_levels(rows["thumbnail"][-1] if rows else thumbnail, thumbnail)
        inset = insets.add(steps > UNCHANGED_LEVELS)
        noise_levels = noise.add(steps) if sampling == "auto" else UNCHANGED_LEVELS
        view = View(second, thumbnail, np.where(inset & (inset.any() and stills.shows_print), np.inf, noise_levels))
        for measure in measures.values():
            measure.add(best.rgb, view)
        rows["second"].append(second)
        rows["has_motion"].append(not fresh or not all(sample.follows_gap for sample in fresh))
        rows["picture_s"].append(best.time_s if fresh else second)
        rows["thumbnail"].append(thumbnail)
        rows["swing_levels"].append(np.ptp([thumbnail_of(sample.rgb) for sample in shown], axis=0).max(axis=2))
        rows["sharpness"].append(best.sharpness)
        rows["contrast"].append(_contrast_levels(best.rgb))
        rows["colour"].append(np.mean([sample.colour for sample in shown], axis=0))
        rows["pairs"] += [sample.pair for sample in fresh]
    for name, measure in measures.items():
        rows[name], rows[f"{name}_second"] = measure.finish(), measure.seconds
    return {name: np.array(values) for name, values in rows.items() if values}, stills.finish()


def _periodic_measures(models: VisionModels, sampling: Sampling, start_s: int) -> dict[str, PeriodicMeasure]:
    faces_every_s = SAMPLING.sparse_faces_every_s if sampling == "auto" else 1
    encoders = {"embedding": models.embedder}
    if models.image_encoder is not models.embedder:
        encoders["image_embedding"] = models.image_encoder
    return {
        "faces": PeriodicMeasure(lambda pictures: list(map(face_features, pictures)), faces_every_s, start_s),
        "objects": PeriodicMeasure(models.detector.measure, SAMPLING.objects_every_s, start_s),
    } | {
        name: PeriodicMeasure(partial(_embed, encoder), SAMPLING.embedding_every_s, start_s)
        for name, encoder in encoders.items()
    }


def _embed(encoder: ImageEncoder, pictures: Sequence[Pixels]) -> list[Floats]:
    return list(encoder.encode(pictures).astype(np.float16))


def _by_second(samples: Iterator[Sample], seconds: range) -> Iterator[tuple[int, list[MeasuredSample], MeasuredSample]]:
    """Each second with its samples, and the latest sample so far, which a second without any still shows."""
    latest: MeasuredSample | None = None
    upcoming = next(samples, None)
    for second in seconds:
        fresh = []
        while upcoming and slot(upcoming.time_s) < slot(second + 1):
            latest = MeasuredSample(upcoming, latest)
            if slot(upcoming.time_s) >= slot(second):
                fresh.append(latest)
            upcoming = next(samples, None)
        # Nothing has decoded yet only inside damage, and those seconds are never chosen.
        yield second, fresh, latest or MeasuredSample(Sample(second, np.zeros((32, 32, 3), np.uint8)), None)


def _contrast_levels(rgb: Pixels) -> float:
    """The widest spread of a channel, leaving out noise, and specks as small as a camera's clock."""
    scale = SAMPLING.contrast_scale
    smooth = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA).reshape(-1, 3)
    darkest, brightest = np.percentile(smooth, SAMPLING.contrast_percentiles, axis=0)
    return float((brightest - darkest).max())
