"""Captions are one short, complete sentence that the picture supports, and each video is described."""

import pytest
from PIL import Image

from keyclip.models.registry import load_model
from keyclip.settings import Settings
from keyclip_captioner.caption_check import checked_caption
from keyclip_captioner.picture_evidence import MeasuredEvidence
from tests.support.synthetic_videos import drifting


@pytest.mark.parametrize("beam_width", [1, *(pytest.param(width, marks=pytest.mark.slow) for width in (3, 10))])
def test_the_model_names_what_it_sees(tour, summarize, beam_width):
    summary = summarize(tour, captions=True, duration="18", beam_width=beam_width)
    subjects = [("building", "tower", "pagoda", "temple"), ("woman", "person", "man"), ("flower",)]
    for clip, words in zip(summary.clips, subjects, strict=True):
        assert any(word in clip.caption.lower() for word in words), clip.caption
        assert clip.caption.endswith(".")
        assert len(clip.caption.split()) <= 20
    assert summary.text == " ".join(clip.caption for clip in summary.clips)


@pytest.mark.parametrize(
    ("scene", "written", "kept"),
    [
        ("flower", "An orange flower, with a man standing behind it.", "An orange flower."),
        ("flower", "A woman is riding a horse on a beach.", "Flowers."),
        ("china", "A pagoda with a red bus overlooking a lake.", "A pagoda overlooking a lake."),
        ("portrait", "A woman in a naval uniform, holding a cat.", "A woman in a naval uniform."),
    ],
)
def test_what_is_not_in_the_picture_is_left_out(scene, written, kept):
    models = (load_model(name, Settings()) for name in ("picture_judge", "caption_detector"))
    evidence = MeasuredEvidence(Image.fromarray(drifting(scene, 0, (640, 360))), *models)
    assert checked_caption([written, written], evidence) == kept


def test_a_thing_that_only_one_caption_names_is_left_out():
    models = (load_model(name, Settings()) for name in ("picture_judge", "caption_detector"))
    evidence = MeasuredEvidence(Image.fromarray(drifting("china", 0, (640, 360))), *models)
    assert checked_caption(["A pagoda overlooking a lake.", "A pagoda."], evidence) == "A pagoda."


def test_a_description_covers_the_whole_video_with_or_without_captions(tour, summarize):
    for captions in (False, True):
        summary = summarize(tour, captions=captions, clips=[{"start_s": 14, "end_s": 20}])
        (video,) = summary.videos
        assert "pagoda" in video.keywords
        assert video.title
        assert video.description.startswith("A 36-second video of ")
        assert 2 <= video.description.count(".") <= 3
        assert ("ne scene" in video.description) == captions


def test_a_removed_caption_is_nowhere_in_the_result_and_stays_removed_when_its_clip_comes_back(tour, summarize):
    span = {"start_s": 14, "end_s": 20}
    words = summarize(tour, captions=True, clips=[span]).clips[0].caption[2:-1]
    removed = summarize(tour, captions=True, compare_greedy=True, clips=[span | {"caption": "-"}])
    assert len(words) > 5
    assert words not in removed.model_dump_json()
    (again,) = summarize(tour, captions=True, clips=[removed.clips[0].model_dump()]).clips
    assert (again.caption, again.caption_removed) == (None, True)
