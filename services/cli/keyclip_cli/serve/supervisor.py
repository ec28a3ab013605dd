"""Keeps a set of programs running, and lets none of them outlive this process."""

import os
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass

from keyclip.errors import KeyclipError

_DRAIN_S = 30


@dataclass
class _Program:
    command: list[str]
    process: subprocess.Popen[bytes]


class Supervisor:
    def __init__(self, environment: dict[str, str]) -> None:
        self._environment = os.environ | environment
        self._programs: dict[str, _Program] = {}
        # It leads the programs' process group, and kills the group when its input closes. Even SIGKILL of this
        # process does that. The group also keeps Ctrl-C from reaching Redis before the workers have finished.
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", "read _; kill -9 0"], stdin=subprocess.PIPE, process_group=0
        )

    def start(self, name: str, command: list[str]) -> None:
        process = subprocess.Popen(
            command, env=self._environment, stdin=subprocess.DEVNULL, process_group=self._watchdog.pid
        )
        self._programs[name] = _Program(command, process)

    def exited(self) -> list[str]:
        return [name for name, program in self._programs.items() if program.process.poll() is not None]

    def check_none_exited(self) -> None:
        if names := self.exited():
            raise KeyclipError("unavailable", f"The {names[0]} stopped while starting. Its messages say why.")

    def restart(self, name: str) -> None:
        self.start(name, self._programs[name].command)

    def close(self) -> None:
        """Let workers finish their steps, then stop what was started first. A second Ctrl-C stops all at once."""
        processes = [program.process for program in self._programs.values()]
        try:
            _stop(processes[1:])
            _stop(processes[:1])
        finally:
            self._watchdog.communicate()
            for process in processes:
                process.wait()


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    deadline_s = time.monotonic() + _DRAIN_S
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(deadline_s - time.monotonic(), 0))
