"""Runs the command's tasks as jobs, here or on a server."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from keyclip.errors import KeyclipError, given
from keyclip.pipeline.recipe import Recipe
from keyclip.schemas.summary import Summary
from keyclip.settings import Settings
from keyclip.storage.checksums import remembered_sha256
from keyclip.storage.output_folder import Read
from keyclip_cli.batch.plan import Task
from keyclip_cli.terminal import ShowProgress, say, show_job

# Enough to keep several workers busy, and few to leave behind when the command is stopped.
_JOBS_ON_SERVER = 8


class Result(NamedTuple):
    summary: Summary
    read: Read
    """Its files. They last until the next result is asked for."""


Ended = Iterator[tuple[Task, Result | KeyclipError | OSError]]


class Summarizer(NamedTuple):
    run: Callable[[Iterable[Task], ShowProgress], Ended]
    recipe: Callable[[], Recipe]
    sha256: Callable[[Path], str]


@contextmanager
def local_summarizer(settings: Settings) -> Iterator[Summarizer]:
    from keyclip.engines.local.engine import LocalJob, local_engine

    with local_engine(settings) as engine:

        def run(tasks: Iterable[Task], show: ShowProgress) -> Ended:
            started: dict[str, Task] = {}
            refused = deque[tuple[Task, KeyclipError | OSError]]()

            def jobs() -> Iterator[LocalJob]:
                for task in tasks:
                    try:
                        job = engine.job(task.paths, task.options, names=task.names)
                    except (KeyclipError, OSError) as error:
                        refused.append((task, error))
                    else:
                        started[job.state.id] = task
                        yield job

            for job in engine.run(jobs(), partial(show_job, show)):
                task = started.pop(job.state.id)
                error = job.state.error
                yield task, error.error() if error else Result(given(job.summary), partial(engine.stream, job))
                engine.discard(job)
                while refused:
                    yield refused.popleft()
            yield from refused

        yield Summarizer(run, lambda: engine.recipe, partial(remembered_sha256, settings=settings))


@contextmanager
def remote_summarizer(url: str, settings: Settings) -> Iterator[Summarizer]:
    from keyclip.client import Client, QueueFullError

    with Client(url, settings.client_key) as client:

        def submit(task: Task, show: ShowProgress) -> str:
            show("Uploading", 0)
            is_waiting = False
            while True:
                try:
                    return client.submit(task.paths, task.options, names=task.names).id
                except QueueFullError as refusal:
                    if not is_waiting:
                        is_waiting = True
                        show("", 0)
                        say("The server's queue is full. Waiting for room.")
                    time.sleep(refusal.retry_after_s)

        def collect(task: Task, job_id: str, show: ShowProgress) -> Ended:
            try:
                job = client.wait(job_id, partial(show_job, show))
            except KeyclipError as error:
                yield task, error
            else:
                yield task, Result(given(job.result), partial(client.stream, job.id))

        def run(tasks: Iterable[Task], show: ShowProgress) -> Ended:
            submitted = deque[tuple[Task, str]]()
            for task in tasks:
                try:
                    submitted.append((task, submit(task, show)))
                except (KeyclipError, OSError) as error:
                    yield task, error
                if len(submitted) == _JOBS_ON_SERVER:
                    yield from collect(*submitted.popleft(), show)
            for task, job_id in submitted:
                yield from collect(task, job_id, show)

        yield Summarizer(run, cache(client.recipe), partial(remembered_sha256, settings=settings))
