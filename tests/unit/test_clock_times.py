"""When a video starts by the clock, and which camera made it."""

from datetime import UTC, datetime

import pytest

from keyclip.cameras.file_names import camera_name, time_in_name
from keyclip.errors import KeyclipError
from keyclip.options import Options, parse_options
from keyclip_classifier.input_video import InputVideo
from keyclip_classifier.summary_builder import build_summary
from tests.support.scored_videos import scored

LOCAL, IN_UTC = "2026-03-14T15:30:07", "2026-03-14T15:30:07+00:00"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("20260314_153007.mp4", LOCAL),
        ("cam 2 2026-03-14 15.30.07.mkv", LOCAL),
        ("ch01_20260314153007.mp4", LOCAL),
        ("NVR_ch1_main_20260314153007_20260314160000.dav", LOCAL),
        ("RecM01_20260314_153007_153100_6732808_1A468F9.mp4", LOCAL),
        ("2026_0314_153007_001F.MP4", LOCAL),
        ("260314_153007_001_FH.MP4", LOCAL),
        ("2026-03-14_15-30-07-front.mp4", LOCAL),
        ("REC_2026_03_14_15_30_07_F.MP4", LOCAL),
        ("NO20260314-153007-000123F.MP4", LOCAL),
        ("gate-20260314-153007-0001.mp4", LOCAL),
        ("Screen Recording 2026-03-14 at 3.30.07\u202fPM.mov", LOCAL),
        ("2026-03-14/001/dav/15/15.30.07-15.31.00[M][0@0][0].dav", LOCAL),
        ("porch/2026/03/14/153007.mp4", LOCAL),
        ("record/20260314/15/30.mp4", "2026-03-14T15:30:00"),
        ("drive.20260314_153007Z.mp4", IN_UTC),
        ("PXL_20260314_153007123.mp4", IN_UTC),
        ("GMT20260314-153007_Recording.mp4", IN_UTC),
        ("2026-03-14/15/front/30.07.mp4", IN_UTC),
        ("30M07S_1773502207.mp4", IN_UTC),
        ("2026-03-14T15:30:07+01:00.mp4", f"{LOCAL}+01:00"),
        ("2026-03-14T15-30-07-0500.mp4", f"{LOCAL}-05:00"),
        ("Front Door 3-14-2026, 15.30.07 GMT-5 - 3-14-2026, 15.31.00 GMT-5.mp4", f"{LOCAL}-05:00"),
    ],
)
def test_a_recorders_name_gives_its_time(path, expected):
    assert time_in_name(path).isoformat() == expected


@pytest.mark.parametrize(
    "path",
    [
        "GX010042.MP4",
        "holiday 2026-03-14.mp4",
        "20261314_153007.mp4",
        "order-1773502207.mp4",
        "2026-03-14/clip 1.mp4",
        "WhatsApp Video 2026-03-14 at 15.30.07.mp4",
    ],
)
def test_no_time_is_guessed(path):
    assert time_in_name(path) is None


@pytest.mark.parametrize(
    ("path", "camera"),
    [
        ("front door/2026-03-14/153007.mp4", "front door"),
        ("01/20260314_153007.mp4", "01"),
        ("2026-03-14/15/front/30.07.mp4", "front"),
        ("ch01_20260314153007.mp4", "ch01"),
        ("NO20260314-153007-000123F.MP4", "NO F"),
        ("holiday.mp4", ""),
    ],
)
def test_a_camera_goes_by_its_folder_or_the_rest_of_its_name(path, camera):
    assert camera_name(path) == camera


def summary_of(*names, metadata=None, at_s=0, **options):
    videos = [InputVideo(name, name, scored(120)) for name in names]
    for video in videos:
        video.scored.features.video.recorded_at = metadata
    clips = [{"video": index, "start_s": at_s, "end_s": at_s + 5} for index in range(len(names))]
    return build_summary(videos, Options(clips=clips, **{"time_zone": "Europe/Berlin"} | options))


def test_a_stated_time_comes_before_the_name_and_that_before_metadata():
    stored = datetime(2026, 7, 1, 10, tzinfo=UTC)
    summaries = (
        summary_of("20260314_153007.mp4", metadata=stored, start_time="2026-01-02 03:04"),
        summary_of("20260314_153007.mp4", metadata=stored),
        summary_of("a.mp4", metadata=stored),
        summary_of("a.mp4"),
    )
    assert [(own.videos[0].recorded_at_source, own.clips[0].clock) for own in summaries] == [
        ("start_time", "2026-01-02T03:04:00+01:00"),
        ("file_name", "2026-03-14T15:30:07+01:00"),
        ("metadata", "2026-07-01T12:00:00+02:00"),
        (None, None),
    ]


def test_a_stated_offset_is_kept_and_further_videos_follow_on():
    summary = summary_of("a.mp4", "b.mp4", start_time="2026-03-14T23:59:00-07:00", time_zone=None)
    assert [clip.clock for clip in summary.clips] == ["2026-03-14T23:59:00-07:00", "2026-03-15T00:01:00-07:00"]


def test_the_clock_jumps_as_summer_time_begins():
    assert summary_of("20260329_015930.mp4", at_s=45).clips[0].clock == "2026-03-29T03:00:15+02:00"


def test_the_hour_that_comes_twice_is_told_by_metadata_or_else_named():
    unsure = summary_of("20261025_023000.mp4")
    assert unsure.clips[0].clock == "2026-10-25T02:30:00+02:00"
    assert "twice" in unsure.warnings[0]
    for hour, offset in ((0, "+02:00"), (1, "+01:00")):
        sure = summary_of("20261025_023000.mp4", metadata=datetime(2026, 10, 25, hour, 30, tzinfo=UTC))
        assert (sure.clips[0].clock, sure.warnings) == (f"2026-10-25T02:30:00{offset}", [])


@pytest.mark.parametrize(
    "typed", [{"start_time": "2026-03-14"}, {"start_time": "14/03/2026 15:30"}, {"time_zone": "../etc/passwd"}]
)
def test_a_time_or_zone_that_is_unclear_is_refused(typed):
    with pytest.raises(KeyclipError, match="such as"):
        parse_options(typed)
