"""What the routes do with jobs."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, Any

import redis.asyncio
from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool

from keyclip.errors import KeyclipError
from keyclip.job import JobRecord
from keyclip.options import Options
from keyclip.queue.dispatch import Dispatcher
from keyclip.queue.records import TIMEOUT_S, finished_channel, redis_url
from keyclip.settings import Settings
from keyclip_gateway.upload import Upload


class Jobs:
    def __init__(self, settings: Settings) -> None:
        self.dispatcher = Dispatcher(settings, patient=False)
        self.events = redis.asyncio.Redis.from_url(
            redis_url(settings), socket_connect_timeout=TIMEOUT_S, max_connections=10_000
        )

    async def submit(self, request: Request, read_options: Callable[[Mapping[str, str]], Options]) -> JobRecord:
        await run_in_threadpool(self.dispatcher.redis.ping)  # Refuse before a long upload, not after it.
        with Upload(request, self.dispatcher.context) as upload:
            received = await upload.receive()
            job = JobRecord(source=received.source, options=read_options(received.fields))
            job.timings_s["save"] = await run_in_threadpool(upload.keep, received.source)
        await run_in_threadpool(self.dispatcher.submit, job)
        return job

    async def get(self, job_id: str) -> JobRecord:
        if (job := await run_in_threadpool(self.dispatcher.records.get, job_id)) is None:
            raise KeyclipError("not_found", "There is no such job. Use the id that POST /v1/jobs returned.")
        return job

    async def wait(self, job_id: str, timeout_s: float) -> JobRecord:
        """The job once it has finished, or as it is after the timeout."""
        if timeout_s:
            async with self.events.pubsub() as events:
                # Look only once the subscription is confirmed, so that an end in between is not missed.
                await events.subscribe(finished_channel(job_id))
                await events.get_message(timeout=TIMEOUT_S)
                if (job := await self.get(job_id)).finished:
                    return job
                with suppress(TimeoutError, redis.ConnectionError):
                    async with asyncio.timeout(timeout_s):
                        await events.get_message(timeout=None)
        return await self.get(job_id)


async def _jobs(request: Request) -> Jobs:
    jobs: Jobs = request.app.state.jobs
    return jobs


JobsDependency = Annotated[Jobs, Depends(_jobs)]


def upload_form(fields: dict[str, Any]) -> dict[str, Any]:
    """OpenAPI's description of a form, which FastAPI cannot see in a route that streams its body."""
    file = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
    schema = {"type": "object", "required": ["file"], "properties": {"file": file, **fields}}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}
