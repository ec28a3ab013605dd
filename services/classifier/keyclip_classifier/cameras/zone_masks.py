"""Limits a fixed camera's activity to the cells that the user's zones leave."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from keyclip.arrays import Floats, Mask, Pixels
from keyclip.cameras.zones import corners_of
from keyclip.errors import KeyclipError
from keyclip.options import Options
from keyclip.schemas.features import GRID, Features, cell_counts
from keyclip_classifier.scoring.heuristics import ACTIVITY

_POINTS_PER_CELL_SIDE = 16


@dataclass(frozen=True)
class ZoneTuning:
    """Which cells of a zone count, and how many make an event.

    Attributes:
        least_zone_share: A cell is in a zone that covers this much of it. A tiny zone has its best-covered cell.
        most_ignored_share: A cell is ignored if more of it is. A passing lorry shows in a sliver of a cell.
        clear_zone_share: What fills this much of a small zone is an event, however brief.
    """

    least_zone_share: float = 0.5
    most_ignored_share: float = 0.15
    clear_zone_share: float = 0.1


TUNING = ZoneTuning()


def within_zones(features: Features, options: Options) -> Features:
    if not (options.zone or options.ignore):
        return features
    watched = watched_cells(options).ravel()
    foreground_cells, difference_cells = features.foreground_cells * watched, features.difference_cells * watched
    if options.zone:
        foreground_cells = np.maximum(foreground_cells, features.passing_cells * watched)

    def per_second(cells: Pixels) -> Floats:
        counts = np.zeros(features.video.seconds)
        counts[features.changed_s] = cell_counts(cells)
        return counts

    foreground = per_second(foreground_cells)
    fills_zone = foreground >= max(TUNING.clear_zone_share * watched.sum(), ACTIVITY.faint_cells)
    return replace(
        features,
        foreground=np.maximum(foreground, fills_zone * ACTIVITY.clear_cells),
        frame_difference=per_second(difference_cells),
        foreground_cells=foreground_cells,
        difference_cells=difference_cells,
    )


def watched_cells(options: Options) -> Mask:
    watched = np.full(GRID, not options.zone)
    for shares in map(_covered_shares, options.zone):
        watched |= shares >= min(TUNING.least_zone_share, float(shares.max()))
    for shares in map(_covered_shares, options.ignore):
        watched &= shares < min(TUNING.most_ignored_share, float(shares.max()))
    if not watched.any():
        raise KeyclipError("invalid_option", "ignore: this leaves nothing of the picture, or of the zones, to watch.")
    return watched


def _covered_shares(zone: str) -> Floats:
    size = np.array(GRID[::-1]) * _POINTS_PER_CELL_SIDE
    corners = np.minimum(np.array(corners_of(zone)) * size, size - 1).astype(np.int32)
    covered = cv2.fillPoly(np.zeros(size[::-1], np.float32), [corners], (1,))
    return np.asarray(cv2.resize(covered, GRID[::-1], interpolation=cv2.INTER_AREA), np.float32)
