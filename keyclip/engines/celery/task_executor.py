"""What one process of a worker does with a queued task. Leases, not Celery's acknowledgements, say who runs it."""

import logging
import signal
import threading
import time
import uuid
from contextlib import ExitStack, suppress

from redis import RedisError

from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.engines.celery.recovery import Recovery
from keyclip.engines.celery.redis_connection import connect
from keyclip.engines.celery.repeating_thread import repeat
from keyclip.engines.celery.search_calls import PreviewCall, answer
from keyclip.engines.celery.task_lease import TaskLease
from keyclip.engines.celery.worker_presence import Presence
from keyclip.errors import CANCELED, KeyclipError, given
from keyclip.monitoring.logs import current_job
from keyclip.monitoring.worker_metrics import PLANNING, TaskEnding, WorkerMetrics
from keyclip.pipeline import state_machine
from keyclip.pipeline.recipe import PIPELINE, PIPELINE_ID
from keyclip.pipeline.shared_batches import joined
from keyclip.pipeline.step_runner import StepRunner
from keyclip.pipeline.task import Outcome, Task, TaskId
from keyclip.schemas.job import SERVICES, JobState, Service, now
from keyclip.schemas.picture import Caption
from keyclip.settings import Settings
from keyclip.storage.fenced_store import FencedStore
from keyclip.storage.job_storage import JobStorage

log = logging.getLogger(__name__)

_STAND_ASIDE_S = 5
# These say nothing of the video, so the task waits for them to pass.
_PASSING_FAULTS = {
    "disk_full": "The server's disk is full. The job goes on once there is space.",
    "unavailable": "The blob store is not answering. The job goes on once it is back.",
}
_MIXED_VERSIONS = "The workers run different versions of Keyclip. The job goes on once they all run the same."


class TaskExecutor:
    def __init__(self, service: Service, settings: Settings) -> None:
        self._service, self._dispatcher = service, Dispatcher(settings, patient=True)
        self._redis, self._jobs = self._dispatcher.redis, self._dispatcher.jobs
        self._metrics = WorkerMetrics(service)
        self._lease: TaskLease | None = None
        blobs = FencedStore(self._dispatcher.storage.blobs, lambda: given(self._lease).confirm())
        self._runner = StepRunner(service, JobStorage(settings, blobs, cache=blobs))
        if error := self._runner.load_error:
            log.error("The models cannot be loaded", exc_info=error)
        self._id = uuid.uuid4().hex
        self._working_on: TaskId | None = None
        self._stopping: TaskId | None = None
        signal.signal(signal.SIGUSR2, self._on_stop_signal)
        self._stop_announcing = repeat(self._announce)
        repeat(Recovery(self._dispatcher, self._id).requeue_lost_tasks)

    def execute(self, task_id: TaskId, sent_at_s: float | None, *, may_share: bool = True) -> None:
        current_job.set(task_id.job_id)
        task = self._jobs.task(task_id)
        if task and self._has_better_worker(task):
            self._hand_back(task_id)
            return
        self._lease = lease = self._lease_of(task_id)
        with lease.held() as leased:
            if not leased or not (job := self._begin(task_id, task)):
                return
            is_retry = job.tries[task_id.number] > 1
            self._metrics.task_begun(sent_at_s, is_retry=is_retry)
            # After a crash a task runs alone, as the cause may have been another job's picture.
            companions = self._run_in_shared_batch(task_id, task) if task and may_share and not is_retry else []
            outcome, took_s = self._work(job, task_id, task)
            if lease.is_held():
                job = self._conclude(task_id, outcome, took_s)
            else:
                job = None
                log.info("Task given up", extra={"task": task_id.number})
            # Whoever ends a step plans the next, which spares the job a wait in a queue.
            while job and state_machine.needs_plan(job):
                job = self._conclude(state_machine.planning_task(job), self._dispatcher.plan(job), took_s=0)
        for companion in companions:
            self.execute(companion, sent_at_s=None, may_share=False)

    def send_preview(self, call: PreviewCall) -> None:
        from keyclip.engines.celery.preview_answers import make_preview  # Not every service has a decoder.

        answer(self._redis, call, lambda: make_preview(self._dispatcher, call))

    def retire(self) -> None:
        """So that no new job is planned for this process's models."""
        self._stop_announcing.set()
        with suppress(RedisError):
            presence = Presence(connect(self._dispatcher.settings, patient=False))
            presence.withdraw(self._service, self._id, self._runner.recipe)

    def _has_better_worker(self, task: Task) -> bool:
        """A process without the job's models fails it, or changes its models, only if there is none to leave it to."""
        if self._runner.load_error:
            return bool(self._dispatcher.presence.ready_processes(self._service))
        return not task.fits(self._runner.recipe) and any(
            map(task.fits, self._dispatcher.presence.recipes(self._service))
        )

    def _hand_back(self, task_id: TaskId) -> None:
        if job := self._jobs.state(task_id.job_id):
            self._dispatcher.send(job, [task_id])
        log.warning("Task left to another worker, as this one lacks its models")
        time.sleep(_STAND_ASIDE_S)  # Or it would take the same task again.
        self._runner.load()

    def _begin(self, task_id: TaskId, task: Task | None) -> JobState | None:
        """None if the task should not run."""
        begun = self._jobs.update(task_id.job_id, lambda job: state_machine.begin(job, task_id, task, now()))
        job, should_run = begun or (None, False)
        return job if should_run else None

    def _run_in_shared_batch(self, own_id: TaskId, task: Task) -> list[TaskId]:
        """Each task still runs by itself afterwards. It then finds its artifacts, or meets its own failure."""
        if companions := self._dispatcher.take_companions(self._service, own_id, task):
            with ExitStack() as leases:
                for task_id in companions:
                    leases.enter_context(self._lease_of(task_id).held())
                self._run_counting_captions(joined([task, *companions.values()]))
            log.info("Batch shared", extra={"step": task.step, "tasks": 1 + len(companions)})
        return list(companions)

    def _run_counting_captions(self, task: Task) -> Outcome:
        started_s, captions = time.monotonic(), list[Caption]()

        def note_caption(artifact: object) -> None:
            if isinstance(artifact, Caption):
                captions.append(artifact)

        outcome = self._runner.run(task, note_caption)
        self._metrics.captions_written(captions, time.monotonic() - started_s)
        return outcome

    def _work(self, job: JobState, task_id: TaskId, task: Task | None) -> tuple[Outcome, float]:
        started_s = time.monotonic()
        try:
            self._working_on = task_id
            outcome = self._run_counting_captions(task) if task else self._dispatcher.plan(job)
            self._working_on = None
        except KeyclipError as error:  # The stop signal, just outside the step.
            outcome = Outcome(failure=error.failure)
        took_s = time.monotonic() - started_s
        step = task.step if task else PLANNING
        facts = {"step": step, "task": task_id.number, "seconds": round(took_s, 3)}
        log.info("Task ended", extra=facts | {"error": outcome.failure and outcome.failure.code})
        self._metrics.task_ended(step, _how_it_ended(outcome), took_s)
        return outcome, took_s

    def _conclude(self, task_id: TaskId, outcome: Outcome, took_s: float) -> JobState | None:
        """The job, if this outcome moved it on."""
        if reason := self._reason_to_wait(outcome):
            self._jobs.update(task_id.job_id, lambda job: state_machine.postpone(job, task_id, reason, now(), took_s))
            return None
        return self._dispatcher.finish(task_id, outcome)

    def _reason_to_wait(self, outcome: Outcome) -> str | None:
        if outcome.other_recipe:  # Workers of two versions would plan the job back and forth for ever.
            versions = {recipe[PIPELINE] for recipe in self._dispatcher.presence.recipes(*SERVICES)}
            return _MIXED_VERSIONS if versions - {PIPELINE_ID} else None
        return _PASSING_FAULTS.get(outcome.failure.code) if outcome.failure else None

    def _lease_of(self, task_id: TaskId) -> TaskLease:
        return TaskLease(self._dispatcher, task_id, on_loss=self._stop_work_on)

    def _stop_work_on(self, task_id: TaskId) -> None:
        if self._working_on is task_id:
            self._stopping = task_id
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR2)

    def _on_stop_signal(self, *_: object) -> None:
        """Celery's revoke stops no running task. This does, and keeps the process and its models."""
        if self._working_on is not None and self._working_on is self._stopping:
            self._working_on = None
            raise CANCELED.error()

    def _announce(self) -> None:
        if not self._runner.load_error:
            self._dispatcher.presence.announce(self._service, self._id, self._runner.recipe)


def _how_it_ended(outcome: Outcome) -> TaskEnding:
    if outcome.failure is None:
        return "done"
    if outcome.failure.code in _PASSING_FAULTS:
        return "postponed"
    return "canceled" if outcome.failure.code == CANCELED.code else "failed"
