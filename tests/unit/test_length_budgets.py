"""Lengths and limits hold for several videos, and for talks."""

from datetime import UTC, datetime
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyclip.arrays import unit_rows
from keyclip.options import Options, only_declared
from keyclip.pipeline.table import STEPS_BY_NAME
from keyclip.schemas.match import Match
from keyclip.schemas.transcript import Sentence, Speech, Transcript
from keyclip_classifier.input_video import InputVideo
from keyclip_classifier.scoring.scorer import score_videos
from keyclip_classifier.selection.select import select_clips
from keyclip_classifier.summary_builder import build_summary
from tests.support.scored_videos import scored


def clips_of(durations_s, options, speeches=None, **more):
    videos = [scored(duration_s, seed=seed).features for seed, duration_s in enumerate(durations_s)]
    return chosen_from(videos, options, speeches, **more).clips


def inputs_of(videos, speeches=None, content_ids=None):
    return [
        InputVideo(f"{index}.mp4", (content_ids or range(len(videos)))[index], video, (speeches or {}).get(index))
        for index, video in enumerate(score_videos(videos, None))
    ]


def chosen_from(videos, options, speeches=None, **more):
    choice = select_clips(inputs_of(videos, speeches), options, **more)
    spans = sorted(clip.span for clip in choice.clips)
    assert all(0 <= span.start_s < span.end_s <= videos[span.video].video.duration_s for span in spans)
    assert all(earlier.video < later.video or earlier.end_s <= later.start_s for earlier, later in pairwise(spans))
    return choice


def lengths_s(clips):
    return np.array([clip.span.length_s for clip in clips])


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
    assert not any(start < at_s < end for clip in clips for at_s in clip.span.times_s for start, end in edges_s)
    assert len(clips) <= (max_clips or 99)
    assert (limits[0] or 0) <= lengths_s(clips).min() <= lengths_s(clips).max() <= (limits[1] or budget_s) + 1e-6
    assert lengths_s(clips).sum() <= budget_s + 1e-6
    assert limits[1] or lengths_s(clips).sum() >= 0.9 * budget_s


def test_a_match_stays_inside_its_own_short_video():
    matches = [Match(kind="seen", video=1, start_s=2, end_s=3, score=1, text="")]
    clips = clips_of([20, 3, 20], Options(query="a", min_clip=12), matches=matches)
    assert [clip.span for clip in clips] == [(1, 0, 3)]


@pytest.mark.parametrize(("order", "videos"), [("recorded", [1, 2, 0]), ("given", [0, 1, 2])])
def test_videos_follow_in_the_order_asked_for(order, videos):
    recordings = [scored(6, seed=seed).features for seed in range(3)]
    for features, hour in zip(recordings, (12, 9, 10), strict=True):
        features.video.recorded_at = datetime(2026, 6, 1, hour, tzinfo=UTC)
    assert [clip.span.video for clip in chosen_from(recordings, Options(duration=18, order=order)).clips] == videos


@pytest.mark.parametrize(
    "frame_difference", [[0, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, 0, 0, 9]], ids=["still", "at its end"]
)
def test_a_video_with_an_event_is_not_left_out_of_a_reel_with_room_for_it(frame_difference):
    seconds = len(frame_difference)
    event = {
        "fixed_camera": np.ones(seconds, bool),
        "foreground": np.full(seconds, 9.0),
        "frame_difference": np.array(frame_difference),
    }
    event["foreground"][: seconds - 2] = 0
    videos = [scored(6).features, scored(seconds, seed=1, **event).features, scored(6, seed=2).features]
    choice = chosen_from(videos, Options(duration=30))
    assert ([clip.span.video for clip in choice.clips], choice.warnings) == ([0, 1, 2], [])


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
    shown_s = np.concatenate([np.diff(borders_s.clip(*clip.span.times_s)) for clip in clips])
    assert shown_s[shown_s > 1e-3].min() >= 0.45
    assert lengths_s(clips).min() >= options.get("min_clip", 4) - 1e-6
    assert options["duration"] == "auto" or 0.9 <= lengths_s(clips).sum() / options["duration"] <= 1 + 1e-6


def test_the_breath_around_a_sentence_stops_at_a_cut():
    transcript = Transcript(sentences=[Sentence(start_s=10.1, end_s=14.7, text="")])
    video = scored(30, np.zeros(30), cuts_s=np.array([[9.8, 10], [14.8, 15]]), contrast=np.zeros(30))
    choice = chosen_from([video.features], Options(duration=6), {0: Speech(transcript, np.ones((1, 1)), np.ones(1))})
    assert [clip.span for clip in choice.clips] == [(0, 10, 14.8)]


@pytest.mark.parametrize(("durations_s", "duration", "min_clip"), [([3.8, 52, 4.6], 30, 12), ([100, 100], 95, 12)])
def test_with_several_videos_the_default_longest_clip_gives_way_to_the_length(durations_s, duration, min_clip):
    assert (
        0.9 * duration
        <= lengths_s(clips_of(durations_s, Options(duration=duration, min_clip=min_clip))).sum()
        <= duration
    )


def test_100_percent_keeps_short_videos_whole():
    durations_s = [0.4, 1.5, 3, 4.9, 5.9, 8.2]
    assert lengths_s(clips_of(durations_s, Options(duration="100%"))).tolist() == durations_s


def test_a_video_scores_the_same_wherever_it_stands():
    videos = [scored(duration_s, seed=seed).features for seed, duration_s in enumerate([3, 20, 9])]
    for forwards, backwards in zip(score_videos(videos, None), score_videos(videos[::-1], None)[::-1], strict=True):
        np.testing.assert_allclose(forwards.scores, backwards.scores, atol=1e-6)


def test_a_clip_never_runs_on_from_a_sentence_of_another_video():
    def speech(start_s, end_s):
        return Speech(
            Transcript(sentences=[Sentence(start_s=start_s, end_s=end_s, text="")]), np.ones((1, 1)), np.ones(1)
        )

    clips = clips_of([4, 8], Options(duration="100%"), {0: speech(0, 4), 1: speech(4, 8)})
    assert [clip.span for clip in clips] == [(0, 0, 4), (1, 3.8, 8)]


def test_a_second_copy_of_a_file_is_not_chosen():
    first, other = (scored(6, seed=seed, embedding=np.eye(2)[[seed] * 6]).features for seed in range(2))
    videos = inputs_of([first, first, other], content_ids="aab")
    summary = build_summary(videos, Options(duration="100%"))
    assert [clip.video for clip in summary.clips] == [0, 2]
    assert summary.warnings == ["1.mp4: This is the same file as another, so it is left out."]


def test_hundreds_of_clips_still_meet_the_length():
    clips = clips_of([4000], Options(duration="60%"))
    assert len(clips) > 300
    assert 0.9 * 2400 <= lengths_s(clips).sum() <= 2400


@pytest.mark.parametrize(
    "fields", [{}, {"duration": "auto"}, {"duration": 20, "max_clips": 1}, {"query": "a"}], ids=str
)
def test_a_summary_needs_only_the_declared_options(fields):
    options, videos = Options(**fields), inputs_of([scored(30, seed=seed).features for seed in range(2)])
    declared = STEPS_BY_NAME["select"].options
    view = only_declared(options.model_dump(include=set(declared)), declared)
    assert build_summary(videos, view) == build_summary(videos, options)


@pytest.mark.parametrize(
    ("sentences_s", "clips_s"),
    [
        ([(0.26, 5.12), (13.09, 14)], [(0.06, 5.32)]),
        ([(0.26, 5.12), (10.2, 14)], [(10, 14)]),
        ([(0.26, 6), (13.09, 14)], [(12.89, 14)]),
    ],
    ids=["far short otherwise", "met without it", "too far over"],
)
def test_a_sentence_runs_over_the_length_only_to_come_within_its_tolerance(sentences_s, clips_s):
    transcript = Transcript(sentences=[Sentence(start_s=start, end_s=end, text="") for start, end in sentences_s])
    video = scored(14, np.zeros(14), contrast=np.zeros(14))
    speech = Speech(transcript, np.eye(2), np.array([1, 0.3]))
    choice = chosen_from([video.features], Options(duration=5), {0: speech})
    assert ([clip.span.times_s for clip in choice.clips], choice.warnings) == (clips_s, [])
