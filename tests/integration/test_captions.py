"""Captions are one short, complete sentence."""

import pytest


@pytest.mark.parametrize("beam_width", [1, 3, 10])
def test_the_model_names_what_it_sees(tour, summarize, beam_width):
    summary = summarize(tour, captions=True, duration="18", beam_width=beam_width)
    subjects = [("building", "tower", "pagoda", "temple"), ("woman", "person", "man"), ("flower",)]
    for clip, words in zip(summary.clips, subjects, strict=True):
        assert any(word in clip.caption.lower() for word in words), clip.caption
        assert clip.caption.endswith(".")
        assert len(clip.caption.split()) <= 20
    assert summary.text == " ".join(clip.caption for clip in summary.clips)
