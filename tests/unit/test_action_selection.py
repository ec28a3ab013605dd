"""What action cameras ask of the choice of clips: steadiness, many files, tags, split files and beats."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import numpy as np
import pytest

from keyclip.cameras.split_recordings import RecordedFile, recordings_of
from keyclip.clip_timing import plan_cuts
from keyclip.options import Options
from keyclip.schemas import feature_columns
from keyclip.schemas.music import Music
from keyclip_classifier.input_video import InputVideo
from keyclip_classifier.summary_builder import build_summary
from tests.support.scored_videos import scored

NOON = datetime(2026, 5, 1, 12, tzinfo=UTC)


def peaked(duration_s, at_s=None, seed=0, info=None, **replaced):
    times_s = np.arange(np.ceil(duration_s)) + 0.5
    scores = 0.3 + (0 * times_s if at_s is None else 0.6 * np.exp(-(((times_s - at_s) / 3) ** 2)))
    video = scored(duration_s, scores, seed, **replaced)
    return replace(video, features=replace(video.features, video=video.features.video.model_copy(update=info)))


def summary_of(*videos, names=None, music=None, **options):
    names = names or [f"{index}.mp4" for index in range(len(videos))]
    inputs = [InputVideo(name, name, video) for name, video in zip(names, videos, strict=True)]
    return build_summary(inputs, Options(**options), music=music)


def spans(summary):
    return [(clip.video, clip.start_s, clip.end_s) for clip in summary.clips]


def test_shake_counts_against_a_clip_and_leaves_the_scores_alone():
    shake = np.r_[np.full(20, 0.03), np.zeros(20)]
    summary = summary_of(video := peaked(40, 10, camera_shake=shake, camera_speed=shake), duration=5)
    assert summary.clips[0].start_s >= 20
    assert summary.videos[0].scores == pytest.approx(video.scores, abs=1e-4)


def test_of_equal_moments_the_one_with_a_face_is_taken():
    matrix = np.zeros((40, 224))
    matrix[26:32, [feature_columns.INDEX[name] for name in ("frontal_faces_num", "person_num")]] = 1
    (clip,) = summary_of(peaked(40, matrix=matrix), duration=5).clips
    assert 26 <= clip.start_s < clip.end_s <= 32
    assert "a face" in clip.reason


def test_a_clip_neither_begins_nor_ends_in_a_swing():
    ((_, start_s, end_s),) = spans(summary_of(peaked(40, 20.5), duration=7))
    swings_s = np.array([[start_s - 0.6, start_s + 0.4], [end_s - 0.2, end_s + 0.4]])
    ((_, *edges_s),) = spans(summary_of(peaked(40, 20.5, swings_s=swings_s), duration=7))
    assert not any(first < edge_s < last for first, last in swings_s.round(3) for edge_s in edges_s)


def test_a_short_reel_from_many_files_takes_a_short_clip_of_each_or_names_the_file():
    videos = [peaked(15, 7, seed) for seed in range(18)]
    eight = summary_of(*videos[:8], duration=30)
    assert ([clip.video for clip in eight.clips], eight.warnings) == (list(range(8)), [])
    assert sum(clip.end_s - clip.start_s for clip in eight.clips) == pytest.approx(30, abs=3)
    many = summary_of(*videos, duration=30)
    left_out = [f"{index}.mp4" for index in range(18) if index not in {clip.video for clip in many.clips}]
    assert len(left_out) == 3
    assert f"no clip: {', '.join(left_out)}." in many.warnings[0]


@pytest.mark.parametrize("options", [{}, {"duration": 5}, {"duration": "auto"}, {"max_clips": 1}, {"preset": "events"}])
def test_every_hilight_gets_a_clip_that_leads_up_to_it(options):
    summary = summary_of(peaked(200, 100, info={"hilights_s": [1, 40.5, 170]}), **options)
    for tag_s in (1, 40.5, 170):
        (clip,) = (clip for clip in summary.clips if clip.start_s <= tag_s <= clip.end_s)
        assert tag_s - clip.start_s >= min(2, tag_s)
        assert "HiLight" in clip.reason
    assert all(before.end_s <= after.start_s for before, after in pairwise(summary.clips))
    if not options:
        assert sum(clip.end_s - clip.start_s for clip in summary.clips) == pytest.approx(30, abs=3)
        assert any(clip.start_s < 100 < clip.end_s for clip in summary.clips)


@pytest.mark.parametrize(
    ("names", "recordings"),
    [
        ("GX010042.MP4 GX010043.MP4 GX020042.MP4 GX030042.MP4", [[0, 2, 3], [1]]),
        ("GP010007.MP4 GOPR0007.MP4 GOPR0008.MP4", [[1, 0], [2]]),
        ("a/GH010001.MP4 b/GH020001.MP4 a/GH030001.MP4", [[0], [1], [2]]),
        ("dji_0004_001.mp4 dji_0004_002.mp4 DJI_0005_001.MP4", [[0, 1], [2]]),
        ("DJI_0001.MP4 DJI_0002.MP4 DJI_0003.MP4", [[0, 1], [2]]),
        ("DJI_20260501120000_0001_D.MP4 DJI_20260501120500_0002_D.MP4 DJI_20260501120600_0003_D.MP4", [[0], [1, 2]]),
        ("IMG_0001.MP4 IMG_0002.MP4", [[0], [1]]),
    ],
)
def test_split_recordings_are_known_by_their_names_and_times(names, recordings):
    starts = [NOON + timedelta(seconds=at_s) for at_s in (0, 60, 200, 300)]
    files = [RecordedFile(name, start, 60.4) for name, start in zip(names.split(), starts, strict=False)]
    assert recordings_of(files) == recordings


def test_a_clip_crosses_the_join_of_a_split_recording():
    info = {"recorded_at": NOON}
    videos = peaked(30, 0, info=info), peaked(30.4, 30.4, 1, info=info)
    summary = summary_of(*videos, names=["GX020001.MP4", "GX010001.MP4"], duration=7)
    first, second = summary.clips
    assert (first.video, first.end_s, second.video, second.start_s, second.continues) == (1, 30.4, 0, 0, True)
    assert first.end_s - first.start_s + second.end_s == pytest.approx(7, abs=0.01)
    assert (summary.videos[0].recorded_at - NOON, summary.warnings) == (timedelta(seconds=30.4), [])


def test_a_hilight_at_the_start_of_a_part_is_led_up_to_from_the_part_before():
    videos = peaked(30, 5), peaked(30, seed=1, info={"hilights_s": [0.5]})
    summary = summary_of(*videos, names=["GH010001.MP4", "GH020001.MP4"], duration=7)
    assert spans(summary) == [(0, 24.5, 30), (1, 0, 1.5)]


@pytest.mark.parametrize("period_s", [0.41, 0.5357, 0.77])
def test_cuts_move_onto_the_beats_of_music_that_repeats(period_s):
    videos = [peaked(40, 20, seed) for seed in range(5)]
    beats_s = (np.arange(16) * period_s).tolist()
    music = Music(file=videos[0].features.video, span_s=(1, 1 + 16 * period_s), loudness_lufs=-9, beats_s=beats_s)
    cuts = plan_cuts(summary_of(*videos, music=music, duration=30).clips, [video.features.video for video in videos])
    ends_s = np.array([float(cut.reel_span_s[1]) for cut in cuts])
    assert np.abs((ends_s + period_s / 2) % period_s - period_s / 2).max() < 1 / 30
    assert 29 < ends_s[-1] < 30.05


def test_a_number_of_long_clips_gets_room_for_them():
    summary = summary_of(scored(400), max_clips=5, min_clip=20, max_clip=60)
    assert [20 <= clip.end_s - clip.start_s <= 60 for clip in summary.clips] == [True] * 5
