"""Keeps the search process running for as long as its speech worker does."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from keyclip.errors import given
from keyclip.settings import Settings

log = logging.getLogger(__name__)

_RESTART_AFTER_S = 2


@contextmanager
def search_process_running(settings: Settings, metrics_dir: Path) -> Iterator[None]:
    process, is_stopping = _start(settings, metrics_dir), threading.Event()

    def restart_when_stopped() -> None:
        nonlocal process
        while (status := process.wait()) is not None and not is_stopping.wait(_RESTART_AFTER_S):
            log.warning("The search process ended with status %s, and is being started again.", status)
            process = _start(settings, metrics_dir)

    threading.Thread(target=restart_when_stopped, daemon=True).start()
    try:
        yield
    finally:
        is_stopping.set()
        process.kill()  # Its writes are whole or not at all.
        process.wait()


def _start(settings: Settings, metrics_dir: Path) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", "keyclip.engines.celery.search_process", str(os.getpid()), str(metrics_dir)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE)
    with suppress(BrokenPipeError), given(process.stdin) as pipe:
        pipe.write(f"{settings.model_dump_json(exclude={'webhook_secret'})}\n".encode())
    return process
