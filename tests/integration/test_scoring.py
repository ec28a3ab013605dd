"""The default scorer is right on footage unlike what it was trained on."""

import cv2
import numpy as np
import pytest
from scipy.stats import spearmanr

from benchmarks import planted_events
from keyclip.arrays import unit_rows
from keyclip_classifier import embedding_similarity
from keyclip_classifier.scoring.scorer import SHIPPED_MODEL, score_videos
from keyclip_classifier.scoring.trained_model import Model
from tests.support.scored_videos import scored
from tests.support.synthetic_videos import RATE_HZ, drifting, flat, hiss, photo, speech, write_video

SLIDE = cv2.resize(photo("china"), (320, 180), interpolation=cv2.INTER_AREA)


def covers(summary, at_s):
    return any(clip.start_s <= at_s < clip.end_s for clip in summary.clips)


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    events = planted_events.plan_events(240, 5, seed=3)
    frames = list(planted_events.frames(240, events, seed=3))
    path = tmp_path_factory.mktemp("yard") / "yard.mp4"
    return write_video(
        path, lambda t: frames[round(t * 5)], 240, fps=5, options={"preset": "ultrafast", "crf": "27"}
    ), events


def test_a_fixed_camera_gives_what_happens_not_leaves_or_noise(yard, summarize):
    path, events = yard
    summary = summarize(path)
    assert planted_events.count_found(events, summary.clips) == (5, 0)
    assert all(any(event.start_s <= clip.keyframe.time_s < event.end_s for event in events) for clip in summary.clips)
    assert all("activity in a still scene" in clip.reason for clip in summary.clips)


def test_length_is_a_ceiling_that_empty_scenes_do_not_fill(yard, summarize):
    path, events = yard
    clips = summarize(path, duration="100%").clips
    assert planted_events.count_found(events, clips) == (5, 0)
    assert sum(clip.end_s - clip.start_s for clip in clips) < sum(event.end_s - event.start_s + 6 for event in events)


def test_a_warning_counts_the_events_left_out(yard, summarize):
    assert summarize(yard[0], duration="10").warnings[0].startswith("3 of 5 events did not fit")


def test_the_events_preset_gives_one_padded_clip_per_event(yard, summarize):
    path, events = yard
    clips = summarize(path, preset="events").clips
    assert [(clip.start_s, clip.end_s) for clip in clips] == [
        pytest.approx((event.start_s - 2, event.end_s + 2), abs=1.01) for event in events
    ]


def test_the_empty_scene_is_known_even_when_visitors_stay_most_of_the_time(tmp_path, summarize):
    def picture(t):
        pixels = SLIDE.copy()
        if t % 20 >= 4:
            pixels[30:170, 120:200] = [(20, 20, 30), (40, 25, 25), (25, 45, 25), (60, 30, 60)][int(t // 20)]
        return pixels

    summary = summarize(write_video(tmp_path / "desk.mp4", picture, 64, fps=5))
    scores, empty = np.array(summary.videos[0].scores), np.arange(64) % 20 < 4
    assert scores[empty].max() < scores[~empty].min()


def test_a_blackout_of_a_fixed_camera_is_no_highlight(tmp_path, summarize):
    summary = summarize(write_video(tmp_path / "dropout.mp4", lambda t: flat(0) if 30 <= t < 38 else SLIDE, 90, fps=2))
    assert summary.clips
    assert not any(covers(summary, at_s) for at_s in np.arange(30, 38, 0.5))
    assert not any("events did not fit" in warning for warning in summary.warnings)


def test_the_coming_and_going_of_a_thing_is_chosen_not_its_standing_there(tmp_path, summarize):
    def picture(t):
        pixels, left = SLIDE.copy(), round(min(t - 20, 2.5) * 60)
        if 20 <= t < 90:
            pixels[60:150, left : left + 50] = (200, 30, 200)
        return pixels

    summary = summarize(write_video(tmp_path / "parcel.mp4", picture, 120, fps=5))
    assert covers(summary, 21)
    assert not any(covers(summary, at_s) for at_s in range(32, 80))


@pytest.mark.parametrize("seconds", [8, 60])
def test_an_empty_room_has_no_event_even_as_its_lights_go_down(tmp_path, summarize, seconds):
    def picture(t):
        grain = np.random.default_rng(round(t * 5)).integers(0, 12, SLIDE.shape, np.uint8)
        return cv2.add(SLIDE if t < 30 else SLIDE // 5, grain)

    summary = summarize(write_video(tmp_path / "room.mp4", picture, seconds, fps=5), preset="events")
    assert (summary.clips, "no event was found" in summary.warnings[0]) == ([], True)


def test_over_a_still_picture_sound_beats_silence(tmp_path, summarize):
    sound = hiss(80) + np.r_[np.zeros(50 * RATE_HZ), speech(20), np.zeros(10 * RATE_HZ)]
    summary = summarize(write_video(tmp_path / "lecture.mp4", lambda t: SLIDE, 80, fps=2, sound=sound))
    assert summary.clips
    assert all(clip.start_s >= 49 and clip.end_s <= 71 and "sound" in clip.reason for clip in summary.clips)


@pytest.mark.parametrize(
    ("length_s", "moving"), [(0.3, False), (4, False), (0.3, True)], ids=["bang", "cheer", "hand-held"]
)
def test_a_bang_or_a_cheer_raises_its_moment(tmp_path, summarize, length_s, moving):
    sound = speech(60, 0.03)
    sound[41 * RATE_HZ : round((41 + length_s) * RATE_HZ)] += hiss(length_s, 0.25)
    path = write_video(
        tmp_path / "hall.mp4", lambda t: drifting("china", t) if moving else SLIDE, 60, fps=5, sound=sound
    )
    summary = summarize(path, duration="5")
    assert covers(summary, 41.1)
    assert "a loud sound" in summary.clips[0].reason


def test_black_blurred_and_covered_stretches_are_avoided(tmp_path, summarize):
    def picture(t):
        scene, grain = drifting("china", t), np.random.default_rng(round(t * 5)).integers(0, 6, (180, 320, 3), np.uint8)
        return [
            flat(0),
            cv2.GaussianBlur(scene, (0, 0), 7),
            scene,
            cv2.blur(scene, (90, 90)) // 12 + flat((40, 8, 5)) + grain,
        ][int(t // 12)]

    summary = summarize(write_video(tmp_path / "pocket.mp4", picture, 48, fps=5), duration="10")
    scores = np.array(summary.videos[0].scores)
    assert sum(clip.end_s - clip.start_s for clip in summary.clips) >= 9
    assert all(clip.start_s >= 23.7 and clip.end_s <= 36.1 for clip in summary.clips), summary
    assert np.r_[scores[:23], scores[37:]].max() < scores[25:35].min()


def test_a_different_moment_comes_before_a_near_duplicate(tmp_path, summarize):
    shots = ["flower", "china", "flower", "flower", "portrait", "flower"]
    summary = summarize(
        write_video(tmp_path / "repeats.mp4", lambda t: drifting(shots[int(t // 8)], t), 48, fps=5), duration="18"
    )
    assert sorted(shots[int(clip.keyframe.time_s // 8)] for clip in summary.clips) == ["china", "flower", "portrait"]


def test_clips_start_and_end_on_cuts(tmp_path, summarize):
    cuts_s = np.array([0, 6.4, 13.2, 19.6, 26])
    path = write_video(
        tmp_path / "edit.mp4",
        lambda t: drifting(["china", "flower", "portrait", "china"][np.searchsorted(cuts_s, t + 0.01) - 1], t),
        26,
    )
    clips = summarize(path, duration="20").clips
    for clip in clips:
        shot = np.searchsorted(cuts_s, clip.keyframe.time_s + 0.01) - 1
        assert cuts_s[shot] <= clip.start_s < clip.end_s <= cuts_s[shot + 1]
        assert (clip.start_s, clip.end_s) == pytest.approx(cuts_s[shot : shot + 2], abs=0.21)
    assert len(clips) == 3


def test_clips_start_and_end_in_pauses(tmp_path, summarize):
    sentence = np.r_[speech(2.3), np.zeros(RATE_HZ // 2)]
    summary = summarize(
        write_video(tmp_path / "talk.mp4", lambda t: SLIDE, 56, fps=2, sound=np.tile(sentence, 20)), duration="14"
    )
    edges_s = [edge for clip in summary.clips for edge in (clip.start_s, clip.end_s) if 0 < edge < 56]
    assert edges_s
    assert all(edge % 2.8 >= 2.29 for edge in edges_s), edges_s


def test_frame_rate_and_size_hardly_change_the_scores(tmp_path, summarize):
    def scores(fps, size):
        def picture(t):
            return drifting(["china", "portrait", "flower"][int(t // 6) % 3], t * (0.3 + t // 6 / 4), size)

        path = write_video(
            tmp_path / f"{fps}.mp4", picture, 24, fps=fps, options={"preset": "ultrafast", "g": str(2 * fps)}
        )
        return summarize(path).videos[0].scores

    assert spearmanr(scores(30, (640, 360)), scores(3, (1920, 1080))).statistic >= 0.85


@pytest.mark.slow
def test_the_label_free_scorer_also_finds_what_happens(yard, extract):
    path, events = yard
    scores = score_videos([extract(path)], None)[0].scores
    during = np.array([any(event.start_s - 1 < second < event.end_s for event in events) for second in range(240)])
    assert scores[during].mean() > 0.5 > 0.3 > scores[~during].max()


def test_the_shipped_model_is_small_and_uses_no_sound():
    description = Model.load(SHIPPED_MODEL).description
    assert SHIPPED_MODEL.stat().st_size < 5e6
    assert description.predictor == "forest"
    assert description.columns
    assert not any("mfcc" in name or "energy" in name for name in description.columns)


def test_a_long_video_is_scored_in_blocks_with_no_seams(monkeypatch):
    embedding = unit_rows(np.random.default_rng(0).normal(size=(300, 768)).cumsum(axis=0)).astype(np.float16)
    videos, model = [scored(300, embedding=embedding, cuts=5).features], Model.load(SHIPPED_MODEL)
    (whole,) = model.tables(videos)
    monkeypatch.setattr(embedding_similarity, "_BLOCK_S", 70)
    (in_blocks,) = model.tables(videos)
    for name in model.description.columns:
        np.testing.assert_allclose(in_blocks[name], whole[name], atol=1e-5, err_msg=name)
