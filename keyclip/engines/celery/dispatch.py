"""Plans jobs, sends their tasks to workers, and knows where those are."""

import json
import logging
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from kombu.exceptions import OperationalError
from redis import RedisError

from keyclip.engines.celery.celery_app import (
    CELERY_PRIORITIES,
    INDEXING_PRIORITY,
    TASK_NAME,
    celery_app,
    queue_lists,
    queue_name,
)
from keyclip.engines.celery.job_store import JobStore, is_indexing_job
from keyclip.engines.celery.redis_connection import connect
from keyclip.engines.celery.worker_presence import Presence
from keyclip.errors import CANCELED, Failure, KeyclipError
from keyclip.monitoring.job_metrics import JobMetrics
from keyclip.pipeline import state_machine
from keyclip.pipeline.bad_videos import without_bad_video
from keyclip.pipeline.planner import plan_next_step
from keyclip.pipeline.shared_batches import can_join, room_in_batch
from keyclip.pipeline.task import Outcome, Task, TaskId
from keyclip.schemas.job import SERVICES, JobInputs, JobState, Service, now
from keyclip.settings import Settings
from keyclip.storage.blobs import FolderStore
from keyclip.storage.job_storage import JobStorage
from keyclip.storage.s3 import S3Store

log = logging.getLogger(__name__)

# Planning asks the store a few questions for each video, for which a request should not wait long.
_MOST_VIDEOS_PLANNED_HERE = 10


def lease_key(task_id: TaskId) -> str:
    """Exists while a live worker runs this task."""
    return f"keyclip:lease:{_message_id(task_id)}"


def _message_id(task_id: TaskId) -> str:
    return f"{task_id.job_id}-{task_id.number}"


class Dispatcher:
    def __init__(self, settings: Settings, *, patient: bool) -> None:
        self.settings = settings
        self.redis: Any = connect(settings, patient=patient)
        self._metrics = JobMetrics()
        self.jobs, self.presence = JobStore(self.redis, self._report_end), Presence(self.redis)
        self.celery = celery_app(settings)
        blobs = S3Store(settings.blob_url) if settings.blob_url else FolderStore(settings.data_dir / "blobs")
        self.storage = JobStorage(settings, blobs, cache=blobs)

    def start(self, job: JobState) -> None:
        """Plan a small job here, which spares it a wait in a queue. If that fails, a worker does it and says why."""
        task_id = state_machine.planning_task(job)
        with suppress(RedisError):  # The job is stored, so a worker will find it.
            inputs = self.jobs.inputs(job.id)
            if inputs and len(inputs.sources) <= _MOST_VIDEOS_PLANNED_HERE and (outcome := self.plan(job)).plan:
                self.finish(task_id, outcome)
            else:
                self.send(job, [task_id])

    def plan(self, job: JobState) -> Outcome:
        if (inputs := self.jobs.inputs(job.id)) is None:
            return Outcome(failure=CANCELED)
        return plan_next_step(job, inputs, self.storage, self.presence.offered_recipe())

    def finish(self, task_id: TaskId, outcome: Outcome) -> JobState | None:
        """Take in an outcome, and send the tasks that can follow it. None if it came too late to count."""
        if outcome.failure and (inputs := self._inputs_to_go_on_with(task_id.job_id, outcome.failure)):
            outcome = Outcome(other_inputs=inputs)
        if not (advanced := self.jobs.finish(task_id, outcome, self._issue)):
            return None
        job, following = advanced
        self.send(job, following)
        for prefix in outcome.plan.spent_prefixes if outcome.plan else []:
            with suppress(KeyclipError, OSError):  # It goes into the trash when the job ends, too.
                self.storage.blobs.delete_under(prefix)
        return job

    def send(self, job: JobState, task_ids: Iterable[TaskId]) -> None:
        try:
            for task_id in task_ids:
                step = state_machine.step_of(job, task_id)
                self.celery.send_task(
                    TASK_NAME,
                    kwargs=task_id.model_dump(),
                    task_id=_message_id(task_id),
                    queue=queue_name(step.service),
                    priority=INDEXING_PRIORITY if is_indexing_job(job.id) else CELERY_PRIORITIES[step.priority],
                )
        except OperationalError, RedisError:
            log.warning("A task could not be queued. Its job is stored, so a worker will queue it again.")

    def unattended_tasks(self) -> dict[TaskId, JobState]:
        """Tasks that are due, and neither in a queue nor with a live worker. One in transit shows here for a moment."""
        due = (job for job in self.jobs.unfinished() if not state_machine.is_paused(job, now()))
        jobs = {task_id: job for job in due for task_id in state_machine.open_tasks(job)}
        if not jobs:
            return {}
        messages = (self.redis.lrange(name, 0, -1) for service in SERVICES for name in queue_lists(service))
        queued = {json.loads(message)["headers"]["id"] for listed in messages for message in listed}
        leases = zip(jobs, self.redis.mget(map(lease_key, jobs)), strict=True)
        return {task_id: jobs[task_id] for task_id, lease in leases if not lease and _message_id(task_id) not in queued}

    def take_companions(self, service: Service, own_id: TaskId, task: Task) -> dict[TaskId, Task]:
        """Takes from the front of the queue the tasks that can share this one's batch."""
        taken: dict[TaskId, Task] = {}
        for name in queue_lists(service):
            if not (room := room_in_batch([task, *taken.values()])):
                break
            for message in reversed(self.redis.lrange(name, -room, -1)):
                job_id, _, number = json.loads(message)["headers"]["id"].rpartition("-")
                other = self.jobs.task(task_id := TaskId(job_id=job_id, number=number)) if number.isdecimal() else None
                if other is None or task_id == own_id:  # A task that was thought lost is queued twice.
                    continue
                if can_join([task, *taken.values()], other) and self.redis.lrem(name, -1, message):
                    taken[task_id] = other
        return taken

    def queue_depth(self, service: Service) -> int:
        return sum(self.redis.llen(name) for name in queue_lists(service))

    def _inputs_to_go_on_with(self, job_id: str, failure: Failure) -> JobInputs | None:
        """Once a job shows clips, its videos keep their numbers."""
        job = self.jobs.get(job_id)
        return without_bad_video(job.inputs, failure) if job and not job.summary else None

    def _report_end(self, job: JobState) -> None:
        log.info("Job %s", job.status, extra={"job_id": job.id, "error": job.error and job.error.code})
        if not is_indexing_job(job.id):
            self._metrics.job_ended(job)

    def _issue(self, job: JobState) -> list[TaskId]:
        """One more than there are processes keeps them all busy, and never fills a queue with one job."""
        if is_indexing_job(job.id):
            return state_machine.issue(job, lambda _service: 1)
        return state_machine.issue(job, lambda service: self.presence.ready_processes(service) + 1)
