"""Celery's configuration, and the Redis lists that hold its queues."""

import os

from celery import Celery

from keyclip.engines.celery.redis_connection import TIMEOUT_S, redis_url
from keyclip.schemas.job import Priority, Service
from keyclip.settings import Settings

TASK_NAME = "keyclip.step"
CELERY_PRIORITIES: dict[Priority, int] = {"begun": 0, "new": 3, "long": 5}
"""The lowest goes first. Each has a Redis list of its own."""
INDEXING_PRIORITY = 9
"""Of jobs that only measure a video for the search index."""
_LEVELS = [*CELERY_PRIORITIES.values(), INDEXING_PRIORITY]


def queue_name(service: Service) -> str:
    return f"keyclip.{service}"


def queue_lists(service: Service) -> list[str]:
    return [queue_name(service) + (f":{priority}" if priority else "") for priority in _LEVELS]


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
            "priority_steps": _LEVELS,
            "sep": ":",
            # Leases replace redelivery. With it on, an acknowledgement that meets a dead Redis stalls its worker.
            "ack_emulation": False,
        },
        broker_connection_max_retries=None,
        accept_content=["json"],
        task_ignore_result=True,
        # Together these keep a busy worker from reserving tasks that an idle one could take.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_prefetch_count_reduction=False,
        worker_enable_remote_control=False,
        # Models load as each process starts, which Celery would otherwise allow four seconds.
        worker_proc_alive_timeout=3600,
    )
    return app
