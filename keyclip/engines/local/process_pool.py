"""Worker processes for jobs on this machine. One that dies costs only the task that it was running."""

import json
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Pipe, wait
from pathlib import Path

from keyclip.errors import missing_extra
from keyclip.pipeline.step_runner import fetch_models
from keyclip.pipeline.task import Outcome, Task, TaskId
from keyclip.schemas.job import Service
from keyclip.settings import Settings

_STDERR = 2
# The caller gets its turn this often, even during a long task, and so can give up.
_LONGEST_WAIT_S = 0.5


@contextmanager
def _interrupt_held() -> Iterator[None]:
    """Ctrl-C waits until the block ends. A child started in it inherits the mask, and leaves Ctrl-C to the caller."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


class _Process:
    """A program of its own. One from multiprocessing would run the caller's script again, unless that had a guard."""

    def __init__(self, service: Service, settings: Settings, scratch: Path) -> None:
        self.service = service
        self.task_id: TaskId | None = None
        self.connection, theirs = Pipe()
        module = "keyclip.engines.local.pool_process"
        command = [sys.executable, "-P", "-m", module, service, str(scratch), str(theirs.fileno())]
        with theirs:
            self.program = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=_STDERR, pass_fds=[theirs.fileno()]
            )
        # A dump hides secrets. Steps need these two, and the socket is private.
        secrets = {"llm_url": settings.llm_url, "llm_api_key": settings.llm_api_key}
        revealed = {name: secret.get_secret_value() for name, secret in secrets.items() if secret}
        self.send(json.dumps(settings.model_dump(mode="json", exclude={"webhook_secret"}) | revealed))

    def send(self, message: str) -> None:
        with suppress(ConnectionError):  # Its death shows when its answer is awaited.
            self.connection.send_bytes(message.encode())

    def stop(self) -> None:
        self.program.kill()
        self.program.wait()
        self.connection.close()


class ProcessPool:
    def __init__(self, settings: Settings, scratch: Path) -> None:
        self._settings, self._scratch = settings, scratch
        self.processes: list[_Process] = []

    def size(self, service: Service) -> int:
        return self._settings.feature_processes if service == "features" else 1

    def open(self, *services: Service) -> None:
        """Fetch the models, and start whichever of these services' processes are not running."""
        running = [process.service for process in self.processes]
        missing = {service: count for service in services if (count := self.size(service) - running.count(service))}
        for service in missing:
            try:
                fetch_models(service, self._settings)
            except ModuleNotFoundError as error:
                raise missing_extra(error, service) from None
        for service, count in missing.items():
            with _interrupt_held():
                self.processes += (_Process(service, self._settings, self._scratch) for _ in range(count))

    def has_room(self, service: Service) -> bool:
        return self._idle(service) is not None

    def start(self, service: Service, task_id: TaskId, task: Task) -> None:
        if (process := self._idle(service)) is None:
            raise RuntimeError(f"No {service} process is idle.")
        process.task_id = task_id
        process.send(task.model_dump_json())

    def finished(self) -> Iterator[tuple[TaskId, Outcome | None]]:
        """Wait a moment for running tasks to end. A task's outcome is None if its process died."""
        busy = [process for process in self.processes if process.task_id]
        ready = wait([process.connection for process in busy], _LONGEST_WAIT_S) if busy else []
        for process in busy:
            if (task_id := process.task_id) and process.connection in ready:
                try:
                    reply = process.connection.recv_bytes()
                except EOFError, ConnectionError:
                    self._remove(process)
                    yield task_id, None
                else:
                    process.task_id = None
                    yield task_id, Outcome.model_validate_json(reply)

    def abandon_tasks(self, job_id: str | None = None) -> None:
        """Those of this job, or of all."""
        for process in list(self.processes):
            if process.task_id and job_id in (None, process.task_id.job_id):
                self._remove(process)

    def close(self) -> None:
        for process in list(self.processes):
            self._remove(process)

    def _remove(self, process: _Process) -> None:
        with _interrupt_held():
            process.stop()
            self.processes.remove(process)

    def _idle(self, service: Service) -> _Process | None:
        return next((process for process in self.processes if process.service == service and not process.task_id), None)
