"""Smoothing, and the rules that any choice of clips keeps to."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keyclip.arrays import runs, unit_rows
from keyclip.errors import KeyclipError
from keyclip.options import Options, parse_options
from keyclip_classifier.input_video import InputVideo
from keyclip_classifier.keyframes import choose_keyframe
from keyclip_classifier.selection.informative_runs import smooth_decisions
from keyclip_classifier.selection.select import select_clips
from tests.support.scored_videos import scored


def spans_of(video, options):
    return [clip.span.times_s for clip in select_clips([InputVideo("", "", video)], options).clips]


def bits(text):
    return np.array([letter == "#" for letter in text])


@given(st.lists(st.booleans(), min_size=1, max_size=60))
def test_smoothing_is_a_median_of_three_and_then_a_minimum_run_of_five(decisions):
    padded = [False, *decisions, False]
    median = "".join("#" if sum(padded[at : at + 3]) >= 2 else "." for at in range(len(decisions)))
    expected = ".".join(run if len(run) >= 5 else "." * len(run) for run in median.split("."))
    assert smooth_decisions(np.array(decisions)).tolist() == bits(expected).tolist()


def test_auto_is_the_papers_rule_and_spares_no_short_last_run():
    scores = bits("..###.###########....####...#.....###") * 0.8
    assert spans_of(scored(len(scores), scores), Options(duration="auto")) == [(2, 17)]


durations_s = st.one_of(st.floats(0.04, 30), st.floats(30, 3000)).map(lambda value: round(value, 3))


@given(durations_s, st.integers(0, 999), st.integers(0, 20))
def test_the_default_is_15_percent_in_clips_of_5_to_10_seconds(duration_s, seed, cuts):
    spans = spans_of(scored(duration_s, seed=seed, cuts=cuts), Options())
    lengths_s, wanted_s = [end - start for start, end in spans], min(max(0.15 * duration_s, 5), 300, duration_s)
    assert wanted_s - max(1, 0.1 * wanted_s) <= sum(lengths_s) <= wanted_s + 0.002
    shortest_s = min(5, duration_s) * (0.8 if cuts else 1)  # A clip may be shorter only to keep to its shot.
    assert all(shortest_s - 0.002 <= length_s <= 10.002 for length_s in lengths_s)


@settings(max_examples=300)
@given(
    durations_s.filter(lambda value: value < 600),
    st.integers(0, 999),
    st.integers(0, 20),
    st.sampled_from([None, "auto", "1", "3", "20", "60", "9999", "1%", "50%", "100%"]),
    st.sampled_from([(None, None), (1, 2), (3, None), (None, 3), (7, 7), (20, None), (2, 60)]),
    st.sampled_from([None, 1, 3]),
)
def test_clips_are_ordered_apart_within_the_limits_and_hold_their_keyframes(
    duration_s, seed, cuts, duration, clip_s, most
):
    options = Options(duration=duration, min_clip=clip_s[0], max_clip=clip_s[1], max_clips=most)
    video = scored(duration_s, seed=seed, cuts=cuts)
    spans = spans_of(video, options)
    assert 1 <= len(spans) <= (most or math.inf)
    assert all(
        earlier <= later for earlier, later in pairwise([0, *(edge for span in spans for edge in span), duration_s])
    )
    assert all(0 < end - start <= (clip_s[1] or math.inf) + 0.002 for start, end in spans)
    assert all(span[0] <= choose_keyframe(video, span, 0).time_s < span[1] for span in spans)
    if duration != "auto":
        assert sum(end - start for start, end in spans) <= max(options.budget_s(duration_s), 1) + 0.002


@given(st.integers(4, 95))
def test_the_best_moment_is_in_the_middle_of_its_clip(peak_s):
    scores = np.exp(-(((np.arange(100) - peak_s) / 2) ** 2))
    assert spans_of(scored(100, scores), Options(duration="5")) == [(peak_s - 2, peak_s + 3)]


@given(st.integers(0, 999))
def test_each_event_gets_one_clip_of_its_own(seed):
    foreground = np.repeat(np.random.default_rng(seed).random(40) < 0.3, 3) * 9.0
    video = scored(120, foreground=foreground, fixed_camera=np.ones(120, bool))
    spans, events = spans_of(video, Options(preset="events")), runs(foreground > 0)
    assert len(spans) == len(events)
    assert all(
        start - 2 <= first <= start and end <= last <= end + 2
        for (first, last), (start, end) in zip(spans, events, strict=True)
    )
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(spans))


@given(st.integers(10, 90), st.integers(0, 999))
def test_100_percent_leaves_out_a_tenth_at_most(duration_s, seed):
    spans = spans_of(scored(duration_s, seed=seed), Options(duration="100%"))
    assert sum(end - start for start, end in spans) >= 0.9 * duration_s


def test_the_keyframe_is_the_sharp_one_of_the_clips_largest_scene_cluster():
    embedding = unit_rows(np.eye(2)[[0, 0, 0, 0, 0, 0, 1]])
    video = scored(7, np.ones(7), embedding=embedding, sharpness=np.array([0.3, 0.3, 0.3, 0.6, 0.3, 0.3, 0.7]))
    assert int(choose_keyframe(video, (0, 7), 0).time_s) == 3


@pytest.mark.parametrize(("typed", "budget_s"), [("60", 60), (" 60 s", 60), ("7.5", 7.5), ("15 %", 150), ("", 150)])
def test_durations_as_people_type_them(typed, budget_s):
    assert parse_options({"duration": typed}).budget_s(1000) == budget_s


@pytest.mark.parametrize(
    "fields",
    [
        {"duration": "0.5"},
        {"duration": "101%"},
        {"duration": "nan"},
        {"beam_width": 11},
        {"min_clip": 9, "max_clip": 3},
        {"colour": "red"},
    ],
)
def test_a_wrong_option_is_named(fields):
    with pytest.raises(KeyclipError, match=next(iter(fields))):
        parse_options(fields)
