"""The parts of the timeline writers that a short video cannot cover."""

from fractions import Fraction

import pytest
from opentimelineio.opentime import RationalTime

from keyclip.schemas.source import Source
from keyclip_renderer.timelines.media_locations import locate
from keyclip_renderer.timelines.timecode import Timebase


@pytest.mark.parametrize("rate", [Fraction(30_000, 1001), Fraction(60_000, 1001)])
def test_drop_frame_timecode_agrees_with_another_implementation(rate):
    timebase = Timebase(rate, drop_frame=True)
    for frame in range(round(11 * 60 * rate)):
        timecode = RationalTime(frame, float(rate)).to_timecode(float(rate), True)
        assert (timebase.timecode(frame), timebase.frame(timecode, rate)) == (timecode, frame)


@pytest.mark.parametrize(
    ("location", "url", "path"),
    [
        (None, "day%231/a.mp4", "day#1/a.mp4"),
        ("/mnt/x y/50%.mp4", "file:///mnt/x%20y/50%25.mp4", "/mnt/x y/50%.mp4"),
        ("s3://cameras/x y/50%.mp4", "s3://cameras/x%20y/50%25.mp4", "s3://cameras/x%20y/50%25.mp4"),
    ],
)
def test_without_a_root_a_video_is_named_by_its_place(location, url, path):
    found = locate(Source(name="a.mp4", folder="day#1", fingerprint="", content="", location=location), None)
    assert (found.url, found.path_or_url) == (url, path)
