"""Whether the service has a Redis that takes jobs and keeps them, and workers to do them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from keyclip.diagnosis.findings import Finding, note, ok, problem
from keyclip.install.fetched_programs import installed_redis
from keyclip.schemas.job import SERVICES
from keyclip.settings import Settings

_PROBE_KEY = "keyclip:doctor"


def check_redis(settings: Settings) -> Iterator[Finding]:
    if settings.redis_url:
        yield from _check_shared(settings)
    elif program := installed_redis(settings):
        yield ok("redis", f"`keyclip serve` starts its own Redis, {program}.")
    else:
        advice = "`keyclip serve` fetches one at its first start. `keyclip download` fetches it now."
        yield note("redis", "There is no Redis yet. Only the service needs one.", advice)


def _check_shared(settings: Settings) -> Iterator[Finding]:
    """The URL is never shown, as it can hold a password."""
    import redis

    from keyclip.engines.celery.redis_connection import connect

    try:
        with connect(settings, patient=False) as client:
            client.set(_PROBE_KEY, "", px=1)
            yield ok("redis", "The Redis that KEYCLIP_REDIS_URL names answers, and can be written.")
            yield _check_workers(client)
            with suppress(redis.ResponseError):  # Some hosted services refuse INFO.
                yield from _check_durability(client.info())
    except ValueError, TypeError:
        yield problem("redis", "KEYCLIP_REDIS_URL is no URL of a Redis.", "Write it as redis://HOST:6379.")
    except redis.AuthenticationError:
        advice = "Give the right one in KEYCLIP_REDIS_URL, as in redis://:PASSWORD@HOST:6379."
        yield problem("redis", "Redis wants another password.", advice)
    except redis.ResponseError as error:
        advice = "Point KEYCLIP_REDIS_URL at a primary that has memory and disk to spare."
        yield problem("redis", f"Redis refuses a write: {str(error).rstrip('.')}.", advice)
    except redis.RedisError as error:
        advice = "Start it, or correct KEYCLIP_REDIS_URL. Without that variable, `keyclip serve` starts its own."
        yield problem("redis", f"Redis does not answer: {str(error).rstrip('.')}.", advice)


def _check_workers(client: Any) -> Finding:
    from keyclip.engines.celery.worker_presence import Presence

    if absent := [service for service in SERVICES if not Presence(client).ready_processes(service)]:
        advice = f"Jobs wait for them. Start each, as in `keyclip worker {absent[0]}`, or all with `keyclip serve`."
        return note("redis", f"No worker is ready for: {', '.join(absent)}.", advice)
    return ok("redis", "Every service has a worker that is ready.")


def _check_durability(info: dict[str, Any]) -> Iterator[Finding]:
    if not info.get("aof_enabled", True):
        yield note("redis", "A restart of Redis would lose the latest jobs.", "Start it with `appendonly yes`.")
    if info.get("maxmemory") and info.get("maxmemory_policy") != "noeviction":
        yield note("redis", "Redis drops jobs when its memory is full.", "Set `maxmemory-policy noeviction`.")
