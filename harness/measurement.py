"""Clocks and gauges that the benchmarks share."""

import os
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.servers import KEYCLIP
from keyclip.client import Client
from keyclip.options import Options
from keyclip.schemas.job import Job


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)], check=True)


def wall_s(action: Callable[[], object]) -> float:
    started_s = time.monotonic()
    action()
    return time.monotonic() - started_s


def decode_s(video: Path) -> float:
    """D, the yardstick."""
    return wall_s(lambda: ffmpeg("-i", video, "-f", "null", "-"))


def command_s(*arguments: object) -> float:
    command = [*KEYCLIP, *map(str, arguments)]
    return wall_s(lambda: subprocess.run(command, check=True, capture_output=True))


@contextmanager
def uncached(video: Path, scratch: Path) -> Iterator[Path]:
    """A copy with other bytes and the same frames, so that no cache knows it. MP4 readers skip a `free` box."""
    copy = scratch / f"uncached-{os.urandom(4).hex()}{video.suffix}"
    shutil.copyfile(video, copy)
    with copy.open("ab") as file:
        file.write(b"\0\0\0\x18free" + os.urandom(16))
        file.flush()
        os.fsync(file.fileno())  # Or writing it out would slow whatever is timed next.
    try:
        yield copy
    finally:
        copy.unlink()


def timed_job(client: Client, video: Path, scratch: Path, options: Options | None = None) -> tuple[float, Job]:
    """Seconds from the start of the upload to the result. By default, any narration is not transcribed."""
    with uncached(video, scratch) as copy:
        started_s = time.monotonic()
        job = client.summarize(copy, options or Options(transcribe=False))
        return time.monotonic() - started_s, job


def stage_s(job: Job, stage: str) -> float:
    return job.result.timings_s[stage] if job.result else float("nan")


@contextmanager
def sampling(gauge: Callable[[], float], every_s: float = 0.5) -> Iterator[list[float]]:
    """Reading memory costs processor time, so time nothing meanwhile."""
    samples, stop = [gauge()], threading.Event()

    def loop() -> None:
        while not stop.wait(every_s):
            samples.append(gauge())

    thread = threading.Thread(target=loop)
    thread.start()
    try:
        yield samples
    finally:
        stop.set()
        thread.join()


def print_row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def print_header(*titles: str) -> None:
    print_row(*titles)
    print_row(*["---"] * len(titles))
