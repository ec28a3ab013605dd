"""The order of a job's steps, written once. Celery drives it in the service, and a process pool in the command.

These functions change the record that they are given, and touch nothing else: no store, no queue, no clock.
"""

import math
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from keyclip.errors import Failure
from keyclip.job import Job, JobBase, JobRecord, Outcome, Phase, Progress, Service, Step

MAX_TRIES = 3
CAPTION_BATCH = 8


class PhaseFacts(NamedTuple):
    service: Service
    stage: str
    """The name that users see, from the paper where it has one."""
    share: float
    """Of a typical job's time."""


PHASES: dict[Phase, PhaseFacts] = {
    "probe": PhaseFacts("features", "extract_features", 0.04),
    "chunk": PhaseFacts("features", "extract_features", 0.64),
    "join": PhaseFacts("features", "extract_features", 0.01),
    "select": PhaseFacts("classifier", "classify", 0.05),
    "caption": PhaseFacts("captioner", "caption", 0.25),
    "publish": PhaseFacts("classifier", "publish", 0.01),
}
_ORDER = list(PHASES)


def next_steps(job: JobRecord, in_flight: Callable[[Service], int], at: datetime) -> list[Step]:
    """Hand out the steps that can start now. `in_flight` bounds those out at once, so other jobs get a turn."""
    while not job.finished and not job.tries and job.issued == _step_count(job):
        _leave_phase(job, at)
    steps = []
    most = in_flight(PHASES[job.phase].service)
    while not job.finished and job.issued < _step_count(job) and len(job.tries) < most:
        steps.append(Step(job_id=job.id, phase=job.phase, index=job.issued))
        job.tries[job.issued] = 0
        job.issued += 1
    return steps


def open_steps(job: JobRecord) -> list[Step]:
    """The steps that are handed out and not yet done."""
    return [Step(job_id=job.id, phase=job.phase, index=index) for index in job.tries]


def begin(job: JobRecord, step: Step, at: datetime) -> bool:
    """Count a try. False if the step should not run: it is done already, or has killed too many workers."""
    if step not in open_steps(job):
        return False
    if job.tries[step.index] >= MAX_TRIES:
        detail = (
            f"The {step.phase} step crashed or hung {MAX_TRIES} times. "
            "If the video plays elsewhere, save it again from another program, and check that memory is not short."
        )
        _end(job, at, Failure(code="crashed", detail=detail))
        return False
    job.tries[step.index] += 1
    job.status = "running"
    job.started_at = job.started_at or at
    job.phase_started_at = job.phase_started_at or at
    return True


def finish(job: JobRecord, step: Step, outcome: Outcome, at: datetime) -> None:
    """Take in a step's outcome. A second outcome of the same step changes nothing."""
    if step not in open_steps(job):
        return
    del job.tries[step.index]
    if outcome.failure:
        _end(job, at, outcome.failure)
        return
    job.video = outcome.video or job.video
    job.features_key = outcome.features_key or job.features_key
    job.features_cached |= outcome.features_cached
    job.summary = outcome.summary or job.summary
    job.timings_s.update(outcome.timings_s)
    clips = job.summary.clips if job.summary else []
    for index, caption in outcome.captions.items():
        clips[index].caption = caption
    for index, caption in outcome.greedy_captions.items():
        clips[index].greedy_caption = caption


def postpone(job: JobRecord, step: Step) -> None:
    """Take back a try that a fault outside the job spoilt. The step stays open."""
    if step in open_steps(job):
        job.tries[step.index] = max(job.tries[step.index] - 1, 0)


def cancel(job: JobRecord, at: datetime) -> None:
    if not job.finished:
        _end(job, at, None)
        job.status = "canceled"


def view(job: JobRecord, *, with_result: bool = True) -> Job:
    return Job(
        **{name: getattr(job, name) for name in JobBase.model_fields},
        name=job.source.name,
        progress=_progress(job),
        result=job.summary if with_result and job.status == "succeeded" else None,
    )


def _progress(job: JobRecord) -> Progress:
    if job.status == "succeeded":
        return Progress(stage="done", fraction=1)
    if job.status == "queued":
        return Progress(stage="queued", fraction=0)
    facts = PHASES[job.phase]
    done = 0 if job.finished else job.issued - len(job.tries)
    before = sum(PHASES[phase].share for phase in _ORDER[: _ORDER.index(job.phase)])
    return Progress(stage=facts.stage, fraction=round(before + facts.share * done / max(_step_count(job), 1), 4))


def _step_count(job: JobRecord) -> int:
    if job.phase in ("chunk", "join") and job.features_cached:
        return 0
    if job.phase == "chunk" and job.video:
        return len(job.video.chunk_starts_s)
    if job.phase == "caption" and job.summary:
        return math.ceil(len(job.summary.clips) / CAPTION_BATCH) if job.options.captions else 0
    return 1


def _leave_phase(job: JobRecord, at: datetime) -> None:
    # Steps of these stages overlap, so only the flow knows their wall time. The others time themselves.
    if (stage := PHASES[job.phase].stage) in ("extract_features", "caption"):
        elapsed_s = (at - (job.phase_started_at or at)).total_seconds()
        job.timings_s[stage] = job.timings_s.get(stage, 0) + elapsed_s
    if job.phase == job.last_phase:
        _end(job, at, None)
    else:
        job.phase = _ORDER[_ORDER.index(job.phase) + 1]
        job.issued, job.phase_started_at = 0, None


def _end(job: JobRecord, at: datetime, failure: Failure | None) -> None:
    job.status = "failed" if failure else "succeeded"
    job.error, job.finished_at, job.tries = failure, at, {}
