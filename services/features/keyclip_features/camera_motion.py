"""Tells the camera's motion from a subject's: it is the one move that fits corners all over the picture."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from keyclip.arrays import Floats, Pixels


@dataclass(frozen=True)
class CameraTuning:
    """How the camera's move is fitted.

    Attributes:
        grid_px: The distance between the points that are followed. They cover the picture evenly.
        window_px: The patch that is matched around each.
        pyramid_levels: How often the picture is halved, to follow large moves.
        least_texture: A point on a plainer patch is not followed.
        fit_px: A point moves with the camera if it lands this near to where the fit puts it.
        least_points: That are followed, and that fit.
        least_spread: The share of the picture that those span. A subject on a plain ground spans less.
        least_fitting_share: If fewer of the points fit, the move was too large for them, as in a whip pan.
        least_correlation: Such a move is found by phase correlation, if its peak is this high.
    """

    grid_px: int = 26
    window_px: tuple[int, int] = (15, 15)
    pyramid_levels: int = 3
    least_texture: float = 3e-4
    fit_px: float = 1.5
    least_points: int = 8
    least_spread: float = 0.3
    least_fitting_share: float = 0.25
    least_correlation: float = 0.08


TUNING = CameraTuning()
STILL: Floats = np.eye(2, 3)


def camera_move(before: Pixels, after: Pixels) -> Floats:
    """The matrix that takes the first grey picture's background onto the second's."""
    height, width = before.shape
    grid = np.mgrid[TUNING.grid_px // 2 : width : TUNING.grid_px, TUNING.grid_px // 2 : height : TUNING.grid_px]
    points = np.ascontiguousarray(grid.reshape(2, -1).T, np.float32)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        points,
        points.copy(),
        winSize=TUNING.window_px,
        maxLevel=TUNING.pyramid_levels,
        criteria=(cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 10, 0.03),
        minEigThreshold=TUNING.least_texture,
    )
    points, moved = points[found.ravel() == 1], moved[found.ravel() == 1]
    if len(points) < TUNING.least_points or _spread(points, before) < TUNING.least_spread:
        return STILL
    matrix, fits = cv2.estimateAffinePartial2D(points, moved, ransacReprojThreshold=TUNING.fit_px, maxIters=200)
    fitting = points[fits.ravel() == 1] if matrix is not None else points[:0]
    if len(fitting) < max(TUNING.least_points, TUNING.least_fitting_share * len(points)):
        return _large_move(before, after)
    return np.asarray(matrix, float) if _spread(fitting, before) >= TUNING.least_spread else STILL


def pan_tilt_roll(matrix: Floats, shape: tuple[int, ...]) -> tuple[float, float, float]:
    """How far each moves the picture, as shares of its diagonal. Moving ahead, or zooming, is none of them."""
    centre = np.array([shape[1], shape[0]]) / 2
    pan, tilt = (matrix @ [*centre, 1] - centre) / math.hypot(*shape)
    # A roll moves a point that is halfway to a corner by this much.
    return float(pan), float(tilt), math.atan2(matrix[1, 0], matrix[0, 0]) / 4


def _spread(points: Pixels, picture: Pixels) -> float:
    return float(np.prod(np.ptp(points, axis=0) + TUNING.grid_px) / picture.size)


def _large_move(before: Pixels, after: Pixels) -> Floats:
    first, second = (cv2.pyrDown(picture).astype(np.float32) for picture in (before, after))
    (x, y), peak = cv2.phaseCorrelate(first, second, cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F))
    return np.array([[1, 0, 2 * x], [0, 1, 2 * y]]) if peak >= TUNING.least_correlation else STILL
