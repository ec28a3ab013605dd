"""A caption's subtitles are wrapped as those of speech are."""

from itertools import pairwise

import pytest
from rich.cells import cell_len

from keyclip_renderer.subtitle_cues import Cue, caption_cues


def test_a_caption_that_fits_shows_whole_for_all_of_a_long_clip():
    assert list(caption_cues("A dog runs.", 2, 60)) == [Cue(2, 60, "A dog runs.")]
    assert list(caption_cues("A man in a red jacket rides a bike, and a dog runs behind him.", 2, 60)) == [
        Cue(2, 60, "A man in a red jacket rides a bike,", "and a dog runs behind him.")
    ]
    assert list(caption_cues("", 2, 60)) == []


@pytest.mark.parametrize(
    ("part", "space"), [("A rider crosses the old bridge.", " "), ("一个人骑车过了那座老桥。", "")]
)
def test_a_longer_caption_shows_in_parts_that_fill_the_clip(part, space):
    caption = space.join([part] * 7)
    cues = list(caption_cues(caption, 1.5, 11.5))
    lines = [line for cue in cues for line in cue.lines]
    assert space.join(lines) == caption
    assert max(map(cell_len, lines)) <= 42
    assert (cues[0].start_s, cues[-1].end_s) == (1.5, 11.5)
    assert all(cue.start_s < cue.end_s == following.start_s for cue, following in pairwise(cues))
