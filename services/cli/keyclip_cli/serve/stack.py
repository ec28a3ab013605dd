"""`keyclip serve`: Redis, the gateway and every worker, on this machine."""

import signal
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import httpx
import redis
from filelock import FileLock, Timeout

from keyclip.engines.celery.redis_connection import connect
from keyclip.engines.celery.worker_presence import Presence
from keyclip.errors import KeyclipError
from keyclip.monitoring.multiprocess_metrics import private_folder
from keyclip.pipeline.step_runner import fetch_models
from keyclip.schemas.job import SERVICES
from keyclip.settings import ENV_PREFIX, Settings
from keyclip_cli.serve.redis_recovery import trim_unwritten_ends
from keyclip_cli.serve.redis_server import last_words, redis_command, redis_folder
from keyclip_cli.serve.supervisor import Supervisor
from keyclip_cli.terminal import say, warn
from keyclip_gateway.listener import listen

_REACHED_AT = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_SET_BY_SERVE = ("redis_url", "data_dir", "model")
_REDIS = "Redis server"
_KEYCLIP = [sys.executable, "-P", "-m", "keyclip_cli"]


def serve(settings: Settings, host: str, port: int) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell starts background jobs with it ignored.
    listen(settings, host, port).close()
    for service in SERVICES:
        fetch_models(service, settings)
    with suppress(KeyboardInterrupt), ExitStack() as cleanup:
        redis_socket = None
        if settings.redis_url is None:
            _lock_data_dir(settings.data_dir, cleanup)
            # Not in the data folder, as a socket's path may be only about 100 bytes long.
            redis_socket = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="keyclip-"))) / "redis.sock"
            settings = settings.model_copy(update={"redis_url": f"unix://{redis_socket}"})
        environment = {f"{ENV_PREFIX}{name.upper()}": str(getattr(settings, name)) for name in _SET_BY_SERVE}
        environment[f"{ENV_PREFIX}METRICS_PORT"] = ""  # The gateway serves the workers' metrics.
        metrics_dir = f"--metrics-dir={cleanup.enter_context(private_folder())}"
        supervisor = cleanup.enter_context(closing(Supervisor(environment)))
        if redis_socket:
            _start_redis(settings, redis_socket, supervisor)
            _wait_for_redis(settings, supervisor)
            with connect(settings, patient=False) as client:
                Presence(client).forget_all()
        elif not _redis_answers(settings):
            raise KeyclipError("unavailable", "The Redis that KEYCLIP_REDIS_URL names does not answer.")
        supervisor.start("gateway", [*_KEYCLIP, "gateway", f"--host={host}", f"--port={port}", metrics_dir])
        for service in SERVICES:
            supervisor.start(f"{service} worker", [*_KEYCLIP, "worker", service, metrics_dir])

        url = str(httpx.URL(scheme="http", host=_REACHED_AT.get(host, host), port=port))
        _wait_until(lambda: _is_ready(url), supervisor)
        say(f"Keyclip is ready at {url} with its data in {settings.data_dir}. Ctrl-C stops it.")
        while True:
            time.sleep(1)
            for name in supervisor.exited():
                warn(f"The {name} stopped, and is being started again.")
                if name == _REDIS and redis_socket:
                    warn(last_words(settings))
                    _start_redis(settings, redis_socket, supervisor)  # Its program may have gone with the cache.
                else:
                    supervisor.restart(name)


def _start_redis(settings: Settings, socket: Path, supervisor: Supervisor) -> None:
    for copy in trim_unwritten_ends(redis_folder(settings)):
        warn(
            "Redis's append-only file ended in zeros, as after a power cut. "
            f"They are cut off, and all that was written before them is kept. The file as it was is {copy}"
        )
    supervisor.start(_REDIS, redis_command(settings, socket))


def _wait_for_redis(settings: Settings, supervisor: Supervisor) -> None:
    try:
        _wait_until(lambda: _redis_answers(settings), supervisor)
    except KeyclipError:
        raise KeyclipError("unavailable", f"The {_REDIS} stopped while starting. {last_words(settings)}") from None


def _lock_data_dir(data_dir: Path, cleanup: ExitStack) -> None:
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        cleanup.enter_context(FileLock(data_dir / "serve.lock", timeout=0))
    except Timeout:
        raise KeyclipError("unavailable", f"Another server uses {data_dir}. Choose another with --data-dir.") from None


def _wait_until(condition: Callable[[], bool], supervisor: Supervisor) -> None:
    while not condition():
        supervisor.check_none_exited()
        time.sleep(0.2)


def _redis_answers(settings: Settings) -> bool:
    with suppress(redis.RedisError), connect(settings, patient=False) as client:
        return bool(client.ping())
    return False


def _is_ready(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/readyz", trust_env=False, verify=False).is_success
    return False
