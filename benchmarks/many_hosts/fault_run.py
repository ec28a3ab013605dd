"""Puts a mix of jobs through many hosts while it kills and partitions them, and then checks all that is left."""

import json
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.many_hosts.audit import Audit
from benchmarks.many_hosts.faults import Faults
from benchmarks.many_hosts.hosts import API_KEYS, REPLICAS, running_hosts
from benchmarks.many_hosts.job_kinds import KINDS, write_videos
from benchmarks.many_hosts.users import Users
from harness.extra_installs import install_extras
from harness.measurement import print_header, print_row
from keyclip import download_models
from keyclip.pipeline.table import STEPS_BY_NAME

_JOBS_AT_ONCE = 16
_SETTLING_S = 180
_USERS_CHECKS = (
    "refused or unanswered requests",
    "lost jobs or files",
    "stuck jobs",
    "failed jobs",
    "changed results",
    "wrong search answers",
)


@dataclass(frozen=True)
class Load:
    """Kills and partitions are spread evenly over the jobs. After `minutes`, no more jobs are begun."""

    jobs: int
    kills: int
    partitions: int
    minutes: float
    seed: int


def run(load: Load, commit: str, scratch: Path, installs: Path, logs: Path) -> bool:
    """Whether every check passed."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it too leaves nothing behind.
    for folder in (source := scratch / "source", videos := scratch / "videos", logs):
        folder.mkdir(parents=True)
    root = Path(__file__).parents[2]
    archive = subprocess.run(["git", "archive", commit], cwd=root, stdout=subprocess.PIPE, check=True).stdout
    subprocess.run(["tar", "x"], cwd=source, input=archive, check=True)
    environments = install_extras(source, REPLICAS, installs)
    write_videos(videos)
    download_models()  # The hosts reach no model hub.
    with running_hosts(scratch, logs, environments) as hosts, Users(hosts.gateway_urls, API_KEYS, videos) as users:
        _say("Making one undisturbed job of each kind.")
        for are_recuts in (False, True):
            _for_each(users.learn_result, [name for name, kind in KINDS.items() if bool(kind.parent) == are_recuts])
        with Faults(hosts, load.seed) as faults:
            _put_through(load, users, faults)
        hosts.wait_until_ready()
        checks = _check(users, Audit(hosts, users.accepted))
    counts = dict(sorted(users.done.items()))
    counts |= {f"kills: {role}": count for role, count in faults.kills.items()}
    counts |= {f"partitions from {side}": count for side, count in faults.partitions.items()}
    _report(counts | _logged_counts(logs), checks, users.problems)
    return not users.problems


def _put_through(load: Load, users: Users, faults: Faults) -> None:
    deadline_s, running = time.monotonic() + 60 * load.minutes, set[Future[None]]()
    with _threads() as threads:
        for number in range(1, load.jobs + 1):
            if time.monotonic() > deadline_s:
                break
            running.add(threads.submit(users.do_job, f"{load.seed} {number}"))
            for fault, total in ((faults.kill, load.kills), (faults.cut_off, load.partitions)):
                for _ in range(number * total // load.jobs - (number - 1) * total // load.jobs):
                    fault()
            if len(running) == _JOBS_AT_ONCE:
                ended, running = wait(running, return_when=FIRST_COMPLETED)
                for job in ended:
                    job.result()
            if number % 20 == 0:
                _say(f"{number} jobs begun, {faults.kills.total()} kills, {len(users.problems)} problems.")
        for job in running:
            job.result()


def _check(users: Users, audit: Audit) -> list[str]:
    """Returns the checks' names."""
    names = dict.fromkeys(_USERS_CHECKS)

    def expect_none(name: str, check: Callable[[], Iterable[str]], within_s: float = _SETTLING_S) -> None:
        deadline_s, names[name] = time.monotonic() + within_s, None
        while (found := list(check())) and time.monotonic() < deadline_s:
            time.sleep(2)
        for detail in found:
            users.note(name, detail)
        _say(f"{name}: {len(found)}")

    def expect_tidy_and_in_step() -> None:
        expect_none("differences between the index and the jobs", audit.index_differences)
        audit.hasten_trash()
        expect_none("trash that is not emptied", audit.trash)
        expect_none("orphaned blobs", audit.orphaned_blobs, 30)
        expect_none("orphaned keys in Redis", audit.orphaned_keys, 30)

    expect_none("stuck jobs", audit.unfinished_jobs)
    expect_none("workers that no longer listen", audit.deaf_workers)
    expect_tidy_and_in_step()
    expect_none("jobs made twice, or back after a delete", audit.surplus_jobs, 0)
    expect_none("result files written after their job's end", audit.late_writes, 0)
    kept = [job for job in users.accepted if not job.is_deleted]
    _for_each(users.check, kept)
    users.done["stored at the end: jobs"] = len(kept)
    users.done["stored at the end: blobs"] = len(audit.blobs())
    users.done["stored at the end: indexed documents"] = audit.indexed_documents()
    _say("Deleting every job, after which the store must be empty.")
    _for_each(users.delete, kept)
    expect_tidy_and_in_step()
    return list(names)


def _logged_counts(logs: Path) -> dict[str, int]:
    """They show that the faults met work."""
    lines = []
    for log in logs.iterdir():
        for line in log.read_text(errors="replace").splitlines():
            with suppress(ValueError):
                lines += [json.loads(line)] if line.startswith("{") else []
    messages = Counter(line["message"] for line in lines)
    tasks = [line for line in lines if line["message"] == "Task ended"]
    return {
        "tasks that ended": len(tasks),
        f"steps that ran, of {len(STEPS_BY_NAME)}": len({task["step"] for task in tasks} & STEPS_BY_NAME.keys()),
        "tasks queued again": messages["Task queued again"],
        "tasks postponed for the store": sum(task["error"] == "unavailable" for task in tasks),
        "tasks given up to another worker, or for a job that had ended": messages["Task given up"],
    }


def _report(counts: dict[str, int], checks: list[str], problems: list[tuple[str, str]]) -> None:
    print_header("What", "Count")
    for name, count in (counts | {check: sum(name == check for name, _ in problems) for check in checks}).items():
        print_row(name[0].upper() + name[1:], count)


@contextmanager
def _threads() -> Iterator[ThreadPoolExecutor]:
    """After a failure or Ctrl-C, the hosts are stopped without a wait for the jobs."""
    threads = ThreadPoolExecutor(_JOBS_AT_ONCE)
    try:
        yield threads
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _for_each[T](action: Callable[[T], object], values: Iterable[T]) -> None:
    with _threads() as threads:
        list(threads.map(action, values))


def _say(text: str) -> None:
    print(time.strftime("%H:%M:%S"), text, file=sys.stderr, flush=True)
