"""What stands out before a fixed camera, when only some seconds were sampled."""

import numpy as np
import pytest

from keyclip_features.background.foreground import find_background


@pytest.mark.parametrize(("seen_s", "standing_out_s"), [([30], [30]), ([30, 32], [30, 31, 32])])
def test_a_second_without_a_sample_shows_only_what_both_of_its_neighbours_do(seen_s, standing_out_s):
    thumbnails, seconds = np.full((60, 18, 32, 3), 100, np.uint8), np.arange(60)
    thumbnails[seen_s, 4:6, 4:6] = 200
    background = find_background(thumbnails[seconds // 2 * 2], seconds % 2 == 0, np.zeros((60, 18, 32), np.uint8))
    assert np.flatnonzero(background.foreground).tolist() == standing_out_s
