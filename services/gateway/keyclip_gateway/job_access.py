"""What the routes do with stored jobs."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

import redis.asyncio
from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool

from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.engines.celery.job_store import NO_SUCH_JOB, finished_channel, is_indexing_job
from keyclip.engines.celery.redis_connection import TIMEOUT_S, redis_url
from keyclip.errors import KeyclipError
from keyclip.pipeline import state_machine
from keyclip.schemas.job import JobRecord, now
from keyclip.schemas.source import Source
from keyclip.settings import Settings


class JobAccess:
    """The gateway's way to the job store and the queues."""

    def __init__(self, settings: Settings) -> None:
        self.dispatcher = Dispatcher(settings, patient=False)
        self.async_redis = redis.asyncio.Redis.from_url(
            redis_url(settings), socket_connect_timeout=TIMEOUT_S, max_connections=10_000
        )
        self.is_stopping: Callable[[], bool] = lambda: False

    async def get(self, job_id: str, owner: str) -> JobRecord:
        """Another key's job is not found, rather than forbidden, so that ids cannot be probed."""
        job = await run_in_threadpool(self.dispatcher.jobs.get, job_id)
        if job is None or job.state.owner != owner or is_indexing_job(job_id):
            raise NO_SUCH_JOB.error()
        return job

    async def wait(self, job: JobRecord, timeout_s: float) -> JobRecord:
        """The job once it has finished, or as it is after the timeout, or when the server stops."""
        if job.state.finished or not timeout_s:
            return job
        deadline_s = time.monotonic() + timeout_s
        with suppress(redis.ConnectionError):
            async with self.async_redis.pubsub() as events:
                # Look only once the subscription is confirmed, so that an end in between is not missed.
                await events.subscribe(finished_channel(job.state.id))
                await events.get_message(timeout=TIMEOUT_S)
                if await run_in_threadpool(self.dispatcher.jobs.is_unfinished, job.state.id):
                    while (left_s := deadline_s - time.monotonic()) > 0 and not self.is_stopping():
                        if await events.get_message(timeout=min(left_s, 1)):
                            break
        return await self.get(job.state.id, job.state.owner)

    def cancel(self, job: JobRecord) -> JobRecord:
        if not (changed := self.dispatcher.jobs.update(job.state.id, lambda state: state_machine.cancel(state, now()))):
            raise NO_SUCH_JOB.error()
        return self.dispatcher.jobs.get(job.state.id) or replace(job, state=changed[0])

    def delete(self, job: JobRecord) -> None:
        for prefix in self.dispatcher.jobs.delete(job):
            with suppress(KeyclipError, OSError):  # It is in the trash, so it will be tried again.
                self.dispatcher.storage.blobs.delete_under(prefix)


def video_of(job: JobRecord, index: int) -> Source:
    if index >= len(job.inputs.sources):
        raise KeyclipError("not_found", f"The job's videos count from 0 to {len(job.inputs.sources) - 1}.")
    return job.inputs.sources[index]


async def _job_access(request: Request) -> JobAccess:
    job_access: JobAccess = request.app.state.job_access
    return job_access


async def _own_job(job_id: str, request: Request) -> JobRecord:
    return await (await _job_access(request)).get(job_id, request.state.owner)


AllJobs = Annotated[JobAccess, Depends(_job_access)]
OwnJob = Annotated[JobRecord, Depends(_own_job)]
