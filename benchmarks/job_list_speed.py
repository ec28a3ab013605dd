"""Times the job list and the web page with few stored jobs and with many. They copy one real job, under other names."""

import uuid
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median

import redis
from playwright.sync_api import Browser

from benchmarks.command_curl_and_client_drivers import curl
from harness import measurement
from harness.chromium import chromium
from harness.servers import serving
from keyclip.client import Client
from keyclip.engines.celery.job_store import JobStore
from keyclip.errors import given
from keyclip.options import Options
from keyclip.schemas.job import JobRecord, now

_FEW_JOBS, _ROUNDS = 10, 5


def run(video: Path, many: int, scratch: Path) -> None:
    with serving(scratch / "data") as server, Client(server.url) as client, chromium() as browser:
        records = JobStore(redis.Redis.from_url(server.redis_url))
        job = given(records.get(client.summarize(video, Options(transcribe=False, captions=False)).id))
        actions: dict[str, Callable[[], object]] = {
            "50 jobs by curl": lambda: curl(f"{server.url}/v1/jobs"),
            "All by the client": lambda: list(client.jobs()),
            "The home page": lambda: _open(browser, server.url, "a[href^='#/jobs/']"),
            "A job's page": lambda: _open(browser, f"{server.url}/#/jobs/{job.state.id}", ".track"),
        }
        measurement.print_header("Stored jobs", *(f"{title}, s" for title in actions), "Redis, MB")
        for stored, wanted in (1, _FEW_JOBS), (_FEW_JOBS, many):
            for _ in range(stored, wanted):
                _store_copy(records, job)
            times_s = [median(measurement.wall_s(action) for _ in range(_ROUNDS)) for action in actions.values()]
            measurement.print_row(wanted, *times_s, server.memory_mb("redis-server"))


def _store_copy(records: JobStore, job: JobRecord) -> None:
    state = job.state.model_copy(update={"id": uuid.uuid4().hex, "created_at": now(), "status": "running"})
    sources = [source.model_copy(update={"name": f"{state.id}.mp4"}) for source in job.inputs.sources]
    records.add(replace(job, state=state, inputs=job.inputs.model_copy(update={"sources": sources})), most_unfinished=1)
    records.update(state.id, lambda stored: setattr(stored, "status", job.state.status))


def _open(browser: Browser, url: str, awaited: str) -> None:
    """With nothing in the browser's cache."""
    with browser.new_page() as page:
        page.goto(url)
        page.locator(awaited).first.wait_for()
