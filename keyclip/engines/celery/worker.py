"""The Celery worker of any service. Leases, not Celery's acknowledgements, say who runs a step."""

import logging
import os
import signal
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from prometheus_client import start_http_server

from celery import signals
from celery.exceptions import SecurityWarning
from celery.loaders.base import BaseLoader
from celery.utils.log import current_process_index, get_multiprocessing_logger
from keyclip.engines.celery.dispatch import TASK_NAME, Dispatcher, celery_app, lease_key, queue_name
from keyclip.engines.celery.periodic import repeat
from keyclip.engines.celery.recovery import Sweeper
from keyclip.errors import CANCELED, KeyclipError
from keyclip.monitoring.logs import current_job, log_as_json
from keyclip.monitoring.multiprocess_metrics import count_in, enrol, registry_of
from keyclip.monitoring.worker_metrics import SENT_AT, StepEnding, WorkMetrics, stamp_sent_steps
from keyclip.pipeline import state_machine
from keyclip.pipeline.runner import Worker, fetch_models, process_count
from keyclip.pipeline.task import Outcome, TaskId
from keyclip.schemas.job import JobRecord, Service, now
from keyclip.settings import Settings

log = logging.getLogger(__name__)
T = TypeVar("T")

_LEASE_S = 10
_RENEW_EVERY_S = 1
_STAND_ASIDE_S = 5
# These say nothing of the video, so the step waits for them to pass.
_PASSING_FAULTS = {
    "disk_full": "The server's disk is full. The job goes on once there is space.",
    "unavailable": "The blob store is not answering. The job goes on once it is back.",
}


def run_worker(service: Service, settings: Settings, metrics_dir: Path) -> None:
    app = celery_app(settings, _Loader)
    app.conf.keyclip_worker = (service, settings, metrics_dir)
    enrol(service, metrics_dir)
    _serve_metrics(settings, metrics_dir)
    fetch_models(service, settings)
    warnings.simplefilter("ignore", SecurityWarning)  # About root and pickles. Messages here are JSON.

    app.worker_main(
        [
            "--quiet",
            "worker",
            f"--queues={queue_name(service)}",
            f"--concurrency={process_count(service, settings)}",
            f"--hostname={service}-{os.getpid()}@%h",
            "--without-gossip",
            "--without-mingle",
            "--without-heartbeat",
        ]
    )


class _Loader(BaseLoader):  # type: ignore[misc]
    """A spawned process, as on macOS, inherits no task and no hook. It gets only the app's loader and settings."""

    def on_worker_init(self) -> None:
        service, settings, metrics_dir = self.app.conf.keyclip_worker

        @cache
        def process() -> _WorkerProcess:
            """Built in the pool's process, as neither CUDA nor a connection survives a fork."""
            count_in(metrics_dir, f"{service}-{current_process_index()}")
            return _WorkerProcess(service, settings)

        def run_step(task: Any, **message: object) -> None:
            process().run(TaskId.model_validate(message), task.request.get(SENT_AT))

        self.app.task(run_step, name=TASK_NAME, bind=True, typing=False, lazy=False, shared=False)
        stamp_sent_steps()
        signals.setup_logging.connect(lambda **_: _set_up_logs(service, settings), weak=False)
        signals.worker_process_init.connect(lambda **_: process(), weak=False)


def _set_up_logs(service: Service, settings: Settings) -> None:
    log_as_json(service, settings)
    get_multiprocessing_logger().propagate = True  # It reports a killed process, and would do so as plain text.


def _serve_metrics(settings: Settings, metrics_dir: Path) -> None:
    if (port := settings.metrics_port) is None:
        return
    try:
        start_http_server(port, settings.metrics_host, registry_of(metrics_dir))
    except OSError as error:
        detail = f"Port {port} on {settings.metrics_host} is taken or cannot be used. Change KEYCLIP_METRICS_PORT."
        raise KeyclipError("unavailable", detail) from error


def _how_it_ended(outcome: Outcome) -> StepEnding:
    if outcome.failure is None:
        return "done"
    if outcome.failure.code in _PASSING_FAULTS:
        return "postponed"
    return "canceled" if outcome.failure.code == CANCELED.code else "failed"


class _WorkerProcess:
    def __init__(self, service: Service, settings: Settings) -> None:
        self._dispatcher = Dispatcher(settings, patient=True)
        self._redis, self._records = self._dispatcher.redis, self._dispatcher.records
        self._metrics = WorkMetrics(service)
        self._worker = Worker(service, self._dispatcher.context)
        if error := self._worker.load_error:
            log.error("The models cannot be loaded", exc_info=error)
        self._id = uuid.uuid4().hex
        self._working_on: TaskId | None = None
        self._stopping: TaskId | None = None
        signal.signal(signal.SIGUSR2, self._on_stop_signal)
        repeat(self._announce)
        repeat(Sweeper(self._dispatcher, self._id).requeue_lost_steps)

    def run(self, step: TaskId, sent_at_s: float | None) -> None:
        current_job.set(step.job_id)
        # A process without its models fails a job only if there is no better one to leave it to.
        if self._worker.load_error and self._dispatcher.ready_processes(self._worker.service):
            self._hand_back(step)
            return
        with self._lease(step) as leased:
            if not leased or not (
                begun := self._update(step.job_id, lambda job: state_machine.begin(job, step, now()))
            ):
                return
            job, should_run = begun
            if should_run:
                self._metrics.step_begun(sent_at_s, is_retry=job.tries[step.index] > 1)
                outcome, took_s = self._work(job, step)
                advanced = self._update(job.id, lambda job: self._advance(job, step, outcome, took_s))
                job, following = advanced or (job, [])
                self._dispatcher.send(job, following)
            if not job.finished and step.phase == "join" and job.phase != "join":
                with suppress(KeyclipError):  # It goes into the trash when the job ends, too.
                    self._dispatcher.context.discard_scratch(job)

    def _update(self, job_id: str, change: Callable[[JobRecord], T]) -> tuple[JobRecord, T] | None:
        """Of all the processes that see a job's end, only the one whose change ended it reports that."""
        if not (changed := self._records.update(job_id, lambda job: (job.finished, change(job)))):
            return None
        job, (was_finished, result) = changed
        if job.finished and not was_finished:
            log.info("Job %s", job.status, extra={"error": job.error and job.error.code})
            self._metrics.job_ended(job)
        return job, result

    def _hand_back(self, step: TaskId) -> None:
        if job := self._records.get(step.job_id):
            self._dispatcher.send(job, [step])
        log.warning("Step left to another worker, as this one has no models")
        time.sleep(_STAND_ASIDE_S)  # Or it would take the same step again.
        self._worker.load()

    def _work(self, job: JobRecord, step: TaskId) -> tuple[Outcome, float]:
        started_s = time.monotonic()
        try:
            self._working_on = step
            outcome = self._worker.run(job, step)
            self._working_on = None
        except KeyclipError as error:  # The stop signal, just outside the step.
            outcome = Outcome(failure=error.failure)
        took_s = time.monotonic() - started_s
        facts = {"phase": step.phase, "index": step.index, "seconds": round(took_s, 3)}
        log.info("Step ended", extra=facts | {"error": outcome.failure and outcome.failure.code})
        self._metrics.step_ended(_how_it_ended(outcome))
        self._metrics.captions_written(job, outcome, took_s)
        return outcome, took_s

    def _advance(self, job: JobRecord, step: TaskId, outcome: Outcome, took_s: float) -> list[TaskId]:
        if outcome.failure and (reason := _PASSING_FAULTS.get(outcome.failure.code)):
            state_machine.postpone(job, step, reason, now(), took_s)
            return []
        state_machine.finish(job, step, outcome, now())
        return self._dispatcher.next_steps(job)

    @contextmanager
    def _lease(self, step: TaskId) -> Iterator[bool]:
        """False if another worker is at this step. A dead worker's lease runs out by itself."""
        key = lease_key(step)
        if not self._redis.set(key, 1, nx=True, ex=_LEASE_S):
            yield False
            return

        def renew_lease() -> None:
            self._redis.set(key, 1, ex=_LEASE_S)
            if self._working_on is step and not self._records.is_unfinished(step.job_id):
                self._stopping = step
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR2)

        stop = repeat(renew_lease, _RENEW_EVERY_S)
        try:
            yield True
        finally:
            stop.set()
            self._redis.delete(key)

    def _on_stop_signal(self, *_: object) -> None:
        """Celery's revoke stops no running task. This does, and keeps the process and its models."""
        if self._working_on is not None and self._working_on is self._stopping:
            self._working_on = None
            raise CANCELED.error()

    def _announce(self) -> None:
        if not self._worker.load_error:
            self._dispatcher.announce(self._worker.service, self._id)
