"""What the detector's sightings say of a video's events: which count, what is in each, and when it shows best."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy.ndimage import binary_closing, binary_dilation

from keyclip.arrays import Mask
from keyclip.cameras.object_names import SUBJECTS, is_among
from keyclip.media.video_info import Span
from keyclip.schemas.features import GRID, Features
from keyclip.schemas.subjects import Sighting
from keyclip_classifier.cameras.subject_searches import changed_cells


@dataclass(frozen=True)
class SightingTuning:
    """Which sightings are believed.

    Attributes:
        sure_confidence: One of these is enough.
        fair_confidence: One of these needs another of its kind nearby.
        nearby_s: Within this time.
        same_object_share: Two boxes show one object if this much of the smaller lies in the other.
        many_frames: From this many frames with sightings, an event lists only what two of them show.
        reach_s: Under `only`, an event lasts up to this long before a sighting and after it.
        longest_unseen_s: And through a stretch this long between those.
        edge_margin: A box this near the picture's edge is cut off by it.
        cut_off_factor: Such a sighting is this much less clear.
    """

    sure_confidence: float = 0.9
    fair_confidence: float = 0.8
    nearby_s: float = 10
    same_object_share: float = 0.7
    many_frames: int = 3
    reach_s: int = 4
    longest_unseen_s: int = 6
    edge_margin: float = 0.01
    cut_off_factor: float = 0.4


TUNING = SightingTuning()


class Sightings:
    """Those of one video that are believed, and lie where something changed in the user's zones."""

    def __init__(self, found: Iterable[Sighting], features: Features, only: Sequence[str]) -> None:
        self._only, self._seconds = only, features.video.seconds
        candidates = [own for own in found if own.confidence >= TUNING.fair_confidence and _is_active(own, features)]
        candidates = [own for own in candidates if is_among(own.name, (*SUBJECTS, *only))]
        frames = groupby(sorted(candidates, key=lambda own: (own.time_s, -own.confidence)), _time_s)
        distinct = [own for _, frame in frames for own in _distinct(frame)]
        self._all = [own for own in distinct if _is_confirmed(own, distinct)]

    @property
    def wanted_seconds(self) -> Mask:
        """Those around the sightings of what `only` names."""
        is_seen = np.zeros(self._seconds, bool)
        is_seen[[min(int(own.time_s), self._seconds - 1) for own in self._all if is_among(own.name, self._only)]] = True
        near = binary_dilation(is_seen, np.ones(2 * TUNING.reach_s + 1))
        return np.asarray(near | binary_closing(near, np.ones(TUNING.longest_unseen_s + 1)))

    def counts(self, span_s: Span) -> dict[str, int]:
        """The most of each kind in one frame. What was asked for comes first, and then people."""
        frames = [Counter(own.name for own in frame) for _, frame in groupby(_within(self._all, span_s), _time_s)]
        counts = {}
        for name in sorted(set[str]().union(*frames), key=self._rank):
            most, *rest = sorted((frame[name] for frame in frames), reverse=True)
            # Among many frames, one will show a visitor as two, or as a bird.
            count = rest[0] if len(frames) >= TUNING.many_frames else most
            if count or is_among(name, self._only):
                counts[name] = count or 1
        return counts

    def clearest_s(self, span_s: Span) -> float | None:
        """When the first kind of `counts` is seen large, whole and beyond doubt."""
        counted = self.counts(span_s)
        if not (seen := [own for own in _within(self._all, span_s) if own.name in counted]):
            return None
        return min(seen, key=lambda own: (self._rank(own.name)[:2], -_clarity(own))).time_s

    def _rank(self, name: str) -> tuple[bool, bool, str]:
        return not is_among(name, self._only), name != "person", name


def _time_s(sighting: Sighting) -> float:
    return sighting.time_s


def _within(in_order: list[Sighting], span_s: Span) -> list[Sighting]:
    return in_order[slice(*(bisect_left(in_order, at_s, key=_time_s) for at_s in span_s))]


def _is_active(sighting: Sighting, features: Features) -> bool:
    second, (left, top, right, bottom) = min(int(sighting.time_s + 1e-3), features.video.seconds - 1), sighting.box
    rows, columns = (
        slice(int(low * n), math.ceil(high * n)) for low, high, n in ((top, bottom, GRID[0]), (left, right, GRID[1]))
    )
    return not features.fixed_camera[second] or bool(changed_cells(features, second)[rows, columns].any())


def _distinct(surest_first: Iterable[Sighting]) -> list[Sighting]:
    """Crops overlap, and one vehicle can pass for both a car and a truck."""
    kept: list[Sighting] = []
    for own in surest_first:
        alike = (other for other in kept if (other.name == "person") == (own.name == "person"))
        if all(
            own.box.shared_area(other.box) < TUNING.same_object_share * min(own.box.area, other.box.area)
            for other in alike
        ):
            kept.append(own)
    return kept


def _is_confirmed(sighting: Sighting, in_order: list[Sighting]) -> bool:
    nearby = _within(in_order, (sighting.time_s - TUNING.nearby_s, sighting.time_s + TUNING.nearby_s))
    is_seen_again = any(other.name == sighting.name and other.time_s != sighting.time_s for other in nearby)
    return sighting.confidence >= TUNING.sure_confidence or is_seen_again


def _clarity(sighting: Sighting) -> float:
    is_cut_off = min(sighting.box.left, sighting.box.top, 1 - sighting.box.right) < TUNING.edge_margin
    return sighting.confidence**4 * math.sqrt(sighting.box.area) * (TUNING.cut_off_factor if is_cut_off else 1)
