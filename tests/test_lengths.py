"""Lengths and limits hold for several videos, and for talks."""

from itertools import pairwise

import numpy as np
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
    sequence = VideoSequence(videos, range(len(videos)), options.clip_range_s[0])
    talk = Talk.of(sequence, speeches or {}, options)
    clips = choose(JobRecord(inputs=[], options=options, **more), sequence, sequence.scored(None), talk).clips
    assert all(0 <= clip.span[0] < clip.span[1] <= durations_s[clip.video] for clip in clips)
    in_order = sorted(clips)
    assert all(one.video < other.video or one.span[1] <= other.span[0] for one, other in pairwise(in_order))
    return clips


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
