"""Every frame is found at the time at which a player shows it."""

import io
import struct
from dataclasses import replace
from itertools import pairwise

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyclip.media.demuxer import VideoFile
from keyclip.media.frame_reader import FrameReader
from keyclip.media.probe import plan_chunks, probe
from keyclip.media.samples import slot
from keyclip.settings import Settings
from tests.support.reader_shortcuts import Reading
from tests.support.synthetic_videos import RATE_HZ, stamp_of, stamped, tone, write_video

VARIABLE_S = np.round(
    np.cumsum([0, *np.random.default_rng(1).choice([0.02, 0.04, 0.1, 0.5, 1.7], 60, p=[0.4, 0.3, 0.2, 0.07, 0.03])]), 2
)
B_FRAMES = {"preset": "veryfast", "g": "25", "bf": "3", "b_strategy": "0", "crf": "20"}
KINDS = {
    "plain.mp4": {"fps": 25, "options": B_FRAMES},
    "open groups.mp4": {"fps": 25, "options": B_FRAMES | {"x264-params": "open-gop=1"}},
    "one keyframe.mp4": {"fps": 25, "options": B_FRAMES | {"g": "9999", "sc_threshold": "0"}},
    "1 fps.mp4": {"fps": 1},
    "3 fps.mp4": {"fps": 3, "options": B_FRAMES},
    "120 fps.mkv": {"fps": 120},
    "variable.mp4": {"times": VARIABLE_S, "options": B_FRAMES | {"g": "8"}},
    "starts late.mkv": {"fps": 25, "start_s": 100},
    "starts late.ts": {"fps": 25, "start_s": 100, "options": B_FRAMES},
    "stamped in decoding order.avi": {"fps": 25, "options": B_FRAMES},
    "program stream.mpg": {"fps": 25, "codec": "mpeg2video", "options": {"bf": "2", "b": "2M"}},
    "no timestamps.h264": {"fps": 25, "options": B_FRAMES},
    "no duration.webm": {
        "fps": 10,
        "codec": "libvpx",
        "options": {"g": "20", "b": "1M", "deadline": "realtime"},
        "muxer_options": {"live": "1"},
    },
}


@pytest.fixture(scope="module", params=KINDS)
def made(request, tmp_path_factory):
    kind = KINDS[request.param]
    path = write_video(tmp_path_factory.mktemp("time") / request.param, stamped, 9, **kind)
    return Reading(path), kind["times"] if "times" in kind else np.arange(9 * kind["fps"]) / kind["fps"]


def test_duration_is_measured_from_the_frames(made):
    reading, times_s = made
    assert times_s[-1] < reading.video.duration_s <= times_s[-1] + max(np.diff(times_s).min(), 0.25) + 0.002
    assert reading.video.warnings == []


def test_a_seek_returns_the_frame_on_show(made):
    reading, times_s = made
    asked_s = sorted(
        [*np.random.default_rng(0).uniform(0, times_s[-1], 8), 0, times_s[7], times_s[7] - 0.003, times_s[-1]]
    )
    shown_s = [times_s[np.searchsorted(times_s, at_s + 0.0012) - 1] for at_s in asked_s]
    assert [stamp_of(picture) for picture in reading.pictures(*asked_s)] == pytest.approx(shown_s, abs=0.0051)


def test_samples_are_the_first_frame_of_each_slot(made):
    reading, times_s = made
    firsts_s = [times_s[0], *(b for a, b in pairwise(times_s) if slot(a) != slot(b))]
    samples = reading.samples()
    assert [sample.time_s for sample in samples] == pytest.approx(firsts_s, abs=0.002)
    assert [stamp_of(sample.pixels) for sample in samples] == pytest.approx(firsts_s, abs=0.0051)


def test_any_stretch_gives_the_samples_of_a_whole_reading(made):
    reading, _ = made
    whole = reading.samples()

    @given(st.integers(1, reading.video.seconds - 1), st.integers(1, 3))
    def check(start_s, length_s):
        inside = [
            index
            for index, sample in enumerate(whole)
            if slot(start_s) <= slot(sample.time_s) < slot(start_s + length_s)
        ]
        before = max(index for index, sample in enumerate(whole) if slot(sample.time_s) < slot(start_s))
        part = reading.samples(start_s, start_s + length_s)
        assert [sample.time_s for sample in part] == [whole[index].time_s for index in (before, *inside)]
        assert all(np.array_equal(sample.pixels, whole[before + index].pixels) for index, sample in enumerate(part))

    check()


@given(st.integers(1, 20_000), st.lists(st.floats(0, 1), max_size=300))
def test_chunks_cover_the_video_and_start_just_after_keyframes(seconds, shares):
    keyframes_s = sorted(share * seconds for share in shares)
    starts_s = plan_chunks(keyframes_s, seconds)
    assert starts_s[0] == 0
    assert all(start < end for start, end in pairwise([*starts_s, seconds]))
    assert all(any(0.19 < start - at_s <= 1.2 for at_s in keyframes_s) for start in starts_s[1:])


def test_an_edit_list_hides_what_it_trims(tmp_path):
    reading = Reading(write_video(tmp_path / "trimmed.mp4", stamped, 6, fps=25, start_s=-1.4))
    assert reading.video.duration_s == pytest.approx(4.6)
    assert [stamp_of(picture) for picture in reading.pictures(0, 0.2, 3)] == [1.4, 1.6, 4.4]


def test_a_transport_stream_that_begins_between_keyframes_starts_at_its_first_picture(tmp_path):
    data = write_video(
        tmp_path / "whole.ts", stamped, 8, fps=25, options=B_FRAMES | {"g": "50", "sc_threshold": "0"}
    ).read_bytes()
    (tmp_path / "late.ts").write_bytes(data[len(data) // 8 // 188 * 188 :])
    reading = Reading(tmp_path / "late.ts")
    assert reading.video.duration_s == pytest.approx(6)
    assert [stamp_of(picture) for picture in reading.pictures(0, 3)] == [2, 5]


def test_recordings_joined_end_to_end_play_one_after_the_other(tmp_path):
    parts = [
        write_video(tmp_path / "part.ts", lambda t, at=at: stamped(t + at), 6, sound=tone(6)).read_bytes()
        for at in (0, 6)
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    reading = Reading(tmp_path / "joined.ts")
    assert reading.video.duration_s == pytest.approx(12)
    assert [stamp_of(picture) for picture in reading.pictures(1, 7, 11)] == [1, 7, 11]
    assert len(reading.sound) / RATE_HZ == pytest.approx(12, abs=0.3)


@pytest.mark.parametrize("name", ["joined.ts", "joined.mpg", "bare.h264"])
def test_a_file_without_one_clock_is_not_read_from_its_start_for_every_seek(tmp_path, name):
    codec = {"codec": "mpeg2video", "options": {"b": "500k", "bf": "2"}} if "mpg" in name else {}
    path = tmp_path / name
    path.write_bytes(
        b"".join(
            [write_video(path, lambda t, at=at: stamped(t + at), 50, fps=25, **codec).read_bytes() for at in (0, 50)]
        )
    )
    reading, packets_read = Reading(path), []
    reading.file = replace(reading.file, on_packet=lambda: packets_read.append(1))
    assert stamp_of(*reading.pictures(86)) == 86
    assert len(packets_read) < 1000
    assert [stamp_of(picture) for picture in reading.pictures(3, 21, 45, 55, 99)] == [3, 21, 45, 55, 99]


def test_sound_that_starts_late_and_ends_early_keeps_its_place(tmp_path):
    path = write_video(
        tmp_path / "late.mkv", stamped, 8, sound=tone(3), sound_start_s=2.5, sound_codec="flac", start_s=10
    )
    reading = Reading(path)
    assert reading.video.duration_s == 8
    assert np.flatnonzero(np.abs(reading.sound) > 1000)[[0, -1]] / RATE_HZ == pytest.approx([2.5, 5.5], abs=0.01)


def test_a_wrong_frame_rate_and_count_in_the_header_change_nothing(tmp_path):
    data = bytearray(write_video(tmp_path / "right.mkv", stamped, 6).read_bytes())
    frame_ns = data.index(b"\x23\xe3\x83\x84") + 4  # Matroska's DefaultDuration.
    data[frame_ns : frame_ns + 4] = struct.pack(">I", 1_000_000)
    (tmp_path / "wrong.mkv").write_bytes(data)
    with av.open(tmp_path / "wrong.mkv") as container:
        assert container.streams.video[0].average_rate == 1000
    reading = Reading(tmp_path / "wrong.mkv")
    assert reading.video.duration_s == pytest.approx(6, abs=0.11)
    assert stamp_of(*reading.pictures(4)) == 4


def test_tags_that_are_not_utf8_are_no_obstacle(tmp_path):
    path = write_video(
        tmp_path / "tags.mkv", stamped, 2, configure=lambda container, _: container.metadata.update(title="cafXX")
    )
    path.write_bytes(path.read_bytes().replace(b"cafXX", b"caf\xe9\xff"))
    assert Reading(path).video.duration_s == 2


@pytest.mark.parametrize("name", ["video", "video.AVI", "video.txt", "video.m3u8", "video.jpg"])
def test_the_extension_does_not_matter(tmp_path, name):
    assert Reading(write_video(tmp_path / name, stamped, 2, muxer="mpegts")).video.duration_s == 2


def test_pictures_in_order_open_the_file_as_often_as_one_does(tmp_path):
    """An MP4's index is read at each opening, so that would cost the square of a video's length."""
    path, openings = write_video(tmp_path / "long.mp4", stamped, 40, options={"g": "10"}), []
    file = VideoFile(lambda: openings.append(1) or path.open("rb"), Settings())
    reader, counts = FrameReader(file, probe(file, io.BytesIO())), []
    for times_s in ([5], range(5, 40, 3), [30, 10, 20]):
        openings.clear()
        assert [stamp_of(picture) for picture in reader.pictures(times_s)] == pytest.approx(list(times_s), abs=0.01)
        counts.append(len(openings))
    assert counts == [counts[0], counts[0], counts[0] + 1]


def test_a_recorders_minute_is_two_chunks():
    assert plan_chunks(range(0, 60, 2), 60, is_still=True) == [0, 31]
