"""Redis, the store, two gateways and nine workers, each on a node of its own and started again if it dies."""

import os
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil
import redis

from benchmarks.many_hosts.network import Network, Node
from harness.seaweedfs import BUCKET, SeaweedFs
from harness.servers import wait_until
from keyclip.settings import Settings
from keyclip_cli.serve.redis_server import redis_command

# Two captioners would not fit in the memory of a small machine.
REPLICAS = {"gateway": 2, "features": 2, "speech": 2, "classifier": 2, "renderer": 2, "captioner": 1}
API_KEYS = ("first-key-of-the-fault-run", "second-key-of-the-fault-run")
_START_S = 900


class Host:
    def __init__(self, role: str, node: Node, command: Sequence[object], variables: Mapping[str, str], log: Path):
        self.role, self.node, self.name = role, node, log.stem
        self._command, self._variables, self._log = node.command("nice", *command), variables, log
        self._is_closing = threading.Event()
        self._process = self._start()
        self._supervisor = threading.Thread(target=self._restart_until_closed)
        self._supervisor.start()

    def processes(self) -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            return [self._process, *self._process.children(recursive=True)]
        return []

    def kill_all(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        self._is_closing.set()
        while self._supervisor.is_alive():
            self.kill_all()
            self._supervisor.join(0.1)

    def _start(self) -> psutil.Popen:
        with self._log.open("ab") as log:
            # Away from the checkout, whose packages would hide the installed ones.
            return psutil.Popen(
                self._command, env=self._variables, cwd=self._log.parent, stdout=log, stderr=log, process_group=0
            )

    def _restart_until_closed(self) -> None:
        while True:
            self._process.wait()
            self.kill_all()  # As a container ends with its first process.
            if self._is_closing.wait(1):
                return
            self._process = self._start()


@dataclass(frozen=True)
class Hosts:
    redis: Host
    store: Host
    services: list[Host]
    settings: Settings
    """With which the benchmark itself reads Redis and the store."""

    @property
    def gateway_urls(self) -> list[str]:
        return [f"http://{host.node.address}:8000" for host in self.services if host.role == "gateway"]

    def wait_until_ready(self) -> None:
        wait_until(lambda: all(httpx.get(f"{url}/readyz").is_success for url in self.gateway_urls), _START_S)


@contextmanager
def running_hosts(folder: Path, logs: Path, installs: Mapping[str, Path]) -> Iterator[Hosts]:
    """`installs` has a Python environment for each extra. The hosts share no folder but that of the models."""
    with Network() as network, ExitStack() as stack:
        redis_node, store_node = network.add_node("redis"), network.add_node("store")
        (folder / "store").mkdir()
        store = SeaweedFs(folder / "store", store_node.address)
        own_redis = redis_command(Settings(data_dir=folder), folder / "redis.sock")
        listening = ["--port", 6379, "--bind", redis_node.address, "--protected-mode", "no"]
        redis_url, blob_url = f"redis://{redis_node.address}", f"s3://{BUCKET}/keyclip"
        for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
            del os.environ[name]
        os.environ.update(store.variables)
        shared = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
            "KEYCLIP_REDIS_URL": redis_url,
            "KEYCLIP_BLOB_URL": blob_url,
            "KEYCLIP_API_KEYS": ",".join(API_KEYS),
            "KEYCLIP_FEATURE_PROCESSES": "1",
            "KEYCLIP_LOG_LEVEL": "INFO",
        }

        def start(role: str, name: str, node: Node, command: Sequence[object]) -> Host:
            (home := folder / name).mkdir(exist_ok=True)
            own = {"KEYCLIP_DATA_DIR": str(home), "TMPDIR": str(home)}
            host = Host(role, node, command, shared | own, logs / f"{name}.log")
            stack.callback(host.close)
            return host

        def start_service(role: str, name: str) -> Host:
            node = network.add_node(name)
            arguments = ["gateway", f"--host={node.address}"] if role == "gateway" else ["worker", role]
            return start(role, name, node, [installs[role] / "bin/keyclip", *arguments])

        stack.enter_context(network.joined())
        redis_host = start("redis", "redis", redis_node, [*own_redis, *listening])
        store_host = start("store", "store", store_node, store.command)
        wait_until(redis.Redis.from_url(redis_url).ping)
        services = [start_service(role, f"{role}-{n + 1}") for role, count in REPLICAS.items() for n in range(count)]
        store.make_bucket()
        hosts = Hosts(redis_host, store_host, services, Settings(redis_url=redis_url, blob_url=blob_url))
        hosts.wait_until_ready()
        yield hosts
