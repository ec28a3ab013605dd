"""Starts `keyclip serve` on a free loopback port, for benchmarks and tests."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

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


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def serving(data_dir: Path, environment: Mapping[str, str] | None = None) -> Iterator[Server]:
    port = free_port()
    command = [*KEYCLIP, "serve", f"--port={port}", f"--data-dir={data_dir}"]
    inherited = {name: value for name, value in os.environ.items() if name != "KEYCLIP_REDIS_URL"}
    with psutil.Popen(command, env=inherited | dict(environment or {}), stdout=subprocess.PIPE, text=True) as process:
        try:
            url = f"http://127.0.0.1:{port}"
            if process.stdout is None or url not in process.stdout.readline():
                raise RuntimeError("The server did not start.")
            yield Server(url, data_dir, process)
        finally:
            if process.poll() is None:
                process.terminate()
            process.wait(60)
