"""Calls from a gateway to a worker that answers at once: a search, or a preview.

They go by Redis's channels, which store nothing, so a query never reaches its disk.
"""

import logging
import uuid
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, Field
from redis import Redis

from keyclip.engines.celery.repeating_thread import BEAT_S
from keyclip.errors import Failure, KeyclipError
from keyclip.schemas.previews import Preview
from keyclip.schemas.search import Search

log = logging.getLogger(__name__)

PREVIEW_TASK = "keyclip.preview"

_SEARCHERS = "keyclip:search:processes"
_PRESENCE_S = 3 * BEAT_S
_ANSWER, _FAILURE = b"+", b"-"


def new_channel() -> str:
    return f"keyclip:channel:{uuid.uuid4().hex}"


class Call(BaseModel):
    reply_to: str = Field(default_factory=new_channel)


class SearchCall(Call):
    owner: str
    search: Search
    job_ids: list[str] = []
    """If there are any, only their videos are searched."""


class PreviewCall(Call):
    job_id: str
    video_index: int
    wanted: Preview


def answer(redis: Redis, call: Call, work: Callable[[], bytes]) -> None:
    """Unless the caller has given up."""
    if not is_heard(redis, call.reply_to):
        return
    try:
        reply = _ANSWER + work()
    except KeyclipError as error:
        reply = _FAILURE + error.failure.model_dump_json().encode()
    except Exception:
        log.exception("A call failed")
        failure = Failure(code="internal", detail="The server failed. Its log has the cause.")
        reply = _FAILURE + failure.model_dump_json().encode()
    redis.publish(call.reply_to, reply)


def read_reply(reply: bytes) -> bytes:
    if reply.startswith(_FAILURE):
        raise Failure.model_validate_json(reply[1:]).error()
    return reply[1:]


class Searchers:
    """The channels on which processes take searches."""

    def __init__(self, redis: Redis) -> None:
        self._redis: Any = redis

    def announce(self, channel: str) -> None:
        now_s = self._redis.time()[0]
        announcement = self._redis.pipeline().zadd(_SEARCHERS, {channel: now_s + _PRESENCE_S})
        announcement.zremrangebyscore(_SEARCHERS, 0, now_s).execute()

    def ready(self) -> list[str]:
        announced = self._redis.zrangebyscore(_SEARCHERS, self._redis.time()[0], "+inf")
        return [channel.decode() for channel in announced if is_heard(self._redis, channel)]


def is_heard(redis: Any, channel: str) -> bool:
    return bool(redis.pubsub_numsub(channel)[0][1])
