"""Reels in another shape, with words and music, and from action cameras' files."""

import csv
import json
import re
import shutil
import struct
import subprocess

import av
import httpx
import numpy as np
import pytest
from scipy.io import wavfile

from keyclip.client import Client
from keyclip.errors import KeyclipError
from keyclip.media import mp4_boxes
from keyclip.options import Options
from tests.support import timestamped_videos
from tests.support.problem_responses import problem
from tests.support.synthetic_videos import RATE_HZ, drifting, drums, flat, panning, photo, speech, texture, write_video

WIDE = (640, 360)
RED = (230, 20, 20)


def whole(end_s, **more):
    return [{"start_s": 0, "end_s": end_s, **more}]


def pictures(folder, name="reel.mp4"):
    return [pixels for _, pixels in timestamped_videos.frames_of(folder / name)]


def with_square(background, *centres):
    pixels = background.copy()
    for centre in centres:
        left = round(centre * (WIDE[0] - 40))
        pixels[160:200, left : left + 40] = RED
    return pixels


def red_columns(pixels):
    return np.flatnonzero((np.abs(pixels.astype(int) - RED).max(axis=2) < 40).sum(axis=0) > 10)


def subtitles_are_on(path):
    with av.open(path) as reel:
        return bool(reel.streams.subtitles[0].disposition & av.stream.Disposition.default)


@pytest.fixture(scope="module")
def song(tmp_path_factory):
    wavfile.write(path := tmp_path_factory.mktemp("song") / "song.wav", RATE_HZ, drums(6, 110).astype(np.float32))
    return path


def test_the_crop_follows_a_subject_holds_on_a_still_one_and_jumps_on_the_cut(tmp_path, produce):
    def picture(t):
        return with_square(texture(0, WIDE, 60, 130), t / 4) if t < 4.12 else with_square(flat(210, WIDE), 0.15)

    video = write_video(tmp_path / "crossing.mp4", picture, 7, fps=20)
    frames = pictures(produce(video, clips=whole(7), aspect="9:16")[1])
    assert (len(frames), frames[0].shape) == (140, (640, 360, 3))
    columns = [red_columns(pixels) for pixels in frames]
    assert np.mean([len(own) > 36 for own in columns[:80]]) >= 0.95
    assert len({(own.min(), own.max()) for own in columns[83:]}) == 1


def test_two_distant_people_are_shown_whole_over_a_blurred_copy(tmp_path, produce):
    pixels, person = flat(110, WIDE), photo("portrait")[::2, 117:-117:2][:, 38:218]
    pixels[150:, :180] = pixels[150:, -180:] = person
    video = write_video(tmp_path / "two.mp4", lambda t: pixels, 1)
    frame = pictures(produce(video, clips=whole(1), aspect="4:5")[1])[5].astype(int)
    assert frame.shape == (450, 360, 3)
    assert np.abs(frame[250:320, :100] - frame[250:320, -101:-1]).mean() < 12 < frame[250:320, :100].std()
    assert 40 < frame[:100].mean() < 100


def test_shorts_have_their_words_and_a_title(tmp_path, produce):
    said = ["The volcano erupts when lava rises.", "A volcano can destroy a village.", "Bread needs flour and water."]
    cues = (f"00:0{1 + 2 * number}.000 --> 00:0{2 + 2 * number}.500\n{text}" for number, text in enumerate(said))
    (transcript := tmp_path / "words.vtt").write_text("WEBVTT\n\n" + "\n\n".join(cues))
    video = write_video(tmp_path / "talk.mp4", lambda t: flat(60, WIDE), 8)
    options = {"aspect": "9:16", "burn_subtitles": True, "export": "clips", "transcript": transcript}
    summary, folder = produce(video, clips=[*whole(4.8), {"start_s": 4.8, "end_s": 8, "caption": "Mine"}], **options)
    assert "olcano" in summary.clips[0].title
    with av.open(folder / "clips/0002.mp4") as short:
        assert short.metadata["title"] == summary.clips[1].title == "Mine"
    frames = pictures(folder, "clips/0001.mp4")
    has_words = [pixels[380:].max() > 200 for pixels in frames]
    assert np.flatnonzero(np.diff(has_words, prepend=False)) / 10 == pytest.approx([1, 2.6, 3, 4.6], abs=0.11)
    assert frames[0][:200].max() > 200 > frames[-1][:200].max()
    assert not subtitles_are_on(folder / "reel.mp4")


def test_a_player_shows_the_users_captions_unasked_and_a_machines_not(produce, tour):
    assert subtitles_are_on(produce(tour, clips=whole(1, caption="Mine"))[1] / "reel.mp4")
    assert not subtitles_are_on(produce(tour, clips=whole(1), captions=True)[1] / "reel.mp4")


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_loudness_holds_by_ffmpegs_own_meter(tmp_path, produce):
    sounds = speech(3, 0.012), np.sign(speech(3)) * 0.95, drums(3, 120)
    videos = [
        write_video(tmp_path / f"{n}.mp4", panning, 3, sound=own, sound_codec="flac") for n, own in enumerate(sounds)
    ]
    _, folder = produce(videos, clips=[whole(3, video=number)[0] for number in range(3)], transcribe=False)
    for start_s in (0, 3, 6):
        meter = ["-af", f"atrim={start_s}:{start_s + 3},ebur128=peak=true", "-f", "null", "-"]
        report = subprocess.run(["ffmpeg", "-i", folder / "reel.mp4", *meter], capture_output=True, text=True).stderr
        assert float(re.findall(r"I: +(\S+) LUFS", report)[-1]) == pytest.approx(-16, abs=1.5)
        assert float(re.findall(r"Peak: +(\S+)", report)[-1]) < -1


def with_boxes(path, parents, added):
    """Adds to a box of an MP4 whose index comes last."""
    with path.open("r+b") as file:
        found = mp4_boxes.path_to(file, parents)
        file.seek(found[-1].end)
        rest = file.read()
        file.seek(found[-1].end)
        file.write(added + rest)
        for box in found:
            file.seek(box.start)
            file.write((box.end - box.start + len(added)).to_bytes(4))
    return path


@pytest.mark.parametrize(
    "tags",
    [
        mp4_boxes.box_bytes(b"HMMT", struct.pack(">3I", 1, 9500, 0)),
        mp4_boxes.box_bytes(
            b"GPMF", b"Highlights\0\0HLMT?\x24\0\1" + struct.pack(">6I", *[9500] * 3, 0, 0, 0) + b"MANL"
        ),
    ],
    ids=["older", "newer"],
)
def test_a_hilight_tag_in_the_file_gets_its_clip(tmp_path, summarize, tags):
    video = with_boxes(write_video(tmp_path / "tagged.mp4", lambda t: texture(1), 12), b"moov/udta", tags)
    assert [(clip.start_s, clip.end_s) for clip in summarize(video).clips] == [(5.5, 10.5)]


def test_a_360_degree_video_keeps_its_projection_and_shape(tmp_path, produce):
    facts = {"Spherical": "true", "Stitched": "true", "StitchingSoftware": "x", "ProjectionType": "equirectangular"}
    facts |= {"StereoMode": "top-bottom"}
    xml = "".join(f"<GSpherical:{name}>{value}</GSpherical:{name}>" for name, value in facts.items()).encode()
    video = write_video(tmp_path / "around.mp4", lambda t: texture(0, (2400, 1200)), 0.3)
    with_boxes(
        video, b"moov/trak", mp4_boxes.box_bytes(b"uuid", bytes.fromhex("ffcc8263f8554a938814587a02521fdd") + xml)
    )
    summary, folder = produce(video, aspect="9:16", export="clips")
    assert "360-degree" in summary.warnings[-1]
    with av.open(video) as source:
        wanted = source.streams.video[0].cctx.coded_side_data
    for name in ("reel.mp4", "clips/0001.mp4"):
        with av.open(folder / name) as reel:
            kept = reel.streams.video[0].cctx.coded_side_data
        assert (kept["spherical"], kept["stereo_3d"][:4]) == (wanted["spherical"], wanted["stereo_3d"][:4])
        assert [pixels.shape for pixels in pictures(folder, name)] == [(1200, 2400, 3)] * 3


def test_bad_music_is_refused_before_the_video_is_read(tmp_path, engine, tour):
    (text := tmp_path / "song.mp3").write_text("no music")
    with pytest.raises(KeyclipError, match=r"music: .*gone\.mp3 is no file"):
        engine.job(tour, Options(music=tmp_path / "gone.mp3"))
    for music in (text, write_video(tmp_path / "song.mp4", panning, 2)):
        with pytest.raises(KeyclipError, match=r"music: song\.mp\d has"):
            engine.run_one(job := engine.job(tour, Options(music=music)))
        assert job.state.step.name == "read_music"


def test_a_folder_joins_split_files_passes_over_its_music_and_suggests_combining(tmp_path, keyclip, song):
    (trip := tmp_path / "trip").mkdir()
    for number, name in enumerate(["GX010001", "GX010002", "GX020001", "IMG_0003"]):
        write_video(trip / f"{name}.MP4", lambda t, own=number: drifting("china", t + 2 * own), 2)
    ran = keyclip("summarize", trip, "--no-captions", "--music", shutil.copy(song, trip), "-o", tmp_path / "out")
    assert (ran.returncode, "add --combine" in ran.stdout + ran.stderr) == (0, True)
    with (tmp_path / "out/index.csv").open(encoding="utf-8-sig") as file:
        results = {row["video"][:8]: row["result"][:8] for row in csv.DictReader(file)}
    assert results == {"GX010001": "GX010001", "GX020001": "GX010001", "GX010002": "GX010002", "IMG_0003": "IMG_0003"}
    assert len(json.loads((tmp_path / "out/GX010001.keyclip/summary.json").read_text())["videos"]) == 2
    assert timestamped_videos.sound_of(tmp_path / "out/IMG_0003.keyclip/reel.mp4").std() > 0.03
    refused = keyclip("summarize", trip, "--aspect", "3:2")
    assert (refused.returncode, "9:16" in refused.stderr) == (1, True)


def test_music_is_uploaded_kept_by_recuts_and_never_read_from_the_server(tmp_path, server, song):
    def sound_streams(job):
        (tmp_path / "reel.mp4").write_bytes(client.file(client.wait(job.id).id, "reel.mp4"))
        with av.open(tmp_path / "reel.mp4") as reel:
            return len(reel.streams.audio), reel.streams.video[0].cctx.width

    video = write_video(tmp_path / "silent.mp4", panning, 3)
    with Client(server.url) as client:
        first = client.submit(video, Options(captions=False, music=song, aspect="1:1"))
        assert (first.options.music, sound_streams(first)) == ("song.wav", (1, 180))
        kept = client.recut(first.id, aspect=None)
        client.delete(first.id)
        assert sound_streams(kept) == (1, 320)
        assert sound_streams(without := client.recut(kept.id, music=None)) == (0, 320)
        assert sound_streams(client.recut(without.id, music=song)) == (1, 320)
    for url, files in (("/v1/jobs", {"file": video.read_bytes()}), (f"/v1/jobs/{kept.id}/recut", None)):
        answer = httpx.post(server.url + url, data={"music": str(song)}, files=files)
        assert (problem(answer)[1], "upload the file" in answer.text) == ("invalid_option", True)
