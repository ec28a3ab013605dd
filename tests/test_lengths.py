"""Lengths and limits hold for several videos, and for talks."""

from datetime import UTC, datetime
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyclip.arrays import unit_rows
from keyclip.job import JobRecord, Match, Picture
from keyclip.options import Options
from keyclip.transcript import Sentence, Speech, Transcript
from keyclip_classifier.choosing import choose
from keyclip_classifier.sequence import VideoSequence
from keyclip_classifier.talk import Talk
from tests.test_selection import scored


def clips_of(durations_s, options, speeches=None, **more):
    videos = [scored(duration_s, seed=seed).features for seed, duration_s in enumerate(durations_s)]
    return chosen_from(videos, options, speeches, **more).clips


def chosen_from(videos, options, speeches=None, **more):
    sequence = VideoSequence(videos, range(len(videos)), options)
    talk = Talk.of(sequence, speeches or {}, options)
    choice = choose(JobRecord(inputs=[], options=options, **more), sequence, sequence.scored(None), talk)
    assert all(0 <= clip.span[0] < clip.span[1] <= videos[clip.video].video.duration_s for clip in choice.clips)
    in_order = sorted(choice.clips)
    assert all(one.video < other.video or one.span[1] <= other.span[0] for one, other in pairwise(in_order))
    return choice


def lengths_s(clips):
    return np.array([clip.span[1] - clip.span[0] for clip in clips])


@given(st.lists(st.sampled_from([0.4, 1.5, 3, 5.9, 8.2, 23.7]), min_size=2, max_size=9), st.floats(0.05, 0.7))
def test_videos_of_any_lengths_meet_one_length(durations_s, share):
    budget_s = max(round(share * sum(durations_s)), 1)
    total_s = lengths_s(clips_of(durations_s, Options(duration=budget_s))).sum()
    assert abs(total_s - budget_s) <= max(0.1 * budget_s, 1)


def test_few_clips_grow_to_meet_a_stated_length():
    assert lengths_s(clips_of([300], Options(duration=60, max_clips=2))).sum() >= 54


@given(
    st.integers(0, 99),
    st.integers(50, 120),
    st.sampled_from([None, 1, 3]),
    st.sampled_from([(None, None), (9, None), (8, 14), (None, 6)]),
)
def test_whole_sentences_keep_to_the_stated_limits(seed, budget_s, max_clips, limits):
    rng = np.random.default_rng(seed)
    edges_s = np.cumsum(np.c_[rng.uniform(0.2, 2, 80), rng.uniform(1, 5, 80)]).reshape(-1, 2)
    transcript = Transcript(sentences=[Sentence(start_s=start, end_s=end, text="") for start, end in edges_s])
    speech = Speech(transcript, unit_rows(rng.normal(size=(80, 16))), rng.random(80))
    options = Options(duration=budget_s, max_clips=max_clips, min_clip=limits[0], max_clip=limits[1])
    clips = clips_of([round(edges_s.max() + 1, 3)], options, {0: speech})
    assert not any(start < at_s < end for clip in clips for at_s in clip.span for start, end in edges_s)
    assert len(clips) <= (max_clips or 99)
    assert (limits[0] or 0) <= lengths_s(clips).min() <= lengths_s(clips).max() <= (limits[1] or budget_s) + 1e-6
    assert lengths_s(clips).sum() <= budget_s + 1e-6
    assert limits[1] or lengths_s(clips).sum() >= 0.9 * budget_s


def test_a_match_stays_inside_its_own_short_video():
    found = {
        "surveyed": [Picture(1, 2400)],
        "matches": [Match(kind="picture", video=1, index=2400, strength=1, text="")],
    }
    clips = clips_of([20, 3, 20], Options(query="a", min_clip=12), **found)
    assert [(clip.video, clip.span) for clip in clips] == [(1, (0, 3))]


@pytest.mark.parametrize(("order", "videos"), [("recorded", [1, 2, 0]), ("given", [0, 1, 2])])
def test_videos_follow_in_the_order_asked_for(order, videos):
    recordings = [scored(6, seed=seed).features for seed in range(3)]
    for features, hour in zip(recordings, (12, 9, 10), strict=True):
        features.video.recorded_at = datetime(2026, 6, 1, hour, tzinfo=UTC)
    assert [clip.video for clip in chosen_from(recordings, Options(duration=18, order=order)).clips] == videos


@pytest.mark.parametrize("stirring", [[0, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, 0, 0, 9]], ids=["still", "at its end"])
def test_a_video_with_an_event_is_not_left_out_of_a_reel_with_room_for_it(stirring):
    seconds = len(stirring)
    event = {
        "fixed_camera": np.ones(seconds, bool),
        "foreground": np.full(seconds, 9.0),
        "stirring": np.array(stirring),
    }
    event["foreground"][: seconds - 2] = 0
    videos = [scored(6).features, scored(seconds, seed=1, **event).features, scored(6, seed=2).features]
    choice = chosen_from(videos, Options(duration=30))
    assert ([clip.video for clip in choice.clips], choice.warnings) == ([0, 1, 2], [])


@pytest.mark.parametrize(
    "options",
    [{"duration": 15}, {"duration": 25}, {"duration": 18, "min_clip": 5}, {"duration": "auto", "max_clip": 5}],
    ids=str,
)
@pytest.mark.parametrize("seed", range(4))
def test_no_clip_holds_a_sliver_of_a_shot(options, seed):
    """Shots last 119 frames, and cuts are known to the fifth frame."""
    borders_s = np.arange(13) * 119 * 1001 / 24_000
    after_s = np.ceil(np.arange(1, 12) * 119 / 5) * 5 * 1001 / 24_000
    video = scored(round(borders_s[-1], 3), seed=seed, cuts_s=np.c_[after_s - 5 * 1001 / 24_000, after_s])
    clips = chosen_from([video.features], Options(**options)).clips
    shown_s = np.concatenate([np.diff(borders_s.clip(*clip.span)) for clip in clips])
    assert shown_s[shown_s > 1e-3].min() >= 0.45
    assert lengths_s(clips).min() >= options.get("min_clip", 4) - 1e-6
    assert options["duration"] == "auto" or 0.9 <= lengths_s(clips).sum() / options["duration"] <= 1 + 1e-6


def test_the_breath_around_a_sentence_stops_at_a_cut():
    transcript = Transcript(sentences=[Sentence(start_s=10.1, end_s=14.7, text="")])
    video = scored(30, np.zeros(30), cuts_s=np.array([[9.8, 10], [14.8, 15]]), contrast=np.zeros(30))
    choice = chosen_from([video.features], Options(duration=6), {0: Speech(transcript, np.ones((1, 1)), np.ones(1))})
    assert [clip.span for clip in choice.clips] == [(10, 14.8)]
