"""Finds a job's next step that has work to do, by one question: does this artifact exist?"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from keyclip.errors import KeyclipError
from keyclip.media.limits import check_video
from keyclip.media.video_info import VideoInfo
from keyclip.options import only_declared
from keyclip.pipeline.artifact_keys import ArtifactKeys
from keyclip.pipeline.artifact_serialization import load_argument
from keyclip.pipeline.failure_messages import as_failure
from keyclip.pipeline.recipe import PIPELINE, PIPELINE_ID, Recipe
from keyclip.pipeline.step import JOB_VALUES, FanOut, Part, Step
from keyclip.pipeline.table import TIMED_STAGES, position
from keyclip.pipeline.task import Outcome, Plan, Task
from keyclip.schemas.job import CurrentStep, JobInputs, JobState
from keyclip.storage.job_storage import JobStorage

_SHORT_VIDEO_S = 120
# A result has these in its timings even if there was nothing to do.
_PAPER_STAGES = ("extract_features", "drop", "caption")


def plan_next_step(job: JobState, inputs: JobInputs, storage: JobStorage, offered: Recipe) -> Outcome:
    """`offered` has the ids of the workers' models, of which the job takes those that it has none for yet."""
    try:
        return Outcome(plan=_Planner(job, inputs, storage, offered).plan())
    except Exception as error:
        return Outcome(failure=as_failure(error, job.id, "planning"))


class _Planner:
    def __init__(self, job: JobState, inputs: JobInputs, storage: JobStorage, offered: Recipe) -> None:
        self._job, self._inputs, self._storage = job, inputs, storage
        # Another version of the pipeline has other keys, so the job is planned from its start.
        self._last_done = position(job.step.name) if job.recipe.get(PIPELINE) == PIPELINE_ID else -1
        self._recipe = offered | job.recipe | {PIPELINE: PIPELINE_ID}
        self._keys = ArtifactKeys(job.id, inputs, job.last_step, self._recipe)
        self._duration_s = job.duration_s
        self._exists = cache(storage.has_artifact)
        self._parts_by_video = cache(self._find_parts)

    def plan(self) -> Plan:
        steps = [step for step in self._keys.steps if position(step.name) > self._last_done]
        for index, step in enumerate(steps):
            if self._duration_s is None and self._keys.writer("video", step):
                self._duration_s = self._admit_videos(step)
            if parts := self._parts_to_do(step):
                size = step.batch_size or 1
                tasks = [self._task(step, parts[start : start + size]) for start in range(0, len(parts), size)]
                return self._plan(self._current(steps[index:]), tasks, list(self._spent_before(step)))
        return self._plan(self._job.step, [], [])

    def _plan(self, step: CurrentStep, tasks: list[Task], spent: list[str]) -> Plan:
        return Plan(step=step, tasks=tasks, recipe=self._recipe, duration_s=self._duration_s, spent_prefixes=spent)

    def _current(self, remaining: Sequence[Step]) -> CurrentStep:
        step, progress = remaining[0], self._job.step.progress_range[1]
        share = step.progress_share / sum(later.progress_share for later in remaining)
        is_long = step.is_slow and (self._duration_s or 0) > _SHORT_VIDEO_S
        writers = (self._keys.writer(artifact, step) for artifact in step.reads)
        return CurrentStep(
            name=step.name,
            service=step.service,
            priority="long" if is_long else step.priority,
            stage=step.stage,
            is_timed=step.is_timed,
            is_last=len(remaining) == 1,
            in_background=step.in_background,
            waits_for_background=any(writer and writer.in_background for writer in writers),
            progress_range=(progress, progress + (1 - progress) * share),
        )

    def _admit_videos(self, reader: Step) -> float:
        """Their total length. Limits are in no key, and a video may have been probed under other ones."""
        duration_s = 0.0
        self._check_sentence_edits()
        follows_speech = any("speech" in step.writes for step in self._keys.steps)
        for index, video in self._load("video", reader, Mapping[int, VideoInfo]).items():
            try:
                allowed = follows_speech or (bool(self._inputs.options.transcribe) and not video.is_transcript)
                check_video(video, self._storage.settings, allow_audio_only=allowed)
            except KeyclipError as error:
                prober = self._keys.writer("video", reader) or reader
                raise self._task(prober, [Part(index)]).blame(error.failure).error() from None
            duration_s += video.duration_s
        return duration_s

    def _check_sentence_edits(self) -> None:
        last = len(self._inputs.sources) - 1
        if any(edit.video > last for edit in self._inputs.options.sentences):
            raise KeyclipError("invalid_option", f"sentences: the job's videos count from 0 to {last}.")

    def _parts_to_do(self, step: Step) -> list[Part]:
        """A part that two videos or clips share is done once."""
        missing = (part for part in self._parts(step) if self._is_missing(step, part))
        return list({self._keys.key(step, "", part): part for part in missing}.values())

    def _is_missing(self, step: Step, part: Part) -> bool:
        """Scratch artifacts are made only on the way to another that is missing."""
        if step.scope == "job" or step.writes_results:
            return True
        kept = [self._keys.key(step, artifact, part) for artifact in step.outputs if step.keeps(artifact)]
        return not all(map(self._exists, kept)) or any(
            self._is_missing(reader, Part(part.video))
            for artifact in step.scratch
            for reader in self._readers(artifact, step)
        )

    def _readers(self, artifact: str, writer: Step) -> list[Step]:
        readers = (step for step in self._keys.steps if artifact in step.reads)
        return [step for step in readers if self._keys.writer(artifact, step) is writer]

    def _spent_before(self, next_step: Step) -> Iterator[str]:
        if self._last_done < 0:
            return
        for step in self._keys.steps:
            for artifact in step.scratch:
                last_read = max((position(reader.name) for reader in self._readers(artifact, step)), default=-1)
                if self._last_done <= last_read < position(next_step.name):
                    yield self._keys.scratch_of(artifact)

    def _parts(self, step: Step, video: int | None = None) -> list[Part]:
        by_video = self._parts_by_video(step)
        if video is None or step.scope == "job":
            return [part for parts in by_video.values() for part in parts]
        return by_video.get(video, [])

    def _find_parts(self, step: Step) -> dict[int | None, list[Part]]:
        if step.fan_out:
            parts = self._fanned_out(step, step.fan_out)
        else:
            parts = [Part()] if step.scope == "job" else [Part(video) for video in range(len(self._inputs.sources))]
        by_video = defaultdict(list)
        for part in dict.fromkeys(parts):
            by_video[part.video].append(part)
        return by_video

    def _fanned_out(self, step: Step, fan_out: FanOut) -> list[Part]:
        listing = self._load(fan_out.artifact, step, fan_out.schema)
        parts = list(fan_out.parts(listing, only_declared(self._keys.declared_options(step), step.options)))
        parts += [Part(video) for video, source in enumerate(self._inputs.sources) if fan_out.also(source)]
        if not fan_out.within:
            return parts
        videos = {part.video for part in self._fanned_out(step, fan_out.within)}
        return [part for part in parts if part.video in videos]

    def _load(self, artifact: str, reader: Step, schema: Any) -> Any:
        return load_argument(schema, self._input_keys(artifact, reader, [Part()]), self._storage)

    def _input_keys(self, artifact: str, reader: Step, parts: Sequence[Part]) -> list[tuple[Part, str]]:
        if (writer := self._keys.writer(artifact, reader)) is None:
            return []
        read: dict[Part, None] = {}
        for part in parts:
            is_same_item = part.item is not None and writer.scope == "item"
            read |= dict.fromkeys([part] if is_same_item else self._parts(writer, part.video))
        return [(part, self._keys.key(writer, artifact, part)) for part in read]

    def _task(self, step: Step, parts: list[Part]) -> Task:
        sources = self._inputs.sources
        videos = [part.video for part in parts if part.video is not None] or range(len(sources))
        return Task(
            job_id=self._job.id,
            step=step.name,
            parts=parts,
            sources={video: sources[video] for video in videos},
            is_combined=len(sources) > 1,
            recipe={name: self._recipe.get(name, "") for name in (PIPELINE, *step.models)},
            options=self._keys.declared_options(step),
            values={name: value for name, value in self._job_values(videos).items() if name in step.reads},
            input_keys={name: self._input_keys(name, step, parts) for name in step.reads if name not in JOB_VALUES},
            output_keys=[{name: self._keys.key(step, name, part) for name in step.outputs} for part in parts],
        )

    def _job_values(self, videos: Sequence[int]) -> dict[str, object]:
        timings_s = dict.fromkeys(_PAPER_STAGES, 0.0) | self._job.timings_s
        in_order_s = {stage: timings_s[stage] for stage in TIMED_STAGES if stage in timings_s} | timings_s
        return {
            "job_name": self._job.name,
            "left_out": self._inputs.left_out,
            "music_file": self._inputs.music,
            "corrections": self._inputs.corrections,
            "sentence_edits": self._keys.sentence_edits(videos),
            "timings": in_order_s,
        }
