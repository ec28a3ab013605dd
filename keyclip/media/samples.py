"""The frames that are measured: the first of each fifth of a second."""

import math
from typing import NamedTuple

from keyclip.arrays import Pixels
from keyclip.media.demuxer import TIME_TOLERANCE_S

SAMPLES_PER_S = 5


class Sample(NamedTuple):
    time_s: float
    pixels: Pixels
    precedes_gap: bool = False
    """The video's next samples were passed over. Without this, a wait for the next one means that no frame came."""


def slot(at_s: float) -> int:
    """Which of the video's 0.2 s stretches a time falls in."""
    return math.floor((at_s + TIME_TOLERANCE_S) * SAMPLES_PER_S)
