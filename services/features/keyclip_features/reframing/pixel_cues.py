"""Where a subject is by the pixels alone: what moves against the background, or stands out from a plain one."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from keyclip.arrays import Pixels
from keyclip.schemas.subjects import Box
from keyclip_features.camera_motion import camera_move


@dataclass(frozen=True)
class CueTuning:
    """What counts as a subject.

    Attributes:
        moved_levels: A pixel has moved if its grey level changes by more, once the camera's move is undone.
        distinct_levels: A pixel stands out if its colour is this far from the picture's usual one.
        joined_px: Such pixels that lie this near to each other are of one thing.
        shares: The least and the most of the picture that they cover. More is water, leaves or a moving camera.
        main_share: The largest thing has at least this share of them.
    """

    moved_levels: int = 18
    distinct_levels: int = 50
    joined_px: int = 41
    shares: tuple[float, float] = (0.0008, 0.25)
    main_share: float = 0.6


TUNING = CueTuning()
_SPECK = np.ones((3, 3), np.uint8)


class Blob(NamedTuple):
    box: Box
    share: float
    """Of the picture."""


def moving_thing(before: Pixels, after: Pixels) -> Blob | None:
    """Both are grey. Its box spans where it was and where it is."""
    aligned = cv2.warpAffine(
        before, camera_move(before, after), after.shape[::-1], dst=after.copy(), borderMode=cv2.BORDER_TRANSPARENT
    )
    # Next to an edge, a pixel changes with the least slip of the fit.
    lowest, highest = cv2.erode(aligned, _SPECK), cv2.dilate(aligned, _SPECK)
    changed = cv2.max(cv2.subtract(after, highest), cv2.subtract(lowest, after))
    return _main_blob(changed > TUNING.moved_levels)


def distinct_thing(rgb: Pixels) -> Blob | None:
    usual = np.median(rgb[::4, ::4].reshape(-1, 3), axis=0)
    return _main_blob(np.abs(rgb - usual.astype(np.int16)).max(axis=2) > TUNING.distinct_levels)


def _main_blob(mask: Pixels) -> Blob | None:
    kept = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    share = cv2.countNonZero(kept) / kept.size
    if not TUNING.shares[0] <= share <= TUNING.shares[1]:
        return None
    _, labels = cv2.connectedComponents(cv2.dilate(kept, np.ones((TUNING.joined_px,) * 2, np.uint8)))
    rows, columns = np.nonzero(kept)
    own = labels[rows, columns].astype(int)
    is_main = own == np.bincount(own).argmax()
    if is_main.mean() < TUNING.main_share:
        return None
    (left, right), (top, bottom) = (
        np.percentile(places[is_main] + 0.5, [2, 98]) / side
        for places, side in zip((columns, rows), kept.shape[::-1], strict=True)
    )
    return Blob(Box(left, top, right, bottom), share * float(is_main.mean()))
