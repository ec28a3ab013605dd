"""The order of a job's steps, written once. Celery drives it in the service, and a process pool in the command.

These functions change the record that they are given, and touch nothing else: no store, no queue, no clock.
"""

from collections.abc import Callable
from datetime import datetime, timedelta

from keyclip.errors import Failure
from keyclip.pipeline.table import PHASES, part, shares
from keyclip.pipeline.task import Outcome, TaskId
from keyclip.schemas.job import Job, JobBase, JobRecord, Progress, Service, Wait
from keyclip.schemas.picture import Picture
from keyclip.schemas.summary import Clip

MAX_TRIES = 3
# A waiting job's pauses double up to this, or for a long step, up to this many times what a try wastes.
_LONGEST_PAUSE_S = 60
_LONGEST_PAUSE_IN_TRIES = 3
_ORDER = list(PHASES)
# A result has these in its timings even if there was nothing to do.
_PAPER_STAGES = ("extract_features", "drop", "caption")


def next_steps(job: JobRecord, in_flight: Callable[[Service], int], at: datetime) -> list[TaskId]:
    """Hand out the steps that can start now. `in_flight` bounds those out at once, so other jobs get a turn."""
    while not job.finished and not job.tries and job.issued >= _step_count(job):
        _leave_phase(job, at)
    steps = []
    most, count = in_flight(PHASES[job.phase].service), _step_count(job)
    while not job.finished and job.issued < count and len(job.tries) < most:
        steps.append(TaskId(job_id=job.id, phase=job.phase, index=job.issued))
        job.tries[job.issued] = 0
        job.issued += 1
    return steps


def open_steps(job: JobRecord) -> list[TaskId]:
    """The steps that are handed out and not yet done."""
    return [TaskId(job_id=job.id, phase=job.phase, index=index) for index in job.tries]


def begin(job: JobRecord, step: TaskId, at: datetime) -> bool:
    """Count a try. False if the step should not run: it is done already, or has killed too many workers."""
    if step not in open_steps(job):
        return False
    if job.tries[step.index] >= MAX_TRIES:
        detail = (
            f"The {step.phase} step crashed or hung {MAX_TRIES} times. "
            "If the video plays elsewhere, save it again from another program, and check that memory is not short."
        )
        _end(job, at, _with_culprit(job, step, Failure(code="crashed", detail=detail)))
        return False
    job.tries[step.index] += 1
    job.status = "running"
    job.started_at = job.started_at or at
    job.phase_started_at = job.phase_started_at or at
    return True


def finish(job: JobRecord, step: TaskId, outcome: Outcome, at: datetime) -> None:
    """Take in a step's outcome. A second outcome of the same step changes nothing."""
    if step not in open_steps(job):
        return
    del job.tries[step.index]
    job.wait = None
    if outcome.failure:
        _end(job, at, _with_culprit(job, step, outcome.failure))
        return
    job.timings_s.update(outcome.timings_s)
    for index, known in outcome.inputs.items():
        job.inputs[index] = known
    for picture, text in outcome.captions:
        job.inputs[picture.video].captions[picture.time_ms] = text
    if outcome.surveyed is not None:
        job.surveyed = outcome.surveyed
        job.uncaptioned = [one for one in job.surveyed if one.time_ms not in job.inputs[one.video].captions]
    job.matches = outcome.matches or job.matches
    job.summary = outcome.summary or job.summary
    if step.phase in ("select", "caption"):
        _caption_clips(job, outcome)


def _caption_clips(job: JobRecord, outcome: Outcome) -> None:
    """Give clips the captions that are known. Once they are selected, list those that are not."""
    greedy, missing = dict(outcome.greedy_captions), {}
    clips: list[Clip] = job.summary.clips if job.summary and job.options.captions else []
    for clip in clips:
        if clip.keyframe:
            picture = Picture(clip.video, clip.keyframe.time_ms)
            clip.caption = clip.caption or job.inputs[clip.video].captions.get(picture.time_ms)
            clip.greedy_caption = greedy.get(picture, clip.greedy_caption)
            if clip.caption is None or job.options.compare_greedy:
                missing[picture] = True
    if job.phase == "select":
        job.uncaptioned = list(missing)


def _with_culprit(job: JobRecord, step: TaskId, failure: Failure) -> Failure:
    video = part(job, step.index).video if failure.video is None else failure.video
    if video is None or len(job.inputs) == 1:
        return Failure(code=failure.code, detail=failure.detail)
    return Failure(code=failure.code, detail=f"{job.inputs[video].source.name}: {failure.detail}", video=video)


def postpone(job: JobRecord, step: TaskId, reason: str, at: datetime, wasted_s: float) -> None:
    """Take back a try that a fault outside the job spoilt. The step stays open."""
    if step in open_steps(job):
        job.tries[step.index] = max(job.tries[step.index] - 1, 0)
        since = job.wait.since if job.wait else at
        longest_pause = timedelta(seconds=max(_LONGEST_PAUSE_S, _LONGEST_PAUSE_IN_TRIES * wasted_s))
        job.wait = Wait(reason=reason, since=since, retry_at=at + min(at - since, longest_pause))


def is_paused(job: JobRecord, at: datetime) -> bool:
    """True while it is too early to try a postponed step again."""
    return job.wait is not None and at < job.wait.retry_at


def cancel(job: JobRecord, at: datetime) -> None:
    if not job.finished:
        _end(job, at, None)
        job.status = "canceled"


def view(job: JobRecord, *, with_result: bool = True) -> Job:
    return Job(
        **{name: getattr(job, name) for name in JobBase.model_fields},
        name=job.name,
        progress=_progress(job),
        result=job.summary if with_result and job.status in ("running", "succeeded") else None,
    )


def readable_files(job: JobRecord) -> list[str]:
    if job.summary and job.status == "running" and _ORDER.index(job.phase) > _ORDER.index("drop"):
        return job.summary.keyframe_paths
    return job.summary.files if job.summary and job.status == "succeeded" else []


def _progress(job: JobRecord) -> Progress:
    if job.status == "succeeded":
        return Progress(stage="done", fraction=1)
    if job.status == "queued":
        return Progress(stage="queued", fraction=0)
    share = shares(job)
    done = 0 if job.finished else (job.issued - len(job.tries)) / max(_step_count(job), job.issued, 1)
    before = sum(share[phase] for phase in _ORDER[: _ORDER.index(job.phase)])
    waiting = job.wait.reason if job.wait else None
    return Progress(stage=PHASES[job.phase].stage, fraction=round(before + share[job.phase] * done, 4), waiting=waiting)


def _step_count(job: JobRecord) -> int:
    return len(PHASES[job.phase].parts(job))


def _leave_phase(job: JobRecord, at: datetime) -> None:
    # Steps overlap, so only the flow knows a stage's wall time. `select` spans two stages, and times them itself.
    stage = PHASES[job.phase].stage
    if job.phase not in ("select", "publish") and (job.issued or stage in _PAPER_STAGES):
        elapsed_s = (at - (job.phase_started_at or at)).total_seconds()
        job.timings_s[stage] = job.timings_s.get(stage, 0) + elapsed_s
    if job.phase == job.last_phase:
        _end(job, at, None)
    else:
        job.phase = _ORDER[_ORDER.index(job.phase) + 1]
        job.issued, job.phase_started_at = 0, None


def _end(job: JobRecord, at: datetime, failure: Failure | None) -> None:
    job.status = "failed" if failure else "succeeded"
    job.error, job.finished_at, job.tries, job.wait = failure, at, {}, None
