"""Runs what is left of a study. Videos are made between batches of requests, never beside one."""

import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import httpx
import psutil

from harness import measurement
from harness.servers import Server, serving, wait_until
from keyclip.errors import KeyclipError
from keyclip_cli.terminal import say, warn
from loadtest.locust_user import Load, Swarm
from loadtest.request_plan import Draw, RequestPlan
from loadtest.request_results import RequestRow, save_rows, unfinished
from loadtest.segment_pool import SEGMENT_S, SEGMENTS, Pool, bytes_per_s
from loadtest.target_server import Target
from loadtest.video_splicing import write_video

SCRATCH = "scratch"
# A video is on disk twice, here and in the server. Its sound, features and reel are less than a third copy.
_COPIES = 3
# A new server's first job is slow, which would make one user look worse than two. It gets no row.
_WARM_UP = Draw(number=0, users=1, video_s=5, beam_width=1)
_OWN_SERVER = dict.fromkeys(("KEYCLIP_API_KEYS", "KEYCLIP_BLOB_URL"), "") | {"KEYCLIP_LOG_LEVEL": "ERROR"}


@dataclass(frozen=True)
class Limits:
    hours: float
    disk_gb: float
    request_s: float


def videos_at_once(plan: RequestPlan, folder: Path, limits: Limits) -> int:
    room_bytes = min(limits.disk_gb * 1e9, shutil.disk_usage(folder).free)
    pool_bytes, video_bytes = (bytes_per_s(plan.height) * s for s in (SEGMENTS * SEGMENT_S, _COPIES * plan.longest_s))
    if room_bytes < (needed_bytes := pool_bytes + video_bytes * plan.levels()[-1][0].users):
        detail = f"This study needs {needed_bytes / 1e9:.2f} GB. Raise --max-disk-gb, or free some space."
        raise KeyclipError("disk_full", detail)
    return int((room_bytes - pool_bytes) / video_bytes) if plan.profile == "concurrent" else 1


def run(plan: RequestPlan, folder: Path, rows: list[RequestRow], target: Target | None, limits: Limits) -> None:
    """Adds to `rows`, and to their file, as each request ends. Without a target it starts a server."""
    deadline_s, most = time.monotonic() + 3600 * limits.hours, videos_at_once(plan, folder, limits)
    pool, passing = Pool(plan, folder / SCRATCH / "segments"), folder / SCRATCH / "passing"

    def record(row: RequestRow) -> None:
        if row.number == _WARM_UP.number:
            return
        rows.append(row)
        save_rows(folder, rows)
        say(f"{row.number}/{plan.requests}: {row.video_s:.0f} s of video, {row.outcome} in {row.total_s:.2f} s")

    def batches() -> Iterator[list[Draw]]:
        while time.monotonic() < deadline_s and (left := unfinished(plan, rows)):
            yield left[:most]

    with ExitStack() as cleanup:
        shutil.rmtree(passing, ignore_errors=True)
        cleanup.callback(shutil.rmtree, passing, ignore_errors=True)
        if target:
            _delete_jobs(plan, target)  # It also shows at once that the server and the key are right.
            cleanup.callback(_tidy_up, plan, target)
        say(f"Files of footage: {len(pool.footage)}. The first requests wait for segments of it to be encoded.")
        loaded = target or _own(cleanup.enter_context(serving(passing / "server", _OWN_SERVER)))
        load = Load(loaded, record, limits.request_s, deadline_s)
        swarm = Swarm(load)
        for batch in chain([] if target else [[_WARM_UP]], batches()):
            for draw in batch:
                write_video(video := passing / f"{plan.job_prefix}{draw.number}.mp4", draw, plan.seed, pool)
                load.videos.append((draw, video))
            _await_ready(loaded)
            swarm.run(batch[0].users)
    measurement.print_header("Call, as Locust counted it in this run", "Count", "Refused or failed", "Median, ms")
    for calls in swarm.environment.stats.entries.values():
        measurement.print_row(
            f"{calls.method} {calls.name}", calls.num_requests, calls.num_failures, calls.median_response_time
        )


def _own(server: Server) -> Target:
    return Target(server.url, memory_mb=server.memory_mb if psutil.LINUX else None)


def _await_ready(target: Target) -> None:
    """A server that has gone ends the run, rather than failing every request that is left."""
    try:
        wait_until(lambda: httpx.get(f"{target.url}/readyz").is_success)
    except TimeoutError:
        raise KeyclipError("unavailable", f"{target.url} is not ready. Its /readyz says why.") from None


def _delete_jobs(plan: RequestPlan, target: Target) -> None:
    with target.client() as client:
        for job in [job for job in client.jobs() if job.name.startswith(plan.job_prefix)]:
            client.delete(job.id)


def _tidy_up(plan: RequestPlan, target: Target) -> None:
    try:
        _delete_jobs(plan, target)
    except KeyclipError:
        warn(f"Jobs named {plan.job_prefix}* may be left on the server. The next run deletes them.")
