"""Asks a worker for what the gateway cannot do itself, and waits for the answer."""

import hashlib
import time
from collections.abc import Callable

from kombu.exceptions import OperationalError
from starlette.concurrency import run_in_threadpool

from keyclip.engines.celery.celery_app import queue_name
from keyclip.engines.celery.redis_connection import TIMEOUT_S
from keyclip.engines.celery.search_calls import THUMBNAIL_TASK, Call, SearchCall, Searchers, ThumbnailCall, read_reply
from keyclip.errors import Failure
from keyclip.schemas.search import JobHits
from keyclip_gateway.job_access import JobAccess

_NO_SEARCHER = Failure(code="unavailable", detail="No speech worker is ready to search. Wait for one, or start one.")
_NO_DECODER = Failure(code="unavailable", detail="No classifier worker is ready. Wait for one, or start one.")
_NO_ANSWER = Failure(code="unavailable", detail="No worker answered in time. Try again in a minute.")

_LOOK_EVERY_S = 0.5
# A worker's search process starts a moment after its other one, and again if it dies.
_SEARCHER_START_S = 10
# The first search on a host converts the models.
_SEARCH_WAIT_S = 180
_THUMBNAIL_WAIT_S = 30


async def search_on_worker(jobs: JobAccess, call: SearchCall) -> JobHits:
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

    return JobHits.model_validate_json(await _reply(jobs, call, keep_sent, _SEARCH_WAIT_S))


async def thumbnail_from_worker(jobs: JobAccess, call: ThumbnailCall) -> bytes:
    """From the classifier, which decodes keyframes too. It goes before all of its other tasks."""
    is_sent = False

    def keep_sent() -> None:
        nonlocal is_sent
        if not jobs.dispatcher.presence.ready_processes("classifier"):
            raise _NO_DECODER.error()
        if not is_sent:
            is_sent = True
            try:
                jobs.dispatcher.celery.send_task(
                    THUMBNAIL_TASK, kwargs=call.model_dump(), queue=queue_name("classifier"), priority=0
                )
            except OperationalError:
                raise _NO_DECODER.error() from None

    return await _reply(jobs, call, keep_sent, _THUMBNAIL_WAIT_S)


async def _reply(jobs: JobAccess, call: Call, keep_sent: Callable[[], None], wait_s: float) -> bytes:
    deadline_s = time.monotonic() + wait_s
    async with jobs.async_redis.pubsub() as replies:
        await replies.subscribe(call.reply_to)
        await replies.get_message(timeout=TIMEOUT_S)  # Its confirmation. A reply before that would be lost.
        while time.monotonic() < deadline_s and not jobs.is_stopping():
            await run_in_threadpool(keep_sent)
            if reply := await replies.get_message(ignore_subscribe_messages=True, timeout=_LOOK_EVERY_S):
                return read_reply(reply["data"])
    raise _NO_ANSWER.error()
