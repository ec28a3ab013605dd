"""What is no video is refused by name, and what is damaged never passes as whole."""

import os
import re

import av
import numpy as np
import pytest
from PIL import Image

from keyclip.client import Client
from keyclip.engines.local.engine import local_engine
from keyclip.errors import KeyclipError
from keyclip.options import Options
from keyclip.settings import Settings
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
        client.summarize(path, Options(transcribe=False))
    assert refusal.value.code == REFUSED[kind]
    result = keyclip("summarize", path.name, "--no-captions", "--no-transcribe", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (1, f"Error: holiday.mp4: {refusal.value.detail}\n")
    assert not (tmp_path / "holiday.keyclip").exists()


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
