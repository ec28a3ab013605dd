"""Sends steps to workers, and knows where they are."""

import json
import logging
import os
from collections.abc import Iterable
from typing import Any

from kombu.exceptions import OperationalError
from redis import RedisError

from celery import Celery
from keyclip.engines.celery.job_store import JobStore
from keyclip.engines.celery.periodic import BEAT_S
from keyclip.engines.celery.redis_connection import TIMEOUT_S, RedisHandoff, connect, redis_url
from keyclip.pipeline import state_machine
from keyclip.pipeline.runner import Context
from keyclip.pipeline.table import PHASES
from keyclip.pipeline.task import TaskId
from keyclip.schemas.job import SERVICES, JobRecord, Phase, Service, now
from keyclip.settings import Settings
from keyclip.storage.blobs import FolderStore
from keyclip.storage.s3 import S3Store

log = logging.getLogger(__name__)

TASK_NAME = "keyclip.step"
_PRIORITIES = _BEGUN, _NEW, _LONG = 0, 3, 5
"""Celery's, the most urgent first. Each has a Redis list of its own."""
_SHORT_VIDEO_S = 120
_LONG_PHASES = ("chunk", "transcribe", "describe", "caption", "render")
# These bring a job to a service. If its next step there went behind them, a backlog's jobs would all end last.
_OPENING_PHASES = ("probe", "transcribe", "survey", "select", "render")
_PRESENCE_S = 3 * BEAT_S


def queue_name(service: Service) -> str:
    return f"keyclip.{service}"


def lease_key(step: TaskId) -> str:
    """Exists while a live worker runs this step."""
    return f"keyclip:lease:{_task_id(step)}"


def _task_id(step: TaskId) -> str:
    return f"{step.job_id}-{step.phase}-{step.index}"


def _lists(service: Service) -> list[str]:
    return [queue_name(service) + (f":{priority}" if priority else "") for priority in _PRIORITIES]


def _priority(job: JobRecord, phase: Phase) -> int:
    if phase in _LONG_PHASES and job.duration_s > _SHORT_VIDEO_S:
        return _LONG
    return _NEW if phase in _OPENING_PHASES else _BEGUN


class Dispatcher:
    def __init__(self, settings: Settings, *, patient: bool) -> None:
        self.redis: Any = connect(settings, patient=patient)
        self.records = JobStore(self.redis)
        self.celery = celery_app(settings)
        blobs = S3Store(settings.blob_url) if settings.blob_url else FolderStore(settings.data_dir / "blobs")
        self.context = Context(settings, blobs, feature_cache=blobs, handoff=RedisHandoff(self.redis))

    def next_steps(self, job: JobRecord) -> list[TaskId]:
        """One more than there are processes keeps them all busy, and never fills a queue with one job."""
        return state_machine.next_steps(job, lambda service: self.ready_processes(service) + 1, now())

    def send(self, job: JobRecord, steps: Iterable[TaskId]) -> None:
        try:
            for step in steps:
                self.celery.send_task(
                    TASK_NAME,
                    kwargs=step.model_dump(),
                    task_id=_task_id(step),
                    queue=queue_name(PHASES[step.phase].service),
                    priority=_priority(job, step.phase),
                )
        except (OperationalError, RedisError):
            log.warning("A step could not be queued. Its job is stored, so a worker will queue it again.")

    def unattended_steps(self) -> dict[TaskId, JobRecord]:
        """Steps that are due, and neither in a queue nor with a live worker. One in transit shows here for a moment."""
        due = (job for job in self.records.unfinished() if not state_machine.is_paused(job, now()))
        jobs = {step: job for job in due for step in state_machine.open_steps(job)}
        if not jobs:
            return {}
        messages = (self.redis.lrange(name, 0, -1) for service in SERVICES for name in _lists(service))
        queued = {json.loads(message)["headers"]["id"] for listed in messages for message in listed}
        leases = zip(jobs, self.redis.mget(map(lease_key, jobs)), strict=True)
        return {step: jobs[step] for step, lease in leases if not lease and _task_id(step) not in queued}

    def queue_depth(self, service: Service) -> int:
        return sum(self.redis.llen(name) for name in _lists(service))

    def announce(self, service: Service, process_id: str) -> None:
        """Say that a process has its models loaded. That holds for a few beats."""
        key, now_s = f"keyclip:ready:{service}", self._clock_s()
        self.redis.pipeline().zadd(key, {process_id: now_s + _PRESENCE_S}).zremrangebyscore(key, 0, now_s).execute()

    def ready_processes(self, service: Service) -> int:
        return int(self.redis.zcount(f"keyclip:ready:{service}", self._clock_s(), "+inf"))

    def _clock_s(self) -> int:
        """Redis's, because the hosts' clocks may differ."""
        return int(self.redis.time()[0])


def celery_app(settings: Settings, loader: type | None = None) -> Celery:
    # These are meant for some other program, and Celery would let them override its settings, even the broker.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    app = Celery("keyclip", set_as_current=False, loader=loader, fixups=[])  # Its one fix-up is for Django.
    app.conf.update(
        broker_url=redis_url(settings).replace("unix://", "redis+socket://", 1).replace("?db=", "?virtual_host="),
        broker_transport_options={
            "socket_timeout": TIMEOUT_S,
            "socket_connect_timeout": TIMEOUT_S,
            "priority_steps": list(_PRIORITIES),
            "sep": ":",
            # Leases replace redelivery. With it on, an acknowledgement that meets a dead Redis stalls its worker.
            "ack_emulation": False,
        },
        broker_connection_max_retries=None,
        accept_content=["json"],
        task_ignore_result=True,
        # Together these keep a busy worker from reserving steps that an idle one could take.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_prefetch_count_reduction=False,
        worker_enable_remote_control=False,
        # Models load as each process starts, which Celery would otherwise allow four seconds.
        worker_proc_alive_timeout=3600,
    )
    return app
