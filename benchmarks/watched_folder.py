"""Runs `keyclip watch` on a generated day and on copies of a camera's video."""

import csv
import os
import random
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil

from benchmarks import generated_day
from benchmarks.planted_events import PlantedEvent
from harness import measurement
from harness.servers import KEYCLIP, Server

_START = datetime(2026, 3, 14, tzinfo=UTC)

Row = dict[str, str]


def accuracy(minutes: int, event_every_s: int, spell_every_s: int, kills: int, seed: int, scratch: Path) -> None:
    """With kills, a second run with a cache of its own is compared with the first."""
    duration_s, recorder = 60 * minutes, scratch / "recorder"
    events = generated_day.plan_visible_events(duration_s, duration_s // event_every_s, seed)
    spells = generated_day.plan_spells(duration_s, spell_every_s, seed)
    generated_day.write_day(recorder / "yard", _START, duration_s, events, spells, seed)
    command = [*KEYCLIP, "watch", str(recorder), "--once", "--no-captions", "--time-zone=UTC", "-o"]
    total_s = measurement.command_s(*command[1:], scratch / "days")
    rows = _rows(scratch / "days")
    measurement.print_header("Files", "Spells", "Planted", "Found once", "Within 1 s", "False", "Seconds")
    measurement.print_row(minutes, len(spells), len(events), *_tally(events, rows), total_s)
    if kills:
        for path in recorder.rglob("*.mp4"):
            with measurement.uncached(path, scratch) as copy:
                path.write_bytes(copy.read_bytes())
        rng = random.Random(seed)
        for _ in range(kills):
            with subprocess.Popen([*command, str(scratch / "killed")], stdout=subprocess.DEVNULL) as process:
                time.sleep(total_s / (kills + 1) * rng.uniform(0.6, 1))
                if process.poll() is not None:
                    raise RuntimeError("It ended before it was killed. Give it more minutes.")
                process.kill()
        measurement.command_s(*command[1:], scratch / "killed")
        is_same = _contents(scratch / "killed") == _contents(scratch / "days")
        print(f"After {kills} kills, every file is the same: {is_same}")


def throughput(video: Path, cameras: int, flags: Sequence[str], scratch: Path) -> None:
    """The video is split into one-minute files, of which each camera has its own uncached copies."""
    (parts := scratch / "parts").mkdir()
    measurement.ffmpeg(
        "-i", video, "-c", "copy", "-f", "segment", "-segment_time", 60, "-reset_timestamps", 1, parts / "%04d.mp4"
    )
    paths = sorted(parts.iterdir())
    for camera in range(cameras):
        (folder := scratch / "recorder" / f"camera-{camera}").mkdir(parents=True)
        for number, path in enumerate(paths):
            with measurement.uncached(path, scratch) as copy:
                os.link(copy, folder / f"{_START + timedelta(minutes=number):%Y%m%d_%H%M%S}.mp4")
    command = [*KEYCLIP, "watch", str(scratch / "recorder"), "-o", str(scratch / "days"), "--once", *flags]
    done: list[tuple[float, float]] = []
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        tree, memory_mb = Server("", scratch, process), 0.0
        for line in process.stdout or ():
            if ".mp4: " in line:
                with suppress(psutil.Error):
                    memory_mb = tree.memory_mb() if len(done) % len(paths) == len(paths) - 1 else memory_mb
                done.append((time.monotonic(), memory_mb))
        ended_s = time.monotonic()
    # The first camera's worth of files pays for loading the models.
    (warm_s, warm_mb), (last_s, last_mb) = done[len(paths) - 1], done[-1]
    file_s = (last_s - warm_s) / (len(done) - len(paths))
    measurement.print_header("Files", "Seconds a file", "Cameras", "A recap, s", "MB, warm", "MB, at the end")
    measurement.print_row(len(done), file_s, 60 / file_s, (ended_s - last_s) / cameras, round(warm_mb), round(last_mb))


def _rows(output: Path) -> list[Row]:
    tables = sorted(output.glob("*/*/events.csv"))
    return [row for table in tables for row in csv.DictReader(table.read_text("utf-8-sig").splitlines())]


def _tally(events: Sequence[PlantedEvent], rows: Sequence[Row]) -> tuple[int, int, int]:
    starts_s = [(datetime.fromisoformat(row["clock"]) - _START).total_seconds() for row in rows]
    spans_s = [(start_s, start_s + float(row["length_s"])) for start_s, row in zip(starts_s, rows, strict=True)]
    hits = [[span for span in spans_s if span[0] < event.end_s + 1 and event.start_s < span[1]] for event in events]
    once = [(event, own[0][0]) for event, own in zip(events, hits, strict=True) if len(own) == 1]
    punctual = sum(abs(event.start_s - start_s) <= 1 for event, start_s in once)
    return len(once), punctual, len(set(spans_s).difference(*hits))


def _contents(output: Path) -> dict[Path, bytes]:
    shown = (path for path in output.glob("[!.]*/**/[!.]*") if path.is_file())
    return {path.relative_to(output): path.read_bytes() for path in shown}
