"""How one sample differs from the one before: Lucas-Kanade flow, and plain change of pixels."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from keyclip.arrays import Pixels
from keyclip_features.camera_motion import camera_move, pan_tilt_roll


@dataclass(frozen=True)
class MotionTuning:
    """How corners are found and followed from one sample to the next.

    Attributes:
        changed_levels: A pixel has changed if its grey level moves by more.
        most_corners: How many are followed.
        corner_quality: A corner is at least this share as strong as the strongest.
        corner_distance_px: The least distance between two corners.
        corner_block_px: The side of the block in which a corner's strength is measured.
        window_px: The patch that is matched around a corner.
        pyramid_levels: How often the picture is halved, to follow large moves.
        most_iterations: Of the search for one corner.
        settled_px: The search also ends at a step below this.
        least_deviation_deg: A floor under the spread of directions, or a perfect pan would count ten thousand times
            over.
    """

    changed_levels: float = 50
    most_corners: int = 500
    corner_quality: float = 0.3
    corner_distance_px: float = 3
    corner_block_px: int = 5
    window_px: tuple[int, int] = (15, 15)
    pyramid_levels: int = 5
    most_iterations: int = 10
    settled_px: float = 0.03
    least_deviation_deg: float = 1


TUNING = MotionTuning()
_STOP_CRITERIA = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, TUNING.most_iterations, TUNING.settled_px)


class Motion(NamedTuple):
    """Lengths are shares of the picture's diagonal."""

    tilt_pan: float = 0
    mean_length: float = 0
    length_deviation: float = 0
    change_levels: float = 0
    changed_share: float = 0
    pan: float = 0
    tilt: float = 0
    roll: float = 0
    """The last three are the camera's own."""


def measure_motion(before: Pixels, after: Pixels, *, has_flow: bool = True) -> Motion:
    """Both are grey pictures of one size. Those that are seconds apart have no flow."""
    difference = cv2.absdiff(before, after)
    change = Motion(
        change_levels=cv2.mean(difference)[0],
        changed_share=int(np.count_nonzero(difference > TUNING.changed_levels)) / difference.size,
    )
    if not change.change_levels or not has_flow:
        return change
    pan, tilt, roll = pan_tilt_roll(camera_move(before, after), before.shape)
    change = change._replace(pan=pan, tilt=tilt, roll=roll)
    corners = cv2.goodFeaturesToTrack(
        before,
        maxCorners=TUNING.most_corners,
        qualityLevel=TUNING.corner_quality,
        minDistance=TUNING.corner_distance_px,
        blockSize=TUNING.corner_block_px,
    )
    if corners is None:
        return change
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        corners,
        corners.copy(),
        winSize=TUNING.window_px,
        maxLevel=TUNING.pyramid_levels,
        criteria=_STOP_CRITERIA,
    )
    shifts = (moved - corners)[found.ravel() == 1].reshape(-1, 2)
    if not len(shifts):
        return change
    vectors = (shifts[:, 0] + 1j * shifts[:, 1]).astype(np.complex128) / math.hypot(*before.shape)
    lengths = np.abs(vectors)
    deviation_deg = math.sqrt(np.mean(np.angle(vectors * np.conj(vectors.mean()), deg=True) ** 2))
    return change._replace(
        tilt_pan=float(lengths.mean()) / math.sqrt(max(deviation_deg, TUNING.least_deviation_deg)),
        mean_length=float(lengths.mean()),
        length_deviation=float(lengths.std()),
    )
