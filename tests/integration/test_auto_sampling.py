"""Jobs under `auto` sampling, against the same jobs under `full`."""

import numpy as np
import pytest

from keyclip.options import Options
from tests.support.synthetic_videos import drifting, speech, texture, write_video

CUTS_S = [0, 9.3, 16.7, 23.1, 31.5, 38.9, 45.3, 52.7, 60.1]
STEADY_KEYFRAMES = {"preset": "veryfast", "crf": "20", "x264-params": "keyint=20:scenecut=0"}


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    def picture(t):
        return drifting(["china", "flower", "portrait"][np.searchsorted(CUTS_S, t + 0.01) % 3], t)

    path = tmp_path_factory.mktemp("edited") / "edited.mp4"
    return write_video(path, picture, 68, sound=speech(68), options=STEADY_KEYFRAMES)


def test_every_second_has_its_features_though_only_half_have_a_picture(engine, edited, extract):
    auto, full = engine.features(engine.run_one(engine.job(edited, Options(), "join"))), extract(edited)
    assert auto.matrix.shape == full.matrix.shape == (68, 224)
    np.testing.assert_array_equal(auto.matrix[:, :136], full.matrix[:, :136])
    assert len(set(auto.picture_s)) < 45 < len(set(full.picture_s))
    assert np.median(auto.column("mag_mean") / full.column("mag_mean")) == pytest.approx(1, abs=0.2)
    assert len(auto.cuts_s) == len(full.cuts_s) == 8
    assert (auto.cuts_s[:, 0] <= full.cuts_s[:, 0]).all()
    assert (full.cuts_s[:, 1] <= auto.cuts_s[:, 1]).all()


def test_the_edges_of_clips_land_on_the_exact_cuts(edited, summarize, extract):
    summary, cuts_s = summarize(edited, duration="22", transcribe=False), extract(edited).cuts_s
    assert "find_cuts" in summary.timings_s
    edges_s = np.array([(clip.end_s, clip.start_s) for clip in summary.clips])
    distances_s = np.abs(edges_s[:, None] - cuts_s).min(axis=1)
    assert np.count_nonzero(distances_s < 0.001) >= len(summary.clips)
    # An edge stops short of a cut only where the length has no room for the rest.
    spare_s = 22 - sum(clip.end_s - clip.start_s for clip in summary.clips)
    assert not ((distances_s > 0.001) & (distances_s < min(0.5, spare_s + 0.001))).any()


def test_a_fixed_camera_gives_the_same_events(tmp_path, summarize):
    visits_s = [(11.3, 13.4), (30.9, 41.2), (57.1, 60)]

    def picture(t):
        pixels = texture().copy()
        for start_s, _ in (visit for visit in visits_s if visit[0] <= t < visit[1]):
            pixels[70:120, 30 + int(20 * (t - start_s)) :][:, :30] = 250
        return pixels

    video = write_video(tmp_path / "yard.mp4", picture, 75, options=STEADY_KEYFRAMES)
    for sampling in ("auto", "full"):
        clips = summarize(video, preset="events", sampling=sampling).clips
        found_s = [(clip.start_s + 2, clip.end_s - 2) for clip in clips]
        assert np.array(found_s) == pytest.approx(np.array(visits_s), abs=1.1)
        assert all(start <= clip.keyframe.time_s < end for clip, (start, end) in zip(clips, visits_s, strict=True))
