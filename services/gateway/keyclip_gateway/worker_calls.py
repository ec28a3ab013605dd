"""Asks a worker for what the gateway cannot do itself, and waits for the answer."""

import hashlib
import time
from collections.abc import Callable

from fastapi import Request
from kombu.exceptions import OperationalError
from starlette.concurrency import run_in_threadpool

from keyclip.engines.celery.celery_app import queue_name
from keyclip.engines.celery.redis_connection import TIMEOUT_S
from keyclip.engines.celery.search_calls import PREVIEW_TASK, Call, PreviewCall, SearchCall, Searchers, read_reply
from keyclip.errors import CANCELED, Failure, KeyclipError
from keyclip.schemas.search import JobHits
from keyclip_gateway.job_access import JobAccess

_NO_SEARCHER = Failure(code="unavailable", detail="No speech worker is ready to search. Wait for one, or start one.")
_NO_ANSWER = Failure(code="unavailable", detail="No worker answered in time. Try again in a minute.")

_LOOK_EVERY_S = 0.1
# A worker's search process starts a moment after its other one, and again if it dies.
_SEARCHER_START_S = 30
# The first search on a host converts the models.
_SEARCH_WAIT_S = 180
_PREVIEW_WAIT_S = 50


async def search_on_worker(request: Request, jobs: JobAccess, call: SearchCall) -> JobHits:
    searchers, asked, last_ready_s = Searchers(jobs.dispatcher.redis), "", time.monotonic()

    def keep_sent() -> None:
        nonlocal asked, last_ready_s
        if ready := searchers.ready():
            last_ready_s = time.monotonic()
            if asked not in ready:
                # A key's searches all go to one process, which has its index in memory.
                asked = min(ready, key=lambda channel: hashlib.sha256(f"{channel} {call.owner}".encode()).digest())
                jobs.dispatcher.redis.publish(asked, call.model_dump_json())
        elif time.monotonic() - last_ready_s > _SEARCHER_START_S or not jobs.dispatcher.presence.ready_processes(
            "speech"
        ):
            raise _NO_SEARCHER.error()

    return JobHits.model_validate_json(await _reply(request, jobs, call, keep_sent, _SEARCH_WAIT_S))


async def preview_from_worker(request: Request, jobs: JobAccess, call: PreviewCall) -> bytes:
    """It goes before all of the worker's other tasks."""
    service, is_sent = call.wanted.service, False
    no_worker = KeyclipError("unavailable", f"No {service} worker is ready. Wait for one, or start one.")

    def keep_sent() -> None:
        nonlocal is_sent
        if not jobs.dispatcher.presence.ready_processes(service):
            raise no_worker
        if not is_sent:
            is_sent = True
            try:
                jobs.dispatcher.celery.send_task(
                    PREVIEW_TASK, kwargs=call.model_dump(), queue=queue_name(service), priority=0
                )
            except OperationalError:
                raise no_worker from None

    return await _reply(request, jobs, call, keep_sent, _PREVIEW_WAIT_S)


async def _reply(request: Request, jobs: JobAccess, call: Call, keep_sent: Callable[[], None], wait_s: float) -> bytes:
    """If the client leaves, so does this, from which the worker learns that its answer is not wanted."""
    deadline_s = time.monotonic() + wait_s
    async with jobs.async_redis.pubsub() as replies:
        await replies.subscribe(call.reply_to)
        await replies.get_message(timeout=TIMEOUT_S)  # Its confirmation. A reply before that would be lost.
        while time.monotonic() < deadline_s and not jobs.is_stopping():
            await run_in_threadpool(keep_sent)
            if reply := await replies.get_message(ignore_subscribe_messages=True, timeout=_LOOK_EVERY_S):
                return read_reply(reply["data"])
            if await request.is_disconnected():
                raise CANCELED.error()
    raise _NO_ANSWER.error()
