"""Starts the Celery worker of any service."""

import logging
import os
import warnings
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from celery.loaders.base import BaseLoader
from celery.utils.log import current_process_index, get_multiprocessing_logger
from prometheus_client import start_http_server
from pydantic import ValidationError

from keyclip.engines.celery.celery_app import TASK_NAME, celery_app, queue_name
from keyclip.engines.celery.search_calls import PREVIEW_TASK, PreviewCall
from keyclip.engines.celery.search_supervision import search_process_running
from keyclip.engines.celery.task_executor import TaskExecutor
from keyclip.errors import KeyclipError
from keyclip.monitoring.logs import log_as_json
from keyclip.monitoring.multiprocess_metrics import count_in, enrol, registry_of
from keyclip.monitoring.worker_metrics import SENT_AT, stamp_sent_tasks
from keyclip.pipeline.step_runner import fetch_models
from keyclip.pipeline.task import TaskId
from keyclip.schemas.job import Service
from keyclip.settings import Settings

log = logging.getLogger(__name__)


def run_worker(service: Service, settings: Settings, metrics_dir: Path) -> None:
    app = celery_app(settings, _Loader)
    app.conf.keyclip_worker = (service, settings, metrics_dir)
    enrol(service, metrics_dir)
    _serve_metrics(settings, metrics_dir)
    fetch_models(service, settings)
    warnings.simplefilter("ignore", SecurityWarning)  # About root and pickles. Messages here are JSON.

    with search_process_running(settings, metrics_dir) if service == "speech" else nullcontext():
        app.worker_main(
            [
                "--quiet",
                "worker",
                f"--queues={queue_name(service)}",
                f"--concurrency={_process_count(service, settings)}",
                f"--hostname={service}-{os.getpid()}@%h",
                "--without-gossip",
                "--without-mingle",
                "--without-heartbeat",
            ]
        )


def _process_count(service: Service, settings: Settings) -> int:
    # A second process keeps a long video's keyframes or reel from holding up a short one's.
    return {"features": settings.feature_processes, "classifier": 2, "renderer": 2}.get(service, 1)


class _Loader(BaseLoader):  # type: ignore[misc]
    """A spawned process, as on macOS, inherits no task and no hook. It gets only the app's loader and settings."""

    def on_worker_init(self) -> None:
        service, settings, metrics_dir = self.app.conf.keyclip_worker

        @cache
        def executor() -> TaskExecutor:
            """Built in the pool's process, as neither CUDA nor a connection survives a fork."""
            count_in(metrics_dir, f"{service}-{current_process_index()}")
            return TaskExecutor(service, settings)

        def run_task(celery_task: Any, **message: object) -> None:
            try:
                task_id = TaskId.model_validate(message)
            except ValidationError:
                log.warning("A message of another version is dropped. Its job's tasks will be queued again.")
            else:
                executor().execute(task_id, celery_task.request.get(SENT_AT))

        def send_preview(**message: object) -> None:
            executor().send_preview(PreviewCall.model_validate(message))

        self.app.task(send_preview, name=PREVIEW_TASK, typing=False, lazy=False, shared=False)
        self.app.task(run_task, name=TASK_NAME, bind=True, typing=False, lazy=False, shared=False)
        stamp_sent_tasks()
        signals.setup_logging.connect(lambda **_: _set_up_logs(service, settings), weak=False)
        signals.worker_process_init.connect(lambda **_: executor(), weak=False)
        signals.worker_process_shutdown.connect(lambda **_: executor().retire(), weak=False)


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
