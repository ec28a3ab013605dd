"""The program that each of the pool's processes runs: it takes tasks from a socket, and answers with outcomes."""

import os
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from pydantic import TypeAdapter

from keyclip.engines.local.local_storage import LocalStorage
from keyclip.errors import missing_extra
from keyclip.pipeline.step_runner import StepRunner
from keyclip.pipeline.task import Task
from keyclip.schemas.job import Service
from keyclip.settings import Settings


def serve(service: Service, scratch: Path, connection: Connection) -> None:
    """The first message holds the settings."""
    with suppress(EOFError, ConnectionError):
        runner = StepRunner(service, LocalStorage.at(scratch, Settings.model_validate_json(connection.recv_bytes())))
        while True:
            outcome = runner.run(Task.model_validate_json(connection.recv_bytes()))
            if outcome.failure and isinstance(runner.load_error, ModuleNotFoundError):
                outcome.failure = missing_extra(runner.load_error, service).failure
            connection.send_bytes(outcome.model_dump_json().encode())
    os._exit(0)


if __name__ == "__main__":
    serve(TypeAdapter(Service).validate_python(sys.argv[1]), Path(sys.argv[2]), Connection(int(sys.argv[3])))
