"""Kills the server's own processes at random while jobs run, and compares the results with undisturbed ones."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import redis

from harness import measurement
from harness.servers import Server, wait_until
from keyclip.client import Client
from keyclip.engines.celery.dispatch import lease_key
from keyclip.engines.celery.job_store import JobStore
from keyclip.errors import KeyclipError
from keyclip.options import Options
from keyclip.pipeline import state_machine
from keyclip.pipeline.job_view import view
from keyclip.pipeline.task import TaskId
from keyclip.schemas.job import SERVICES, Job

_TARGETS = ["redis-server", "gateway", *(f"worker {service}" for service in SERVICES)]
_JOB_DEADLINE_S = 240
_JOBS_AT_ONCE = 6
_PICTURE_ONLY = Options(transcribe=False)


@dataclass
class Tally:
    kills: Counter[str] = field(default_factory=Counter)
    lost: int = 0
    unfinished: int = 0
    different: int = 0
    slowest_restart_s: float = 0.0


def run(server: Server, videos: Sequence[Path], scratch: Path, jobs: int, kills: int, seed: int) -> Tally:
    """Kills are spread evenly over the jobs, and go round the services in random order."""
    tally, rng, done = Tally(), random.Random(seed), threading.Event()
    store = redis.Redis.from_url(server.redis_url)
    targets = [target for _ in range(kills) for target in rng.sample(_TARGETS, len(_TARGETS))][:kills]
    with Client(server.url) as client, ThreadPoolExecutor(1) as pool:
        expected = [_essence(client.summarize(video, _PICTURE_ONLY)) for video in videos]
        slowest_s = pool.submit(_slowest_restart_s, store, done)
        ids = []
        try:
            for index in range(jobs):
                with measurement.uncached(videos[index % len(videos)], scratch) as copy:
                    ids.append(_submit(client, copy))
                while len(targets) > kills * (1 - (index + 1) / jobs):
                    time.sleep(rng.uniform(0, 1.5))
                    wait_until(lambda: _kill(server, targets[-1], store, rng), _JOB_DEADLINE_S)
                    tally.kills[targets.pop()] += 1
                wait_until(lambda: len(JobStore(store).unfinished()) < _JOBS_AT_ONCE, _JOB_DEADLINE_S)
            with suppress(TimeoutError):
                wait_until(lambda: not JobStore(store).unfinished(), _JOB_DEADLINE_S)
        finally:
            done.set()
        tally.slowest_restart_s = slowest_s.result()
    for index, job_id in enumerate(ids):
        if (record := JobStore(store).get(job_id)) is None:
            tally.lost += 1
        elif record.state.status != "succeeded":
            tally.unfinished += 1
        else:
            tally.different += _essence(view(record)) != expected[index % len(videos)]
    return tally


def _essence(job: Job) -> object:
    return job.result and (job.result.clips, job.result.videos[0].scores)


def _submit(client: Client, video: Path) -> str:
    return until_answered(lambda: client.submit(video, _PICTURE_ONLY, idempotency_key=video.name), _JOB_DEADLINE_S).id


def until_answered[T](request: Callable[[], T], timeout_s: float) -> T:
    """As a careful client does: the same request until there is an answer."""
    deadline_s = time.monotonic() + timeout_s
    while True:
        try:
            return request()
        except KeyclipError as error:
            if error.code not in ("unreachable", "unavailable") or time.monotonic() > deadline_s:
                raise
            time.sleep(0.2)


def could_fail_a_job(store: redis.Redis, service: str) -> bool:
    """Whether the loss of one of this service's workers could be a task's third, which rightly fails its job."""
    for job in JobStore(store).unfinished():
        for task in state_machine.open_tasks(job):
            deaths = job.tries[task.number] - bool(store.exists(lease_key(task)))
            if deaths >= state_machine.MAX_TRIES - 1 and service == state_machine.step_of(job, task).service:
                return True
    return False


def _kill(server: Server, target: str, store: redis.Redis, rng: random.Random) -> bool:
    """Kill a worker's main process or one of its pool. False while that could be a step's third death."""
    if could_fail_a_job(store, target.removeprefix("worker ")):
        return False
    with suppress(psutil.NoSuchProcess, IndexError):
        rng.choice(server.processes(target)).kill()
        return True
    return False


def _slowest_restart_s(store: redis.Redis, done: threading.Event) -> float:
    """The longest time from a step's last sign of life to its next try."""
    last_seen: dict[TaskId, tuple[int, float]] = {}
    slowest_s = 0.0
    while not done.wait(0.25):
        with suppress(redis.RedisError):
            for job in JobStore(store).unfinished():
                for task in state_machine.open_tasks(job):
                    tries, (earlier_tries, seen_s) = job.tries[task.number], last_seen.get(task, (0, 0))
                    if 0 < earlier_tries < tries:
                        slowest_s = max(slowest_s, time.monotonic() - seen_s)
                    if tries > earlier_tries or store.ttl(lease_key(task)) in (9, 10):
                        last_seen[task] = (tries, time.monotonic())
    return slowest_s
