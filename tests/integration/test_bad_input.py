"""What is no video is refused by name, and what is damaged never passes as whole."""

import os
import re
import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from keyclip.client import Client
from keyclip.engines.local.engine import local_engine
from keyclip.errors import KeyclipError
from keyclip.options import Options
from keyclip.settings import Settings
from tests.support.reader_shortcuts import Reading
from tests.support.synthetic_videos import encode_sound, flat, hiss, speech, stamped, texture, tone, write_video, zeroed

REFUSED = {
    "empty": "empty_file",
    "text": "not_a_video",
    "noise": "not_a_video",
    "jpeg": "still_image",
    "png": "still_image",
    "gif": "still_image",
    "avif": "still_image",
    "wav": "sound_only",
    "ipod": "sound_only",
    "no index": "no_index",
    "concat": "playlist",
    "playlist": "playlist",
}


def make_bad(kind, path):
    neighbour = write_video(path.with_name("neighbour.mp4"), stamped, 2)
    if kind in ("jpeg", "png", "gif", "avif"):
        Image.fromarray(texture()).save(path, kind)
    elif kind in ("wav", "ipod"):
        with av.open(path, "w", format=kind) as container:
            container.mux(encode_sound(container, tone(2), "pcm_s16le" if kind == "wav" else "aac"))
    else:
        contents = {
            "empty": b"",
            "text": b"Minutes of the meeting\n" * 300,
            "noise": np.random.default_rng(0).bytes(50_000),
            "no index": neighbour.read_bytes()[:4000],
            "concat": b"ffconcat version 1.0\nfile neighbour.mp4\n",
            "playlist": f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{neighbour}\n#EXT-X-ENDLIST\n".encode(),
        }
        path.write_bytes(contents[kind])
    return path


@pytest.mark.parametrize("kind", REFUSED)
def test_the_command_and_the_api_refuse_in_the_same_words(tmp_path, keyclip, server, kind):
    path = make_bad(kind, tmp_path / "holiday.mp4")
    with Client(server.url) as client, pytest.raises(KeyclipError) as refusal:
        client.summarize(path)
    assert refusal.value.code == REFUSED[kind]
    result = keyclip("summarize", path.name, "--no-captions", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (1, f"Error: holiday.mp4: {refusal.value.detail}\n")
    assert not (tmp_path / "holiday.keyclip").exists()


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
        Reading(tmp_path / "memo.wav", sound_will_do=True, max_duration_hours=0.01)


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


def whole(tmp_path, name):
    options = {"movflags": "faststart"} if name.endswith("mp4") else None
    return write_video(tmp_path / name, stamped, 30, fps=25, sound=hiss(30), muxer_options=options)


def named_seconds(summary):
    (warning,) = summary.warnings
    return [int(second) for second in re.search(r"Seconds (\d+) to (\d+)", warning).groups()]


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv", "cut.avi", "cut.flv"])
def test_a_recording_cut_short_names_the_seconds_lost(tmp_path, summarize, name):
    path = whole(tmp_path, name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    summary = summarize(path)
    assert summary.videos[0].duration_s == pytest.approx(15, abs=2.5)
    assert named_seconds(summary) == pytest.approx([summary.videos[0].duration_s, 30], abs=1)
    assert summary.clips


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


@pytest.mark.parametrize("name", ["hole.mp4", "hole.mkv", "hole.ts", "hole.avi"])
def test_damage_midway_is_named_and_left_out(tmp_path, summarize, name):
    summary = summarize(zeroed(whole(tmp_path, name), tmp_path / name, 0.4, 0.6), duration="12")
    start_s, end_s = named_seconds(summary)
    assert summary.videos[0].duration_s == pytest.approx(30, abs=0.2)
    assert 9 <= start_s <= 13
    assert 17 <= end_s <= 23
    assert summary.clips
    assert all(clip.end_s <= start_s or clip.start_s >= end_s for clip in summary.clips)


def test_under_a_second_is_its_own_clip(tmp_path, summarize):
    summary = summarize(write_video(tmp_path / "blink.mp4", stamped, 0.2, sound=tone(0.05)))
    assert [(clip.start_s, clip.end_s) for clip in summary.clips] == [(0, 0.2)]
    assert len(summary.videos[0].scores) == 1


def test_all_black_gives_no_clip_no_subtitles_and_a_warning(tmp_path, summarize, extract):
    path = write_video(tmp_path / "black.mp4", lambda t: flat(0), 20, sound=np.zeros(320_000))
    summary = summarize(path, captions=True)
    assert (summary.clips, summary.files) == ([], ["summary.json"])
    assert "Nothing happens" in summary.warnings[0]
    assert np.isfinite(extract(path).matrix).all()


def test_a_black_picture_with_speech_gets_no_invented_caption(tmp_path, summarize):
    summary = summarize(write_video(tmp_path / "radio.mp4", lambda t: flat(0), 20, sound=speech(20)), captions=True)
    assert [clip.caption for clip in summary.clips] == ["The picture is blank."]


def test_a_picture_that_never_moves_gives_one_clip_and_says_so(tmp_path, summarize):
    summary = summarize(write_video(tmp_path / "still.mp4", lambda t: texture(), 90, fps=2))
    assert [clip.end_s - clip.start_s for clip in summary.clips] == [5]
    assert "Nothing happens" in summary.warnings[0]


def test_hours_between_two_frames_are_no_hang(tmp_path):
    path = write_video(tmp_path / "idle.mkv", stamped, times=[0, 0.1, 7200, 7200.1])
    with local_engine(Settings(decoder_deadline_s=2)) as engine:
        assert engine.run_one(engine.job(path, Options(), "join")).state.duration_s > 7200


def test_a_decoder_that_hangs_fails_its_own_job_only(tmp_path):
    good = write_video(tmp_path / "good.mp4", stamped, 2)
    with local_engine(Settings(decoder_deadline_s=1)) as engine:
        fine = engine.job(good, Options(), "join")
        stuck = engine.job(write_video(tmp_path / "stuck.mp4", stamped, 2.7), Options(), "join")
        (tmp_path / "stuck.mp4").unlink()
        os.mkfifo(tmp_path / "stuck.mp4")  # Opening it blocks for ever.
        ended = {job.state.name: job.state for job in engine.run([stuck, fine], lambda job: None)}
    assert ended["good.mp4"].status == "succeeded"
    assert ended["stuck.mp4"].error.code == "crashed"
    assert "crashed or hung 3 times" in ended["stuck.mp4"].error.detail
