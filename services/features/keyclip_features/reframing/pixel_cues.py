"""Where a subject is by the pixels alone: what moves against the background, or stands out from a plain one."""

from dataclasses import dataclass

import cv2
import numpy as np

from keyclip.arrays import Pixels
from keyclip.schemas.subjects import Box
from keyclip_features.camera_motion import STILL, camera_move


@dataclass(frozen=True)
class CueTuning:
    """What counts as a subject.

    Attributes:
        moved_levels: A pixel has moved if its grey level changes by more, once the camera's move is undone.
        distinct_levels: A pixel stands out if its colour is this far from the picture's usual one.
        joined_px: Such pixels that lie this near to each other are of one thing.
        shares: The least and the most of the picture that they cover. More is water, leaves or a moving camera.
        main_share: The largest thing has at least this share of them.
        largest_side: A thing that spans more of the picture's width is scenery.
        still_px: The camera stands still if its move takes no corner of the picture further. If it moves, what is near
            slides past what is far, so a thing then has to be the only one, and clear of the picture's edges.
        lone_share: Its share of the pixels for that.
        edge_share: Its distance from the edges.
    """

    moved_levels: int = 18
    distinct_levels: int = 50
    joined_px: int = 41
    shares: tuple[float, float] = (0.0008, 0.25)
    main_share: float = 0.6
    largest_side: float = 0.7
    still_px: float = 0.7
    lone_share: float = 0.9
    edge_share: float = 0.04


TUNING = CueTuning()
_SPECK = np.ones((3, 3), np.uint8)


def moving_thing(before: Pixels, after: Pixels) -> Box | None:
    """Both are grey. Its box spans where it was and where it is."""
    move, (height, width) = camera_move(before, after), before.shape
    is_still = np.abs((move - STILL) @ [[0, width], [0, height], [1, 1]]).max() <= TUNING.still_px
    aligned = cv2.warpAffine(before, move, after.shape[::-1], dst=after.copy(), borderMode=cv2.BORDER_TRANSPARENT)
    # Next to an edge, a pixel changes with the least slip of the fit.
    lowest, highest = cv2.erode(aligned, _SPECK), cv2.dilate(aligned, _SPECK)
    changed = cv2.max(cv2.subtract(after, highest), cv2.subtract(lowest, after))
    return _main_thing(changed > TUNING.moved_levels, must_be_alone=not is_still)


def distinct_thing(rgb: Pixels) -> Box | None:
    usual = np.median(rgb[::4, ::4].reshape(-1, 3), axis=0)
    distances = np.abs(rgb - usual.astype(np.int16)).max(axis=2)
    return _main_thing(distances > TUNING.distinct_levels, must_be_alone=True)


def _main_thing(mask: Pixels, *, must_be_alone: bool) -> Box | None:
    kept = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    share = cv2.countNonZero(kept) / kept.size
    if not TUNING.shares[0] <= share <= TUNING.shares[1]:
        return None
    _, labels = cv2.connectedComponents(cv2.dilate(kept, np.ones((TUNING.joined_px,) * 2, np.uint8)))
    rows, columns = np.nonzero(kept)
    own = labels[rows, columns].astype(int)
    is_main = own == np.bincount(own).argmax()
    if is_main.mean() < (TUNING.lone_share if must_be_alone else TUNING.main_share):
        return None
    (left, right), (top, bottom) = (
        np.percentile(places[is_main] + 0.5, [2, 98]) / side
        for places, side in zip((columns, rows), kept.shape[::-1], strict=True)
    )
    is_at_edge = min(left, top, 1 - right, 1 - bottom) < TUNING.edge_share
    if right - left > TUNING.largest_side or (must_be_alone and is_at_edge):
        return None
    return Box(left, top, right, bottom)
