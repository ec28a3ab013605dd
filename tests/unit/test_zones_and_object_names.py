"""Zones and kinds of object, as users type them, and the cells that a zone covers."""

import numpy as np
import pytest

from keyclip.errors import KeyclipError
from keyclip.options import Options, parse_options, revise_options
from keyclip.schemas.picture import Caption, Picture
from keyclip.schemas.summary import Clip, Keyframe, Summary
from keyclip_classifier.cameras.zone_masks import watched_cells
from keyclip_classifier.steps import add_captions

RECTANGLE, TRIANGLE = "0,0.5,0.25,1", "0,0,1,0,0,1"


@pytest.mark.parametrize(
    ("typed", "zones"),
    [
        (" 0, .5 , 0.25,1.0 ", [RECTANGLE]),
        ("0 0.5 0.25 1", [RECTANGLE]),
        ((0, 0.5, 0.25, 1), [RECTANGLE]),
        ("0,0 1,0 0,1", [TRIANGLE]),
        ("(0,0); (1,0); (0,1)", [TRIANGLE]),
        ("(0,0),(1,0),(0,1)", [TRIANGLE]),
        ([(0, 0), (1, 0), (0, 1)], [TRIANGLE]),
        ([RECTANGLE, [(0, 0), (1, 0), (0, 1)]], [RECTANGLE, TRIANGLE]),
        (f"{RECTANGLE};{TRIANGLE}", [RECTANGLE, TRIANGLE]),
        ('[[0, 0.5, 0.25, 1], "0,0 1,0 0,1"]', [RECTANGLE, TRIANGLE]),
    ],
)
def test_a_zone_is_read_however_it_is_typed(typed, zones):
    assert Options(zone=typed).zone == tuple(zones)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("100,50,640,360", "not pixels"),
        ("0.5,0.5,0.2,0.2", "right must exceed left"),
        ("0,0,1", "three or more"),
        ("0,0,nan,1", "from 0 to 1"),
        ("0,0 0.5,0.5 1,1", "one line"),
        ({"left": 0}, "three or more"),
    ],
)
def test_a_wrong_zone_is_refused_with_its_cause(typed, cause):
    with pytest.raises(KeyclipError, match=f"^ignore: .*{cause}"):
        parse_options({"ignore": typed})


def test_zones_add_up_and_what_is_ignored_is_taken_out():
    watched = watched_cells(Options(zone=["0,0,0.5,0.5", "0.75,0.5,1,1"], ignore="0,0,0.25,1"))
    expected = np.zeros((18, 32), bool)
    expected[:9, 8:16] = expected[9:, 24:] = True
    np.testing.assert_array_equal(watched, expected)
    assert watched_cells(Options(zone=TRIANGLE)).mean() == pytest.approx(0.5, abs=0.02)
    assert watched_cells(Options(zone="0.501,0.501,0.505,0.505")).sum() == 1
    with pytest.raises(KeyclipError, match="leaves nothing"):
        watched_cells(Options(zone=RECTANGLE, ignore="0,0,0.5,1"))


def test_objects_go_by_any_usual_spelling_and_an_unknown_one_names_the_known():
    assert Options(only=["Cars, people", "traffic_light"]).only == ("person", "car", "traffic light")
    with pytest.raises(KeyclipError, match=r"`fox` is unknown.*person, vehicle, animal, bicycle.*toothbrush"):
        parse_options({"only": "person,fox"})


def test_objects_and_zones_ask_for_events_unless_something_else_is():
    asked = (
        {"only": "car"},
        {"zone": RECTANGLE},
        {"zone": RECTANGLE, "duration": 30},
        {"only": "car", "preset": "recap"},
    )
    assert [Options(**own).preset for own in asked] == ["events", "events", "highlights", "recap"]


def test_a_recut_keeps_a_recap_and_drops_what_no_longer_applies():
    longer = revise_options(Options(preset="recap", only="car"), {"duration": 300})
    assert (longer.preset, longer.only, longer.duration) == ("recap", ("car",), "300")
    assert revise_options(Options(only="car"), {"duration": 30}) == Options(duration=30)
    assert revise_options(Options(duration=30), {"only": "car"}) == Options(only="car")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("A person is standing.", "A person is standing."),
        ("A personal computer.", "A person: a personal computer."),
        ("An empty yard.", "A person: an empty yard."),
    ],
)
def test_an_events_caption_starts_with_its_objects_and_does_not_repeat_them(written, expected):
    clip = Clip(start_s=0, end_s=2, score=1, reason="", keyframe=Keyframe(time_s=1, path=""), objects={"person": 1})
    captions = {Picture(0, 1000): Caption(text=written, beam_width=1)}
    assert add_captions(Summary(videos=[], clips=[clip]), captions, options=Options()).clips[0].caption == expected
