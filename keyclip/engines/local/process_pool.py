"""Worker processes for jobs on this machine. One that dies costs only the step that it was running."""

import multiprocessing
import os
import signal
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path

from pydantic import BaseModel

from keyclip.engines.local.local_storage import local_context
from keyclip.pipeline.runner import Worker, fetch_models
from keyclip.pipeline.task import Outcome, TaskId
from keyclip.schemas.job import JobRecord, Service
from keyclip.settings import Settings


def size(service: Service, settings: Settings) -> int:
    return settings.feature_processes if service == "features" else 1


class _Request(BaseModel):
    job: JobRecord
    step: TaskId


def _serve(service: Service, settings_json: str, scratch: str, connection: Connection) -> None:
    worker = Worker(service, local_context(Settings.model_validate_json(settings_json), Path(scratch)))
    with suppress(EOFError, ConnectionError):
        while True:
            request = _Request.model_validate_json(connection.recv_bytes())
            connection.send_bytes(worker.run(request.job, request.step).model_dump_json().encode())
    os._exit(0)


class _Process:
    def __init__(self, service: Service, settings: Settings, scratch: Path) -> None:
        self.service = service
        self.step: TaskId | None = None
        spawn = multiprocessing.get_context("spawn")
        self.connection, theirs = spawn.Pipe()
        arguments = (service, settings.model_dump_json(exclude={"webhook_secret"}), str(scratch), theirs)
        self._process = spawn.Process(target=_serve, args=arguments, daemon=True)
        # Ctrl-C is the parent's to handle. A child inherits only that a signal is ignored, and from its first moment.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self._process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
        theirs.close()

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.connection.close()


class Pool:
    def __init__(self, settings: Settings, scratch: Path) -> None:
        self._settings, self._scratch = settings, scratch
        self._processes: list[_Process] = []

    def open(self, *services: Service) -> None:
        """Fetch the models and start the processes of any of these services that has none yet."""
        missing = [service for service in services if all(one.service != service for one in self._processes)]
        for service in missing:
            fetch_models(service, self._settings)
        for service in missing:
            count = size(service, self._settings)
            self._processes += (_Process(service, self._settings, self._scratch) for _ in range(count))

    def has_room(self, service: Service) -> bool:
        return self._idle(service) is not None

    def start(self, service: Service, job: JobRecord, step: TaskId) -> None:
        if (process := self._idle(service)) is None:
            raise RuntimeError(f"No {service} process is idle.")
        process.step = step
        with suppress(ConnectionError):  # `finished` reports a dead process.
            process.connection.send_bytes(_Request(job=job, step=step).model_dump_json().encode())

    def finished(self) -> Iterator[tuple[TaskId, Outcome | None]]:
        """Wait for at least one running step. Its outcome is None if its process died."""
        running = [process.connection for process in self._processes if process.step]
        ready = wait(running) if running else []
        for index, process in enumerate(self._processes):
            if (step := process.step) and process.connection in ready:
                process.step = None
                try:
                    reply = process.connection.recv_bytes()
                except (EOFError, ConnectionError):
                    process.stop()
                    self._processes[index] = _Process(process.service, self._settings, self._scratch)
                    yield step, None
                else:
                    yield step, Outcome.model_validate_json(reply)

    def close(self) -> None:
        for process in self._processes:
            process.stop()

    def _idle(self, service: Service) -> _Process | None:
        return next((process for process in self._processes if process.service == service and not process.step), None)
