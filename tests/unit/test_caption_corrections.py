"""Which of the user's captions hold after they send clips."""

from keyclip.caption_corrections import Corrections, corrections_after
from keyclip.options import ClipEdit


def edits(*clips):
    return [ClipEdit(start_s=start_s, end_s=end_s, caption=caption) for start_s, end_s, caption in clips]


def captions(corrections, *spans):
    return [Corrections(corrections).caption(edit) for edit in edits(*((*span, None) for span in spans))]


def test_a_long_clip_that_comes_back_unchanged_replaces_no_other_caption():
    two = corrections_after(edits((0, 4, "A"), (8, 13, "B")), [])
    assert captions(two, (0, 14)) == ["B"]
    assert captions(corrections_after(edits((0, 14, "B")), two), (0, 4), (8, 13)) == ["A", "B"]
    assert captions(corrections_after(edits((0, 14, "C")), two), (0, 4), (8, 13)) == ["C", "C"]


def test_a_long_stretch_is_found_among_many_short_ones():
    many = corrections_after(edits((0, 9000, "All"), *((at_s, at_s + 1, str(at_s)) for at_s in range(0, 5000, 2))), [])
    assert captions(many, (4000, 4001), (4001, 4002), (8000, 8001), (9000, 9001)) == ["4000", "All", "All", None]
