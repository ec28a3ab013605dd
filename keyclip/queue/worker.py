"""The Celery worker of any service. Leases, not Celery's acknowledgements, say who runs a step."""

import logging
import os
import threading
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from celery.exceptions import SecurityWarning
from celery.signals import worker_process_init

from keyclip import flow
from keyclip.job import JobRecord, Service, Step, now
from keyclip.queue.dispatch import TASK_NAME, Dispatcher, lease_key, presence_key, queue_name
from keyclip.settings import Settings
from keyclip.steps import Worker, prepare, process_count

log = logging.getLogger(__name__)

_BEAT_S = 2
_LEASE_S = 10
_SWEEPER_KEY = "keyclip:sweeper"


def run_worker(service: Service, settings: Settings) -> None:
    prepare(service, settings)
    warnings.simplefilter("ignore", SecurityWarning)  # About root and pickles. Messages here are JSON.

    @cache
    def process() -> _WorkerProcess:
        """Built after the fork, as neither CUDA nor a connection survives one."""
        return _WorkerProcess(service, settings)

    def run_step(**message: object) -> None:
        process().run(Step.model_validate(message))

    app = Dispatcher(settings, patient=True).celery
    app.task(run_step, name=TASK_NAME, typing=False)
    worker_process_init.connect(lambda **_: process(), weak=False)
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


class _WorkerProcess:
    def __init__(self, service: Service, settings: Settings) -> None:
        self._dispatcher = Dispatcher(settings, patient=True)
        self._redis = self._dispatcher.redis
        self._worker = Worker(service, self._dispatcher.context)
        self._id = uuid.uuid4().bytes
        self._unattended: set[Step] = set()
        _repeat(self._announce)
        _repeat(self._requeue_lost_steps)

    def run(self, step: Step) -> None:
        records = self._dispatcher.records
        with self._lease(step) as leased:
            if not leased or not (begun := records.update(step.job_id, lambda job: flow.begin(job, step, now()))):
                return
            job, should_run = begun
            if should_run:
                outcome = self._worker.run(job, step)

                def advance(job: JobRecord) -> list[Step]:
                    flow.finish(job, step, outcome, now())
                    return self._dispatcher.next_steps(job)

                job, following = records.update(job.id, advance) or (job, [])
                self._dispatcher.send(following)
            if not flow.needs_scratch(job):
                self._dispatcher.context.discard_scratch(job)

    @contextmanager
    def _lease(self, step: Step) -> Iterator[bool]:
        """False if another worker is at this step. A dead worker's lease runs out by itself."""
        key = lease_key(step)
        if not self._redis.set(key, 1, nx=True, ex=_LEASE_S):
            yield False
            return
        stop = _repeat(lambda: self._redis.set(key, 1, ex=_LEASE_S))
        try:
            yield True
        finally:
            stop.set()
            self._redis.delete(key)

    def _announce(self) -> None:
        if self._worker.ready:
            self._redis.set(presence_key(self._worker.service), 1, ex=3 * _BEAT_S)

    def _requeue_lost_steps(self) -> None:
        # One process looks at a time, and keeps that duty while it lives, because it takes two looks to be sure.
        self._redis.set(_SWEEPER_KEY, self._id, nx=True, ex=3 * _BEAT_S)
        if self._redis.get(_SWEEPER_KEY) != self._id:
            return
        self._redis.expire(_SWEEPER_KEY, 3 * _BEAT_S)
        unattended = self._dispatcher.unattended_steps()
        lost = unattended & self._unattended
        self._dispatcher.send(lost)
        self._unattended = unattended - lost


def _repeat(action: Callable[[], object]) -> threading.Event:
    """Do something now and at every beat, in the background, until the returned event is set."""
    stop = threading.Event()

    def loop() -> None:
        while not stop.is_set():
            try:
                action()
            except Exception:
                log.exception("A periodic action failed, and will be tried again")
            stop.wait(_BEAT_S)

    threading.Thread(target=loop, daemon=True).start()
    return stop
