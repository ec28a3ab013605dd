"""Runs the command's work items as jobs, here or on a server."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from keyclip.cameras.time_zones import local_zone_name
from keyclip.errors import Failure, KeyclipError, given
from keyclip.pipeline.recipe import Recipe
from keyclip.schemas.job import Job
from keyclip.schemas.summary import Summary
from keyclip.settings import Settings
from keyclip.storage.checksums import remembered_sha256
from keyclip.storage.output_folder import Read
from keyclip_cli.batch.reporter import Reporter
from keyclip_cli.batch.worklist import WorkItem

# Enough to keep several workers busy, and few to leave behind when the command is stopped.
_JOBS_ON_SERVER = 8


class Result(NamedTuple):
    summary: Summary
    read: Read
    """Its files. They last until the next result is asked for."""
    job_id: str


Ended = Iterator[tuple[WorkItem, Result | KeyclipError | OSError]]


class _Refusal(NamedTuple):
    """A combined job that met a bad video. The server still has the others, which need no second upload."""

    job_id: str
    video: int | None
    """None if the job went on without it by itself."""
    kept_paths: list[Path]


class Backend(NamedTuple):
    """Where the work is done."""

    run: Callable[[Iterable[WorkItem], Reporter], Ended]
    recipe: Callable[[], Recipe]
    sha256: Callable[[Path], str]
    forget: Callable[[Iterable[str]], None]
    """Clears up after the jobs of these ids, between two runs."""


@contextmanager
def local_backend(settings: Settings) -> Iterator[Backend]:
    from keyclip.engines.local.engine import LocalJob, local_engine

    with local_engine(settings) as engine:

        def run(items: Iterable[WorkItem], reporter: Reporter) -> Ended:
            started: dict[str, WorkItem] = {}
            refused = deque[tuple[WorkItem, KeyclipError | OSError]]()

            def jobs() -> Iterator[LocalJob]:
                for item in items:
                    try:
                        job = engine.job(item.paths, item.options, names=item.names)
                    except (KeyclipError, OSError) as error:
                        refused.append((item, error))
                    else:
                        started[job.state.id] = item
                        yield job

            def report(job: Job) -> None:
                reporter.progress(job, started[job.id].only_path)

            for job in engine.run(jobs(), report):
                item = started.pop(job.state.id)
                error = job.state.error
                yield (
                    item,
                    error.error() if error else Result(given(job.summary), partial(engine.stream, job), job.state.id),
                )
                engine.discard(job)
                while refused:
                    yield refused.popleft()
            yield from refused

        yield Backend(
            run,
            lambda: engine.recipe,
            partial(remembered_sha256, settings=settings),
            lambda _job_ids: engine.storage.clear_scratch(),
        )


@contextmanager
def remote_backend(url: str, settings: Settings) -> Iterator[Backend]:
    from keyclip.client import Client, QueueFullError

    refused: dict[Path, _Refusal] = {}
    reported = Counter[str]()
    with Client(url, settings.client_key) as client:

        def submit(item: WorkItem, reporter: Reporter) -> str:
            if (failed := refused.pop(item.folder.path, None)) and failed.kept_paths == item.paths:
                return failed.job_id if failed.video is None else client.recut(failed.job_id, without=failed.video).id
            reporter.uploading(item.only_path)
            # Names are read in the user's time zone, and not in the server's.
            options = item.options.model_copy(update={"time_zone": item.options.time_zone or local_zone_name()})
            is_waiting = False
            while True:
                try:
                    return client.submit(item.paths, options, names=item.names).id
                except QueueFullError as refusal:
                    if not is_waiting:
                        is_waiting = True
                        reporter.note("The server's queue is full. Waiting for room.")
                    time.sleep(refusal.retry_after_s)

        def collect(item: WorkItem, job_id: str, reporter: Reporter) -> Ended:
            left_out: list[Failure] = []

            def follow(job: Job) -> None:
                left_out[:] = sorted(job.left_out, key=lambda failure: given(failure.video))
                reporter.progress(job, item.only_path)

            ended: Result | KeyclipError
            try:
                summary = given(client.wait(job_id, follow).result)
                del summary.warnings[: len(left_out)]  # These name the bad videos, which are reported as errors.
                ended = Result(summary, partial(client.stream, job_id), job_id)
            except KeyclipError as error:
                ended = error
            # Each bad video is reported in a round of its own. From the last, so that the others' numbers still hold.
            if unreported := left_out[: len(left_out) - reported[job_id]]:
                reported[job_id] += 1
                ended = unreported[-1].error()
            if isinstance(ended, KeyclipError) and ended.video is not None:
                kept_paths = [path for index, path in enumerate(item.paths) if index != ended.video]
                refused[item.folder.path] = _Refusal(job_id, None if unreported else ended.video, kept_paths)
            yield item, ended

        def run(items: Iterable[WorkItem], reporter: Reporter) -> Ended:
            submitted = deque[tuple[WorkItem, str]]()
            for item in items:
                try:
                    submitted.append((item, submit(item, reporter)))
                except (KeyclipError, OSError) as error:
                    yield item, error
                if len(submitted) == _JOBS_ON_SERVER:
                    yield from collect(*submitted.popleft(), reporter)
            for item, job_id in submitted:
                yield from collect(item, job_id, reporter)

        def forget(job_ids: Iterable[str]) -> None:
            with suppress(KeyclipError):
                for job_id in job_ids:
                    client.delete(job_id)

        yield Backend(run, cache(client.recipe), partial(remembered_sha256, settings=settings), forget)
