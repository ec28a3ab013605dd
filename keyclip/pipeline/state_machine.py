"""How a job's state changes as its tasks are handed out, begun and finished.

These functions change the state that they are given, and touch nothing else: no store, no queue, no clock.
"""

from collections.abc import Callable
from datetime import datetime, timedelta

from keyclip.errors import Failure
from keyclip.pipeline.task import Outcome, Plan, Task, TaskId
from keyclip.schemas.job import CurrentStep, JobState, Service, StepTasks, Wait

MAX_TRIES = 3
# A waiting job's pauses double up to this, or for a long task, up to this many times what a try wastes.
_LONGEST_PAUSE_S = 60
_LONGEST_PAUSE_IN_TRIES = 3


def issue(job: JobState, in_flight: Callable[[Service], int]) -> list[TaskId]:
    """Hand out the tasks that can start now. `in_flight` bounds those out at once, so other jobs get a turn."""
    if job.finished:
        return []
    numbers = _issue_of(job.background, job, in_flight) if job.background else []
    if not (job.step.waits_for_background and has_background_work(job)):
        numbers += _issue_of(job, job, in_flight)
    return [TaskId(job_id=job.id, number=number) for number in numbers]


def step_of(job: JobState, task_id: TaskId) -> CurrentStep:
    return job.background.step if job.background and job.background.has(task_id.number) else job.step


def has_background_work(job: JobState) -> bool:
    return job.background is not None and _left(job.background, job) > 0


def planning_task(job: JobState) -> TaskId:
    """Of a job that `needs_plan`."""
    return TaskId(job_id=job.id, number=job.first_task)


def open_tasks(job: JobState) -> list[TaskId]:
    """Those that are handed out and not yet done."""
    return [TaskId(job_id=job.id, number=number) for number in job.tries]


def begin(job: JobState, task_id: TaskId, task: Task | None, at: datetime) -> bool:
    """Count a try. False if the task should not run: it is done already, or has killed too many workers.

    Planning has no `task`.
    """
    if task_id.number not in job.tries:
        return False
    if job.tries[task_id.number] >= MAX_TRIES:
        detail = (
            f"The {task.step if task else 'planning'} step crashed or hung {MAX_TRIES} times. "
            "If the video plays elsewhere, save it again from another program, and check that memory is not short."
        )
        failure = Failure(code="crashed", detail=detail)
        _end(job, at, task.blame(failure) if task else failure)
        return False
    job.tries[task_id.number] += 1
    job.status = "running"
    job.started_at = job.started_at or at
    if job.has(task_id.number):
        job.step_started_at = job.step_started_at or at
    return True


def finish(job: JobState, task_id: TaskId, outcome: Outcome, at: datetime) -> bool:
    """Take in a task's outcome. False for a second outcome of the same task, which changes nothing."""
    if task_id.number not in job.tries:
        return False
    del job.tries[task_id.number]
    job.wait = None
    if outcome.summary:
        job.timings_s |= outcome.summary.timings_s
    if outcome.failure:
        _end(job, at, outcome.failure)
    elif outcome.plan:
        _enter_step(job, outcome.plan, at)
    elif outcome.other_recipe:
        job.recipe |= outcome.other_recipe
        _plan_from_start(job)
    elif outcome.other_inputs:
        job.name, job.duration_s = outcome.other_inputs.name, None
        _plan_from_start(job)
    elif job.has(task_id.number) and not _left(job, job):
        _leave_step(job, at)
    return True


def needs_plan(job: JobState) -> bool:
    return job.is_planning and not job.finished


def postpone(job: JobState, task_id: TaskId, reason: str, at: datetime, wasted_s: float) -> None:
    """Take back a try that a fault outside the job spoilt. The task stays open."""
    if task_id.number in job.tries:
        job.tries[task_id.number] = max(job.tries[task_id.number] - 1, 0)
        since = job.wait.since if job.wait else at
        longest_pause = timedelta(seconds=max(_LONGEST_PAUSE_S, _LONGEST_PAUSE_IN_TRIES * wasted_s))
        job.wait = Wait(reason=reason, since=since, retry_at=at + min(at - since, longest_pause))


def is_paused(job: JobState, at: datetime) -> bool:
    """True while it is too early to try a postponed task again."""
    return job.wait is not None and at < job.wait.retry_at


def cancel(job: JobState, at: datetime) -> None:
    if not job.finished:
        _end(job, at, None)
        job.status = "canceled"


def progress(job: JobState) -> float:
    before, after = job.step.progress_range
    if job.is_planning:
        return after
    counted = [job, job.background] if job.background and job.step.waits_for_background else [job]
    total = sum(tasks.end_task - tasks.first_task for tasks in counted)
    done = 0 if job.finished else total - sum(_left(tasks, job) for tasks in counted)
    return before + (after - before) * done / total


def _issue_of(tasks: StepTasks, job: JobState, in_flight: Callable[[Service], int]) -> list[int]:
    if tasks.next_task == tasks.end_task:
        return []
    room = in_flight(tasks.step.service) - sum(map(tasks.has, job.tries))
    numbers = range(tasks.next_task, min(tasks.next_task + room, tasks.end_task))
    job.tries |= dict.fromkeys(numbers, 0)
    tasks.next_task += len(numbers)
    return list(numbers)


def _left(tasks: StepTasks, job: JobState) -> int:
    return tasks.end_task - tasks.next_task + sum(map(tasks.has, job.tries))


def _enter_step(job: JobState, plan: Plan, at: datetime) -> None:
    job.recipe, job.duration_s = plan.recipe, plan.duration_s
    if not plan.tasks:
        _end(job, at, None)
        return
    job.step, job.is_planning = plan.step, False
    job.step_started_at = at if plan.step.waits_for_background and has_background_work(job) else None
    job.first_task = job.next_task = job.end_task
    job.end_task += len(plan.tasks)
    if plan.step.in_background:
        job.background = StepTasks(**job.model_dump(include=set(StepTasks.model_fields)))
        _start_planning(job)


def _leave_step(job: JobState, at: datetime) -> None:
    # Tasks overlap, so only the job knows a stage's wall time.
    if job.step.is_timed:
        elapsed_s = (at - (job.step_started_at or at)).total_seconds()
        job.timings_s[job.step.stage] = job.timings_s.get(job.step.stage, 0) + elapsed_s
    if job.step.is_last:
        _end(job, at, None)
    else:
        _start_planning(job)


def _plan_from_start(job: JobState) -> None:
    """Keys have changed, so every step is looked at again. What is done already is found by its key."""
    job.step.name = None
    job.step.progress_range = (progress(job),) * 2
    job.background = None
    _start_planning(job)


def _start_planning(job: JobState) -> None:
    """Planning is a task too, so that it is done again if its process dies. Only the background's go on."""
    kept = {number: tries for number, tries in job.tries.items() if job.background and job.background.has(number)}
    job.is_planning, job.tries = True, {job.end_task: 0} | kept
    job.first_task = job.end_task
    job.next_task = job.end_task = job.end_task + 1


def _end(job: JobState, at: datetime, failure: Failure | None) -> None:
    job.status = "failed" if failure else "succeeded"
    job.error, job.finished_at, job.tries, job.wait = failure, at, {}, None
