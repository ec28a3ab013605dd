"""Sends steps to workers, and sends again those that were lost on the way or with their worker."""

import json
import logging
from collections.abc import Iterable
from typing import cast

from celery import Celery
from kombu.exceptions import OperationalError

from keyclip import flow
from keyclip.job import SERVICES, JobRecord, Service, Step, now
from keyclip.queue.records import TIMEOUT_S, Records, RedisHandoff, connect, redis_url
from keyclip.settings import Settings
from keyclip.steps import Context
from keyclip.stores import FolderStore

log = logging.getLogger(__name__)

TASK_NAME = "keyclip.step"


def queue_name(service: Service) -> str:
    return f"keyclip.{service}"


def presence_key(service: Service) -> str:
    """Exists while some worker of this kind has its models loaded."""
    return f"keyclip:ready:{service}"


def lease_key(step: Step) -> str:
    """Exists while a live worker runs this step."""
    return f"keyclip:lease:{_task_id(step)}"


def _task_id(step: Step) -> str:
    return f"{step.job_id}-{step.phase}-{step.index}"


class Dispatcher:
    def __init__(self, settings: Settings, *, patient: bool) -> None:
        self.redis = connect(settings, patient=patient)
        self.records = Records(self.redis)
        self.celery = _celery(settings)
        blobs = FolderStore(settings.data_dir / "blobs")
        self.context = Context(settings, blobs, FolderStore(blobs.path("features")), RedisHandoff(self.redis))

    def next_steps(self, job: JobRecord) -> list[Step]:
        return flow.next_steps(job, self.context.settings.chunks_in_flight, now())

    def submit(self, job: JobRecord) -> None:
        steps = self.next_steps(job)
        self.records.add(job)
        self.send(steps)

    def send(self, steps: Iterable[Step]) -> None:
        try:
            for step in steps:
                queue = queue_name(flow.PHASES[step.phase].service)
                self.celery.send_task(TASK_NAME, kwargs=step.model_dump(), queue=queue, task_id=_task_id(step))
        except OperationalError:
            log.warning("A step could not be queued. Its job is stored, so a worker will queue it again.")

    def unattended_steps(self) -> set[Step]:
        """Open steps that are neither in a queue nor with a live worker. A step in transit shows here for a moment."""
        steps = [step for job in self.records.unfinished() for step in flow.open_steps(job)]
        if not steps:
            return set()
        queued = {
            json.loads(message)["headers"]["id"]
            for service in SERVICES
            for message in cast("list[bytes]", self.redis.lrange(queue_name(service), 0, -1))
        }
        leases = cast("list[object]", self.redis.mget([lease_key(step) for step in steps]))
        return {step for step, lease in zip(steps, leases, strict=True) if not lease and _task_id(step) not in queued}

    def missing_workers(self) -> list[Service]:
        return [service for service in SERVICES if not self.redis.exists(presence_key(service))]


def _celery(settings: Settings) -> Celery:
    app = Celery("keyclip", set_as_current=False)
    app.conf.update(
        broker_url=redis_url(settings).replace("unix://", "redis+socket://", 1).replace("?db=", "?virtual_host="),
        broker_transport_options={"socket_timeout": TIMEOUT_S, "socket_connect_timeout": TIMEOUT_S},
        broker_connection_max_retries=None,
        accept_content=["json"],
        task_ignore_result=True,
        # Together these keep a busy worker from reserving steps that an idle one could take.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
        worker_redirect_stdouts=False,
        # Models load as each process starts, which Celery would otherwise allow four seconds.
        worker_proc_alive_timeout=3600,
    )
    return app
