"""Which tasks a job is given, whatever order they finish in."""

import os
import shutil
from collections import Counter
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyclip.errors import Failure
from keyclip.models.identity import model_id
from keyclip.pipeline import state_machine
from keyclip.pipeline.job_view import view
from keyclip.pipeline.planner import plan_next_step
from keyclip.pipeline.recipe import PIPELINE
from keyclip.pipeline.step_runner import StepRunner
from keyclip.pipeline.task import Outcome
from keyclip.schemas.job import now
from keyclip.settings import Settings
from keyclip.storage.job_storage import JobStorage
from tests.support.simulated_jobs import RECIPE, World

FEATURE_STEPS = {"probe", "measure", "join", "find_topics"}
JOB_STEPS = {
    *("list_cut_searches", "select", "publish_keyframes", "list_segments"),
    *("add_captions", "describe", "write_notes", "render", "publish"),
}


def batches(count, size=8):
    return -(-count // size)


@given(
    videos=st.integers(1, 3),
    chunks=st.integers(1, 12),
    segments=st.integers(0, 3),
    clips=st.integers(0, 20),
    options=st.fixed_dictionaries(
        dict.fromkeys(("captions", "transcribe", "reel"), st.booleans()) | {"query": st.sampled_from([None, "a cat"])}
    ),
    in_flight=st.integers(1, 5),
    random=st.randoms(),
)
def test_each_task_is_run_once_and_in_order(videos, chunks, segments, clips, options, in_flight, random):
    world = World(videos, chunks, segments, clips)
    ran = world.run(job := world.job(**options), in_flight=in_flight, random=random)
    expected = {
        "probe": videos,
        "find_speech": videos * bool(segments) * options["transcribe"],
        "measure": videos * chunks,
        "join": videos,
        "list_text_frames": videos,
        "find_topics": videos,
        "transcribe": videos * segments * options["transcribe"],
        "split_sentences": videos * bool(segments) * options["transcribe"],
        "match": bool(options["query"]),
        "list_cut_searches": 1,
        "find_exact_cuts": clips,
        "select": 1,
        "decode_keyframes": bool(clips),
        "publish_keyframes": 1,
        "list_segments": options["reel"],
        "caption": batches(clips) * options["captions"],
        "add_captions": options["captions"],
        "describe": 1,
        "write_notes": options["transcribe"],
        "render": options["reel"],
        "publish": 1,
    }
    in_turn = [step for step in ran if step != "encode_segment"]
    assert in_turn == [step for step, count in expected.items() for _ in range(count)]
    assert len(ran) - len(in_turn) == clips * options["reel"]
    assert job.state.status == "succeeded"
    scratch_keys = {key for key in world.written_keys if "/audio/" in key or "/chunk/" in key}
    assert len(scratch_keys) == videos * (1 + chunks)
    assert not scratch_keys & (world.storage.blobs.blobs.keys() | world.storage.cache.blobs.keys())


@pytest.mark.parametrize(
    ("changes", "models", "again"),
    [
        ({"duration": "9", "export": "all"}, [], set()),
        ({"beam_width": 3}, [], {"caption"}),
        ({"sentences": [{"start_s": 1, "end_s": 2, "text": "Verilog"}]}, [], {"split_sentences"}),
        ({"transcribe": None}, [], {"find_speech", "split_sentences"}),
        ({"language": "de"}, [], {"find_speech", "transcribe", "split_sentences"}),
        (
            {"audio_track": 2},
            [],
            {
                *FEATURE_STEPS,
                "list_text_frames",
                "find_speech",
                "transcribe",
                "split_sentences",
                "find_exact_cuts",
                "decode_keyframes",
                "encode_segment",
                "caption",
            },
        ),
        ({}, ["captioner"], {"caption"}),
        ({}, ["scorer"], set()),
        ({}, ["scorer_sampling"], {*FEATURE_STEPS, "list_text_frames", "transcribe", "split_sentences"}),
        ({}, ["transcriber"], {"transcribe", "split_sentences"}),
        ({}, ["text_embedder"], {"split_sentences"}),
        ({}, ["embedder"], {*FEATURE_STEPS, "list_text_frames", "transcribe", "split_sentences"}),
    ],
)
def test_a_later_job_makes_again_just_what_its_change_reaches(changes, models, again):
    world = World()
    world.run(world.job(transcribe=True))
    ran = world.run(world.job(**{"transcribe": True} | changes), RECIPE | dict.fromkeys(models, "another"))
    assert set(ran) == JOB_STEPS | again


@pytest.mark.parametrize("offered", [{}, RECIPE | {"embedder": "withdrawn"}])
def test_no_artifact_is_stored_under_the_key_of_a_model_that_did_not_make_it(offered):
    world = World()
    world.run(job := world.job(), offered=offered)
    assert (job.state.status, job.state.recipe) == ("succeeded", RECIPE)
    assert set(world.run(world.job())) == JOB_STEPS


def test_segments_are_encoded_beside_the_captions_and_hold_up_only_the_reel():
    orders = [(world := World(clips=9)).run(world.job(), random=Random(seed)) for seed in range(20)]
    assert any(ran.index("encode_segment") < ran.index("caption") for ran in orders)
    assert any("encode_segment" in ran[ran.index("add_captions") :] for ran in orders)
    assert not any("encode_segment" in ran[ran.index("render") :] for ran in orders)


def test_a_job_of_another_version_of_the_pipeline_is_planned_from_its_start():
    world = World()
    job = world.job()
    job.state.recipe[PIPELINE], job.state.step.name = "older", "caption"
    assert world.run(job)[0] == "probe"


def test_a_file_that_is_given_twice_is_measured_once():
    world = World()
    world.sources *= 2
    assert Counter(world.run(world.job()))["measure"] == 2


def test_limits_hold_for_a_video_that_was_probed_under_other_ones():
    world = World(videos=2)
    world.run(world.job())
    world.storage = JobStorage(Settings(max_duration_hours=0.01), world.storage.blobs, world.storage.cache)
    assert world.run(job := world.job()) == []
    assert (job.state.error.code, job.state.error.video, job.state.error.detail[:6]) == ("too_long", 0, "0.mp4:")


def first_task(videos=1):
    job = World(videos).job()
    outcome = plan_next_step(job.state, job.inputs, World().storage, RECIPE)
    state_machine.finish(job.state, state_machine.open_tasks(job.state)[0], outcome, now())
    (task_id,) = state_machine.issue(job.state, lambda _service: 1)
    return job, task_id, outcome.plan.tasks[0]


def test_a_task_that_never_finishes_gets_three_tries():
    job, task_id, task = first_task(videos=2)
    assert [state_machine.begin(job.state, task_id, task, now()) for _ in range(4)] == [True, True, True, False]
    assert (job.state.status, job.state.error.code, job.state.error.video) == ("failed", "crashed", 0)
    assert not state_machine.finish(job.state, task_id, Outcome(failure=Failure(code="late", detail="")), now())


def test_a_model_folder_has_one_id_wherever_and_whenever_it_is_copied(tmp_path):
    (first := tmp_path / "first").mkdir()
    (first / "model.safetensors").write_bytes(b"weights")
    copy = shutil.copytree(first, tmp_path / "elsewhere")
    os.utime(copy / "model.safetensors", (0, 0))
    assert model_id(str(first), Settings()) == model_id(str(copy), Settings())
    (copy / "model.safetensors").write_bytes(b"WEIGHTS")
    assert model_id(str(first), Settings()) != model_id(str(copy), Settings())


@pytest.mark.parametrize(
    ("wasted_s", "expected_s"), [(1, [0, 2, 4, 8, 16, 32, 64, 124, 184]), (50, [0, 2, 4, 8, 16, 32, 64, 128, 256, 406])]
)
def test_a_postponed_task_says_why_and_is_tried_ever_less_often(wasted_s, expected_s):
    (job, task_id, task), start, tried_s = first_task(), now(), []
    for second in range(0, expected_s[-1] + 1, 2):
        if not state_machine.is_paused(job.state, at := start + timedelta(seconds=second)):
            assert state_machine.begin(job.state, task_id, task, at)
            state_machine.postpone(job.state, task_id, "The disk is full.", at, wasted_s)
            tried_s.append(second)
    assert (tried_s, view(job).progress.waiting) == (expected_s, "The disk is full.")

    canceled = deepcopy(job)
    state_machine.cancel(canceled.state, at)
    state_machine.finish(job.state, task_id, Outcome(), at)
    assert (view(job).progress.waiting, view(canceled).progress.waiting) == (None, None)


def test_a_model_that_waits_for_its_first_use_goes_by_its_folder_as_it_is_then(tmp_path):
    (weights := tmp_path / "model.safetensors").write_bytes(b"first")
    (tmp_path / "unreadable").symlink_to("/proc/self/mem")  # A file that cannot be read stops no worker.
    world = World()
    runner = StepRunner("speech", replace(world.storage, settings=Settings(transcriber=str(tmp_path))))
    task = first_task()[2].model_copy(update={"recipe": dict(runner.recipe)})
    weights.write_bytes(b"second")
    assert runner.run(task).other_recipe["transcriber"] != task.recipe["transcriber"]
