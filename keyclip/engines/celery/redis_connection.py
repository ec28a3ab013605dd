"""Connections to Redis."""

from redis import Redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry

from keyclip.errors import KeyclipError
from keyclip.settings import Settings

TIMEOUT_S = 5


def redis_url(settings: Settings) -> str:
    if settings.redis_url is None:
        raise KeyclipError("invalid_setting", "Set KEYCLIP_REDIS_URL, or use `keyclip serve`, which starts a Redis.")
    return settings.redis_url


def connect(settings: Settings, *, patient: bool) -> Redis:
    """A patient client waits out a restart of Redis, as workers should. The gateway would rather answer 503."""
    retry = Retry(ConstantBackoff(0.5), retries=-1) if patient else Retry(ConstantBackoff(0), retries=1)
    return Redis.from_url(redis_url(settings), socket_timeout=TIMEOUT_S, socket_connect_timeout=TIMEOUT_S, retry=retry)
