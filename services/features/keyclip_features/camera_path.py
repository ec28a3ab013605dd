"""From the camera's moves between samples: how much it shakes, and when it swings."""

import numpy as np

from keyclip.arrays import Floats, Ints
from keyclip.spans import joined_spans
from keyclip_features.sample_pairs import Pairs

# Of the picture's diagonal in 0.2 s. A pan this fast crosses the picture in six seconds.
_SWING_SPEED = 0.03


class CameraPath:
    """Each array has a row for each pair, in shares of the diagonal per 0.2 s."""

    def __init__(self, pairs: Pairs, cuts: Ints) -> None:
        motion = pairs.motion
        velocity = np.column_stack([motion["pan"], motion["tilt"], motion["roll"]]) * pairs.per_slot[:, None]
        velocity[cuts] = velocity[cuts - 1]
        self._times_s = pairs.times_s
        self.speed: Floats = np.linalg.norm(velocity, axis=1)
        # A pan keeps its velocity from one pair to the next, and a shake does not.
        self.shake: Floats = np.linalg.norm(np.diff(velocity, axis=0, prepend=velocity[:1]), axis=1) / 2

    @property
    def swings_s(self) -> Floats:
        """The start and end of each. Samples that are far apart show only a piece of one."""
        is_swinging = self.speed >= _SWING_SPEED
        spans_s = joined_spans(self._times_s[is_swinging].tolist(), longest_gap_s=0)
        return np.reshape(spans_s, (-1, 2))
