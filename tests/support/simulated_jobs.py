"""Runs jobs through the real planner and state machine. Small stand-ins take the place of what steps compute."""

from random import Random

from keyclip.media.video_info import AudioStats, VideoInfo
from keyclip.options import Options
from keyclip.pipeline import state_machine
from keyclip.pipeline.artifact_serialization import to_bytes
from keyclip.pipeline.job_view import view
from keyclip.pipeline.planner import plan_next_step
from keyclip.pipeline.recipe import recipe_of
from keyclip.pipeline.task import Outcome
from keyclip.schemas.cuts import CutSearch
from keyclip.schemas.job import JobInputs, JobRecord, JobState, now
from keyclip.schemas.segment import ReelSegments, Segment
from keyclip.schemas.source import Source
from keyclip.schemas.speech_source import SpeechSource
from keyclip.schemas.summary import Clip, Keyframe, Summary
from keyclip.settings import Settings
from keyclip.storage.job_storage import JobStorage
from tests.support.in_memory_blob_store import MemoryStore

RECIPE = recipe_of(Settings())


class World:
    """Videos of some chunks and speech segments, of which some frames become keyframes."""

    def __init__(self, videos=1, chunks=2, segments=2, clips=2):
        self.sources = [Source(name=f"{index}.mp4", fingerprint="", content=str(index)) for index in range(videos)]
        self.storage = JobStorage(Settings(), MemoryStore(), MemoryStore())
        self.written_keys = set()
        keyframes = [Keyframe(time_s=at_s, path="") for at_s in range(clips)]
        chosen = [Clip(start_s=0, end_s=99, score=1, reason="", keyframe=keyframe) for keyframe in keyframes]
        self.artifacts = {
            "video": VideoInfo(
                duration_s=99,
                width=1,
                height=1,
                stream_index=0,
                origin_s=0,
                chunk_starts_s=range(chunks),
                audio=AudioStats(stream_index=1, samples=1, mean=0, peak=1) if segments else None,
            ),
            "still_times": [],
            "speech_source": SpeechSource(kind="whisper"),
            "speech_starts": list(range(segments)),
            "cut_searches": [CutSearch(0, (at_s, at_s + 1)) for at_s in range(clips)],
            "summary": Summary(videos=[], clips=chosen),
            "reel_segments": ReelSegments(
                of_clips=[
                    [(0, Segment(clip_s=(at_s, 99), first_frame_s=at_s, frames=(0, 9), rate=30, canvas=(2, 2)))]
                    for at_s in range(clips)
                ]
            ),
        }

    def job(self, **options):
        inputs = JobInputs(sources=self.sources, options=Options(**options))
        return JobRecord(JobState(name=inputs.name), inputs)

    def work(self, task, recipe):
        if not task.fits(recipe):
            return Outcome(other_recipe=recipe)
        assert all(self.storage.has_artifact(key) for keys in task.input_keys.values() for _, key in keys)
        for keys in task.output_keys:
            for name, key in keys.items():
                self.storage.store_of(key).write(key, to_bytes(self.artifacts.get(name, b"")))
                self.written_keys.add(key)
        return Outcome()

    def run(self, job, recipe=RECIPE, offered=None, in_flight=2, random=None):
        """The step of each task that was run."""
        random, ran, fractions, tasks = random or Random(0), [], [], {}
        while not job.state.finished:
            state_machine.issue(job.state, lambda _service: in_flight)
            assert len(job.state.tries) <= in_flight * (1 + bool(job.state.background))
            task_id = random.choice(state_machine.open_tasks(job.state))
            task = tasks.get(task_id.number)
            assert state_machine.begin(job.state, task_id, task, now())
            if task:
                outcome = self.work(task, recipe)
                ran += [] if outcome.other_recipe else [task.step]
            else:
                outcome = plan_next_step(job.state, job.inputs, self.storage, recipe if offered is None else offered)
            assert [state_machine.finish(job.state, task_id, outcome, now()) for _ in range(2)] == [True, False]
            if outcome.plan:
                tasks |= outcome.plan.numbered(task_id)
                for prefix in outcome.plan.spent_prefixes:
                    self.storage.blobs.delete_under(prefix)
            job.state = JobState.model_validate_json(stored := job.state.model_dump_json())
            assert len(stored) < 2000
            fractions.append(view(job).progress.fraction)
        assert fractions == sorted(fractions)
        return ran
