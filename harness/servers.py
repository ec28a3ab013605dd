"""Starts `keyclip serve`, or single services, on free loopback ports, for benchmarks and tests."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import httpx
import psutil
import redis

from keyclip.settings import Settings
from keyclip_cli.serve.redis_server import redis_command

KEYCLIP = [str(Path(sys.executable).with_name("keyclip"))]


@dataclass(frozen=True)
class Server:
    url: str
    data_dir: Path
    process: psutil.Popen

    def processes(self, named: str = "") -> list[psutil.Process]:
        """The server's live descendants whose command line holds `named`."""
        found = []
        for child in self.process.children(recursive=True):
            try:
                if child.status() != psutil.STATUS_ZOMBIE and named in " ".join(child.cmdline()):
                    found.append(child)
            except psutil.NoSuchProcess:
                continue
        return found

    def memory_mb(self, named: str = "") -> float:
        """Proportional set size, which counts shared pages once. Linux only."""
        total_bytes = 0
        for process in self.processes(named) if named else [self.process, *self.processes()]:
            with suppress(psutil.NoSuchProcess):
                total_bytes += process.memory_full_info().pss
        return total_bytes / 1e6

    @cached_property
    def redis_url(self) -> str:
        return self.processes("gateway")[0].environ()["KEYCLIP_REDIS_URL"]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def serving(data_dir: Path, environment: Mapping[str, str] | None = None, log: Path | None = None) -> Iterator[Server]:
    port = free_port()
    command = [*KEYCLIP, "serve", f"--port={port}", f"--data-dir={data_dir}"]
    inherited = {name: value for name, value in os.environ.items() if name != "KEYCLIP_REDIS_URL"}
    variables = inherited | dict(environment or {})
    with (
        log.open("wb") if log else nullcontext() as stderr,
        psutil.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=stderr, text=True) as process,
    ):
        try:
            url = f"http://127.0.0.1:{port}"
            if process.stdout is None or url not in process.stdout.readline():
                raise RuntimeError("The server did not start.")
            yield Server(url, data_dir, process)
        finally:
            stop(process)


def wait_until(condition: Callable[[], object], timeout_s: float = 120) -> None:
    """A server that does not answer yet counts as false."""
    deadline_s = time.monotonic() + timeout_s
    while time.monotonic() < deadline_s:
        with suppress(httpx.TransportError, redis.RedisError):
            if condition():
                return
        time.sleep(0.05)
    raise TimeoutError(f"Still not so after {timeout_s} s.")


class Cluster(ExitStack):
    """A Redis, and services that are started one by one, as on separate hosts."""

    def __init__(self, folder: Path, environment: Mapping[str, str] | None = None) -> None:
        super().__init__()
        redis_socket = Path(self.enter_context(tempfile.TemporaryDirectory())) / "redis.sock"
        self.environment = {"KEYCLIP_REDIS_URL": f"unix://{redis_socket}", "KEYCLIP_DATA_DIR": str(folder)}
        self.environment |= environment or {}
        self.redis = redis.Redis(unix_socket_path=str(redis_socket))
        self.redis_process = self.start(redis_command(Settings(data_dir=folder), redis_socket))
        wait_until(self.redis.ping)

    def start(self, command: list[str], log: Path | None = None, **environment: str) -> psutil.Popen:
        stderr = self.enter_context(log.open("wb")) if log else None
        process = psutil.Popen(command, env=os.environ | self.environment | environment, stderr=stderr)
        self.callback(stop, process)
        return process

    def worker(self, service: str, log: Path | None = None, **environment: str) -> psutil.Popen:
        return self.start([*KEYCLIP, "worker", service], log, **environment)

    def gateway(self, log: Path | None = None, **environment: str) -> tuple[str, psutil.Popen]:
        port = free_port()
        process = self.start([*KEYCLIP, "gateway", f"--port={port}"], log, **environment)
        wait_until(lambda: httpx.get(f"http://127.0.0.1:{port}/livez").is_success)
        return f"http://127.0.0.1:{port}", process


def stop(process: psutil.Popen) -> None:
    if process.poll() is None:
        process.terminate()
    try:
        process.wait(40)
    except psutil.TimeoutExpired:
        process.kill()
        raise
