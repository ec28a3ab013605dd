"""Measures a sample, and how it differs from the one before."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from keyclip.arrays import Arrays, Floats, Pixels
from keyclip.media.samples import SAMPLES_PER_S, Sample
from keyclip_features.colour import VALUE_BINS, colour_histograms
from keyclip_features.motion import Motion, measure_motion


@dataclass(frozen=True)
class PairTuning:
    """How sharpness and motion are scaled.

    Attributes:
        sharpness_offset_levels: Added to the deviation that sharpness is relative to, so that a flat picture's noise is
            not sharp.
        shortest_gap_slots: Motion is scaled as if two samples were at least this share of 0.2 s apart.
    """

    sharpness_offset_levels: float = 8
    shortest_gap_slots: float = 0.5


TUNING = PairTuning()


class MeasuredSample:
    grey: Pixels
    colour: Floats
    sharpness: float

    def __init__(self, sample: Sample, before: MeasuredSample | None) -> None:
        self.time_s, self.rgb, self.precedes_gap = sample
        self.grey, self.colour, self.sharpness = (
            (before.grey, before.colour, before.sharpness)
            if before and np.array_equal(before.rgb, self.rgb)
            else _appearance(self.rgb)
        )
        self.before_s = before.time_s if before else self.time_s
        self.follows_gap = bool(before and before.precedes_gap)
        self.motion = measure_motion(before.grey, self.grey, has_flow=not self.follows_gap) if before else Motion()
        self.value_change = float(np.abs(self.colour - before.colour)[VALUE_BINS].mean()) if before else 0
        # Scales motion to 0.2 s, so that it does not depend on the frame rate.
        self.per_slot = (
            1 / max((self.time_s - before.time_s) * SAMPLES_PER_S, TUNING.shortest_gap_slots) if before else 0
        )

    @property
    def pair(self) -> tuple[float, ...]:
        """All that is kept of it and the sample before."""
        return self.before_s, self.time_s, self.follows_gap, self.per_slot, self.value_change, *self.motion


@dataclass(frozen=True)
class Pairs:
    """Samples that follow each other."""

    rows: Floats

    @classmethod
    def of(cls, samples: Iterable[Sample]) -> Pairs:
        rows, latest = [], None
        for sample in samples:
            rows.append((latest := MeasuredSample(sample, latest)).pair)
        return cls(np.array(rows))

    def where(self, *, across_gap: bool) -> Pairs:
        return Pairs(self.rows[self.rows[:, 2] == across_gap])

    @property
    def times_s(self) -> Floats:
        return self.rows[:, :2]

    @property
    def per_slot(self) -> Floats:
        return self.rows[:, 3]

    @property
    def value_change(self) -> Floats:
        return self.rows[:, 4]

    @property
    def motion(self) -> Arrays:
        """By the fields of `Motion`."""
        return dict(zip(Motion._fields, self.rows[:, 5:].T, strict=True))


def _appearance(rgb: Pixels) -> tuple[Pixels, Floats, float]:
    """The picture in grey, its colour histograms, and its sharpness."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    detail = cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1].item()
    return grey, colour_histograms(rgb), detail / (cv2.meanStdDev(grey)[1].item() + TUNING.sharpness_offset_levels)
