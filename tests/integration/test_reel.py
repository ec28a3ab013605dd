"""The reel: exact cuts, sound in step, and a file that any player takes."""

import struct

import av
import numpy as np
import psutil
import pytest
from PIL import Image

from tests.support import timestamped_videos
from tests.support.synthetic_videos import drifting, flat, panning, texture, tone, write_video


def edits(*spans, **more):
    return [{"start_s": start, "end_s": end, **more} for start, end in spans]


def check_cuts(summary, folder):
    frames = timestamped_videos.frames_of(folder / "reel.mp4")
    assert summary.clips
    for clip in summary.clips:
        shown = [
            timestamped_videos.shown_s(pixels)
            for at, pixels in frames
            if clip.reel_start_s - 1e-3 <= at < clip.reel_end_s - 1e-3
        ]
        assert clip.start_s - 0.006 <= shown[0] < clip.start_s + 0.11
        assert clip.end_s - 0.15 < shown[-1] <= clip.end_s
        assert shown == sorted(shown)
    flashes, beeps = (
        timestamped_videos.flashes_s(frames),
        timestamped_videos.beeps_s(timestamped_videos.sound_of(folder / "reel.mp4")),
    )
    assert len(flashes) == len(beeps) == round(sum(clip.end_s - clip.start_s for clip in summary.clips))
    assert np.abs(flashes - beeps).max() < 0.025


@pytest.mark.parametrize(("seconds", "count"), [(40, 8), pytest.param(1800, 40, marks=pytest.mark.slow)])
def test_sound_and_picture_stay_together_at_a_variable_rate(tmp_path, produce, seconds, count):
    starts_s = np.arange(count) * (seconds // count) + np.resize([0, 0.217, 0.77, 1], count)
    video = timestamped_videos.write_unsteady(tmp_path / "unsteady.mp4", seconds)
    check_cuts(*produce(video, clips=edits(*((start, start + 3) for start in starts_s))))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("late-start.ts", {"start_s": 100}),
        ("rounded.mkv", {"sound_codec": "flac"}),
        ("one-keyframe.mp4", {"options": {"g": "9999", "sc_threshold": "0"}}),
        ("old.avi", {"codec": "mpeg4", "sound_codec": "pcm_s16le"}),
    ],
)
def test_cuts_are_exact_in_any_container_and_in_any_order(tmp_path, produce, name, options):
    video = write_video(
        tmp_path / name, timestamped_videos.clock_face, 16, fps=20, sound=timestamped_videos.beeps(16), **options
    )
    check_cuts(*produce(video, clips=edits((9, 11), (0, 2), (2, 3), (5.3, 7.3), (14, 16))))


def test_recordings_joined_end_to_end_are_cut_on_one_clock(tmp_path, produce):
    parts = [
        write_video(
            tmp_path / f"{at}.ts",
            lambda t, at=at: timestamped_videos.clock_face(t + at),
            25,
            fps=20,
            sound=timestamped_videos.beeps(25)[:-6000],
        ).read_bytes()
        for at in (0, 25)
    ]
    (video := tmp_path / "joined.ts").write_bytes(b"".join(parts))
    check_cuts(*produce(video, clips=edits((3, 5), (30, 32), (45, 47))))


def test_the_reel_is_upright_even_tagged_and_holds_no_location(tmp_path, produce):
    def as_a_phone(container, stream):
        stream.set_display_rotation(-90)
        container.metadata.update(location="+48.8577+002.2950/", title="Private", creation_time="2026-01-02T03:04:05Z")

    stored = np.concatenate([texture(0, (161, 181)), np.full((181, 160, 3), (200, 30, 40), np.uint8)], axis=1)
    video = write_video(
        tmp_path / "phone.mp4", lambda t: stored, 3, pix_fmt="yuv444p", sound=tone(3), configure=as_a_phone
    )
    caption = "A <b>{\\an8}café</b>"
    _, folder = produce(video, clips=[*edits((0, 1), caption=caption), *edits((2, 3))])
    data = (folder / "reel.mp4").read_bytes()
    boxes, at = [], 0
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        boxes, at = [*boxes, kind], at + size
    assert boxes.index(b"moov") < boxes.index(b"mdat")
    assert not any(secret in data for secret in (b"48.85", b"loci", b"Private"))
    with av.open(folder / "reel.mp4") as reel:
        picture, sound = reel.streams.video[0], reel.streams.audio[0]
        assert (picture.cctx.name, picture.cctx.pix_fmt, picture.cctx.width, picture.cctx.height) == (
            "h264",
            "yuv420p",
            180,
            320,
        )
        assert (sound.cctx.name, "creation_time" in reel.metadata) == ("aac", False)
        assert [chapter["metadata"]["title"] for chapter in reel.chapters()] == [caption, "Clip 2"]
        cue = next(packet for packet in reel.demux(subtitles=0) if packet.size > 2)
        assert bytes(cue)[2:].decode() == "A \u2039b\u203a\uff5b\uff3can8\uff5dcafé\u2039/b\u203a"
        assert (cue.pts, cue.duration * cue.time_base) == (0, 1)
    pixels = timestamped_videos.frames_of(folder / "reel.mp4")[0][1]
    assert np.abs(pixels[200:].mean(axis=(0, 1)) - (200, 30, 40)).max() < 5


def test_sound_fades_for_a_few_milliseconds_at_each_cut(tmp_path, produce):
    video = write_video(tmp_path / "tone.mp4", panning, 4, sound=tone(4, 0.5, 2000))
    level = np.abs(timestamped_videos.sound_of(produce(video, clips=edits((0.5, 1.5), (2.5, 3.5)))[1] / "reel.mp4"))
    assert level[48_000 - 24 : 48_000 + 24].max() < level[48_000 + 480 : 48_000 + 960].max() / 4


def test_a_large_picture_is_scaled_to_1080p_and_a_silent_one_gets_no_sound(tmp_path, produce):
    video = write_video(tmp_path / "large.mp4", lambda t: texture(0, (1440, 2560)), 0.2)
    with av.open(produce(video)[1] / "reel.mp4") as reel:
        assert [(stream.cctx.width, stream.cctx.height) for stream in reel.streams.video] == [(1080, 1920)]
        assert not reel.streams.audio


@pytest.mark.parametrize("transfer", [16, 18])
def test_an_hdr_reel_looks_like_its_keyframe(tmp_path, produce, transfer):
    def as_hdr(_container, stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = transfer, 9

    video = write_video(
        tmp_path / "hdr.mp4", lambda t: drifting("china", 0), 1, pix_fmt="yuv420p10le", configure=as_hdr
    )
    _, folder = produce(video)
    pictures = (
        timestamped_videos.frames_of(folder / "reel.mp4")[0][1],
        np.array(Image.open(folder / "keyframes/0001.jpg")),
    )
    # Both are compressed, each in its own way, which averages out over a few pixels.
    assert np.abs(np.subtract(*pictures, dtype=float).reshape(45, 4, 80, 4, 3).mean(axis=(1, 3))).mean() < 4


def test_no_clips_means_no_reel(tmp_path, produce):
    summary, _ = produce(write_video(tmp_path / "black.mp4", lambda t: flat(0), 3), export="all")
    assert summary.files == ["report.html", "summary.json"]


def recording(path, name, seconds, size, fps, hour, **options):
    def dated(container, _stream):
        container.metadata["creation_time"] = f"2026-05-01T{hour:02d}:00:00Z"

    def picture(t):
        return drifting(name, t, (640, 360))[:: 360 // size[1], : size[0]]

    return write_video(path, picture, seconds, fps=fps, configure=dated, **options)


def test_several_videos_make_one_reel_in_recording_order_without_repeats(tmp_path, produce):
    late = recording(tmp_path / "a.mp4", "china", 14, (640, 360), 10, hour=15, sound=tone(14))
    early = recording(tmp_path / "b.mp4", "portrait", 12.5, (200, 360), 15, hour=9)
    brief = recording(tmp_path / "c.mp4", "flower", 3, (320, 180), 12, hour=12)
    (copy := tmp_path / "copy.mp4").write_bytes(late.read_bytes())
    summary, folder = produce([late, early, brief, copy], duration="16")

    assert [clip.video for clip in summary.clips] == [1, 2, 0]
    assert all(
        0 <= clip.start_s <= clip.keyframe.time_s < clip.end_s <= summary.videos[clip.video].duration_s
        for clip in summary.clips
    )
    assert [len(video.scores) for video in summary.videos] == [14, 13, 3, 14]
    assert summary.warnings == ["copy.mp4: This is the same file as another, so it is left out."]
    frames = timestamped_videos.frames_of(folder / "reel.mp4")
    assert len(frames) / 15 == pytest.approx(16, rel=0.1)
    assert len(timestamped_videos.sound_of(folder / "reel.mp4")) / 48_000 == pytest.approx(len(frames) / 15, abs=0.03)
    portrait, landscape = frames[0][1], frames[-1][1]
    assert portrait.shape == (360, 640, 3)
    beside, own = (
        np.abs(np.diff(pixels.astype(int), axis=1)).mean() for pixels in (portrait[:, :200], portrait[:, 230:410])
    )
    assert beside < own / 3
    assert min(portrait[:, :200].mean(), landscape[:, :200].mean()) > 10


def test_scores_compare_across_videos(tmp_path, summarize):
    lively = write_video(tmp_path / "lively.mp4", lambda t: drifting("china", t), 12)
    empty = write_video(tmp_path / "empty.mp4", lambda t: texture(3), 12)
    summary = summarize([empty, lively], duration="10")
    assert {clip.video for clip in summary.clips} == {1}
    assert np.mean(summary.videos[0].scores) < np.mean(summary.videos[1].scores) / 2


def test_a_renderer_keeps_no_decoder_of_an_earlier_reel(engine, produce, tour):
    threads = []
    for start_s in range(5):
        produce(tour, clips=edits((start_s, start_s + 1)))
        (renderer,) = (process for process in engine.pool.processes if process.service == "renderer")
        threads.append(psutil.Process(renderer.program.pid).num_threads())
    assert len(set(threads)) == 1


def test_a_long_clip_is_encoded_in_segments_that_join_unseen(tmp_path, produce):
    check_cuts(*produce(timestamped_videos.write_unsteady(tmp_path / "unsteady.mp4", 50), clips=edits((2, 47))))


def test_a_recut_encodes_only_the_clip_that_changed(tmp_path, engine, produce):
    video, before = timestamped_videos.write_unsteady(tmp_path / "unsteady.mp4", 21), segments_in(engine)
    produce(video, clips=edits((1, 4), (6, 9), (12, 15)))
    first = segments_in(engine) - before
    check_cuts(*produce(video, clips=edits((12, 15), (7, 10), (1, 4))))
    assert (len(first), len(segments_in(engine) - before - first)) == (3, 1)


def segments_in(engine):
    return {(path, path.stat().st_ino) for path in engine.storage.cache.root.rglob("segment-*")}
