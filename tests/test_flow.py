"""The order of steps, whatever order workers finish in."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyclip.media.video_info import VideoInfo
from keyclip.options import Options
from keyclip.pipeline import state_machine
from keyclip.pipeline.task import Outcome
from keyclip.schemas.job import Input, JobRecord, now
from keyclip.schemas.source import Source
from keyclip.schemas.summary import Clip, Keyframe, Summary


def new_job(videos=1, **options):
    inputs = [Input(source=Source(name=f"{index}.mp4", fingerprint="0", content="0")) for index in range(videos)]
    return JobRecord(inputs=inputs, options=Options(**options))


def outcome_of(job, step, chunks, clips, cached):
    if step.phase == "probe":
        video = VideoInfo(duration_s=99, width=1, height=1, stream_index=0, origin_s=0, chunk_starts_s=range(chunks))
        return Outcome(inputs={step.index: Input(source=job.inputs[0].source, video=video, features_cached=cached)})
    chosen = [
        Clip(start_s=0, end_s=99, score=1, reason="", keyframe=Keyframe(time_s=at, path="")) for at in range(clips)
    ]
    return Outcome(summary=Summary(videos=[], clips=chosen)) if step.phase == "select" else Outcome()


@given(
    st.integers(1, 30),
    st.integers(0, 20),
    st.booleans(),
    st.booleans(),
    st.integers(1, 5),
    st.randoms(),
    st.integers(1, 3),
)
def test_each_step_is_issued_once_in_order_and_progress_only_rises(
    chunks, clips, cached, captions, in_flight, random, videos
):
    job, waiting, issued, fractions = new_job(videos, captions=captions), [], [], []
    while steps := [*waiting, *(fresh := state_machine.next_steps(job, lambda _: in_flight, now()))]:
        assert len(steps) <= in_flight
        issued += [step.phase for step in fresh]
        step, *waiting = random.sample(steps, len(steps))
        assert state_machine.begin(job, step, now())
        for _ in range(random.randint(1, 2)):
            state_machine.finish(job, step, outcome_of(job, step, chunks, clips, cached), now())
        assert not state_machine.begin(job, step, now())
        job = JobRecord.model_validate_json(job.model_dump_json())
        fractions.append(state_machine.view(job).progress.fraction)
    features = [] if cached else [*["chunk"] * chunks * videos, *["join"] * videos]
    of_clips = ["drop", *["caption"] * (-(-clips // 8) * captions), "render"]
    assert issued == [*["probe"] * videos, *features, "select", *of_clips * bool(clips), "publish"]
    assert job.status == "succeeded"
    assert fractions == sorted(fractions)


def test_a_step_that_never_finishes_gets_three_tries():
    job = new_job()
    (step,) = state_machine.next_steps(job, lambda _: 1, now())
    assert [state_machine.begin(job, step, now()) for _ in range(4)] == [True, True, True, False]
    assert (job.status, job.error.code) == ("failed", "crashed")


@pytest.mark.parametrize(
    ("wasted_s", "expected_s"), [(1, [0, 2, 4, 8, 16, 32, 64, 124, 184]), (50, [0, 2, 4, 8, 16, 32, 64, 128, 256, 406])]
)
def test_a_postponed_step_says_why_and_is_tried_ever_less_often(wasted_s, expected_s):
    job, start, tried_s = new_job(), now(), []
    (step,) = state_machine.next_steps(job, lambda _: 1, start)
    for second in range(0, expected_s[-1] + 1, 2):
        if not state_machine.is_paused(job, at := start + timedelta(seconds=second)):
            assert state_machine.begin(job, step, at)
            state_machine.postpone(job, step, "The disk is full.", at, wasted_s)
            tried_s.append(second)
    assert (tried_s, state_machine.view(job).progress.waiting) == (expected_s, "The disk is full.")

    canceled = job.model_copy(deep=True)
    state_machine.cancel(canceled, at)
    state_machine.finish(job, step, outcome_of(job, step, 1, 1, False), at)
    assert (state_machine.view(job).progress.waiting, state_machine.view(canceled).progress.waiting) == (None, None)
