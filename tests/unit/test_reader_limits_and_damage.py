"""The reader refuses what is past a limit, and says where a file is damaged."""

import struct
from fractions import Fraction

import av
import pytest

from keyclip.errors import KeyclipError
from keyclip.settings import Settings
from tests.support.reader_shortcuts import Reading
from tests.support.synthetic_videos import encode_sound, flat, stamped, tone, write_video, zeroed


@pytest.mark.parametrize("name", ["long.mp4", "long.ts", "headerless.mkv"])
def test_a_video_past_the_length_limit_is_refused(tmp_path, name):
    path = write_video(tmp_path / name, stamped, 40, fps=1, muxer_options={"live": "1"} if "less" in name else None)
    with pytest.raises(KeyclipError, match=r"longer than 0\.01 hours"):
        Reading(path, max_duration_hours=0.01)


@pytest.mark.parametrize("name", ["held.mp4", "held.mkv"])
def test_a_last_frame_that_is_held_past_the_length_limit_is_refused(tmp_path, name):
    path = write_video(tmp_path / name, stamped, 60, fps=Fraction(1, 30))
    with pytest.raises(KeyclipError, match=r"longer than 0\.01 hours"):
        Reading(path, max_duration_hours=0.01)
    assert Reading(path, max_duration_hours=1 / 60).video.duration_s == 60


@pytest.mark.parametrize("sound_start_s", [0, 38])
def test_a_talk_over_a_still_picture_is_as_long_as_its_sound(tmp_path, sound_start_s):
    path = write_video(tmp_path / "talk.mkv", stamped, 0.1, sound=tone(40), sound_codec="flac")
    with av.open(path) as source, av.open(tmp_path / "gap.mkv", "w") as target:
        streams = [target.add_stream_from_template(stream) for stream in source.streams]
        for packet in source.demux():
            if packet.size and not 5 < packet.pts * packet.time_base < sound_start_s:
                packet.stream = streams[packet.stream_index]
                target.mux(packet)
    with pytest.raises(KeyclipError, match=r"longer than 0\.01 hours"):
        Reading(tmp_path / "gap.mkv", max_duration_hours=0.01)


def test_sound_whose_last_packet_passes_the_length_limit_is_refused(tmp_path):
    with av.open(tmp_path / "memo.wav", "w") as container:
        container.mux(encode_sound(container, tone(36.02), "pcm_s16le"))
    with pytest.raises(KeyclipError, match=r"longer than 0\.01 hours"):
        Reading(tmp_path / "memo.wav", allow_audio_only=True, max_duration_hours=0.01)


def test_a_header_that_only_claims_to_be_too_long_is_not_believed(tmp_path):
    data = bytearray(write_video(tmp_path / "short.mkv", stamped, 3).read_bytes())
    duration_ms = data.index(b"\x44\x89\x88") + 3
    data[duration_ms : duration_ms + 8] = struct.pack(">d", 1e9)
    (tmp_path / "short.mkv").write_bytes(data)
    assert Reading(tmp_path / "short.mkv").video.duration_s == 3


@pytest.mark.parametrize("name", ["large.mp4", "large.ts"])
def test_a_picture_past_the_size_limit_is_refused(tmp_path, name):
    with pytest.raises(KeyclipError, match="1280x720, over the limit of 57,600 pixels"):
        Reading(write_video(tmp_path / name, lambda t: flat(9, (1280, 720)), 1), max_pixels=320 * 180)


def test_the_default_limits_are_above_real_use():
    settings = Settings()
    assert (settings.max_duration_hours, settings.max_upload_gb) == (48, 200)
    assert settings.max_pixels >= 7680 * 4320


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("cut.ts", {}),
        ("cut.mkv", {"muxer_options": {"live": "1"}}),
        ("cut.wmv", {"codec": "wmv2"}),
        ("cut.ogv", {"codec": "libvpx", "options": {"deadline": "realtime"}}),
    ],
)
def test_a_recording_with_no_length_in_its_header_still_shows_that_it_broke_off(tmp_path, name, kind):
    path = write_video(tmp_path / name, stamped, 20, **kind)
    assert Reading(path).video.warnings == []
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 77])
    assert Reading(path).video.cut_short


def test_the_unreadable_rest_of_a_file_is_named(tmp_path):
    path = write_video(tmp_path / "fragments.mp4", stamped, 60, muxer_options={"movflags": "frag_keyframe+empty_moov"})
    assert Reading(path).video.warnings == []
    assert "of the file cannot be read" in Reading(zeroed(path, path, 0.4, 0.6)).video.warnings[0]


def test_a_gap_in_a_format_that_has_none_is_lost_time(tmp_path):
    path = write_video(tmp_path / "hole.mxf", stamped, 12, fps=25, codec="mpeg2video")
    assert Reading(zeroed(path, path, 0.4, 0.6)).video.lost_s == [pytest.approx((4.8, 7.2), abs=0.6)]
