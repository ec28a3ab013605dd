"""Times the job list, the library and a search with few stored videos and with many: copies of one real job."""

import time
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
from harness.servers import serving, wait_until
from keyclip.client import Client
from keyclip.engines.celery.job_store import JobStore
from keyclip.errors import given
from keyclip.options import Options
from keyclip.pipeline.artifact_keys import ArtifactKeys
from keyclip.pipeline.step import Part
from keyclip.schemas.job import JobRecord, now, results_prefix
from keyclip.schemas.search import JobHits

_FEW_JOBS, _ROUNDS = 10, 5
_QUERY = "people on a street"
_INDEXING_S = 3600


def run(video: Path, many: int, scratch: Path) -> None:
    with serving(scratch / "data") as server, Client(server.url) as client, chromium() as browser:
        records = JobStore(redis.Redis.from_url(server.redis_url))
        job = given(records.get(client.summarize(video, Options(transcribe=False, captions=False)).id))
        actions: dict[str, Callable[[], object]] = {
            "50 jobs by curl": lambda: curl(f"{server.url}/v1/jobs"),
            "All by the client": lambda: list(client.jobs()),
            "A name that no video has": lambda: list(client.library("no such name")),
            "A search": lambda: client.search(_QUERY),
            "The home page": lambda: _open(browser, server.url, "a[href^='#/jobs/']"),
            "A job's page": lambda: _open(browser, f"{server.url}/#/jobs/{job.state.id}", ".track"),
        }
        measurement.print_header("Videos", *(f"{title}, s" for title in actions), "Redis, MB")
        for stored, wanted in (1, _FEW_JOBS), (_FEW_JOBS, many):
            for _ in range(stored, wanted):
                _store_copy(records, job, server.data_dir / "blobs")
            wait_until(lambda: _is_indexed(server.url), _INDEXING_S)
            times_s = [median(measurement.wall_s(action) for _ in range(_ROUNDS)) for action in actions.values()]
            measurement.print_row(wanted, *times_s, server.memory_mb("redis-server"))


def _store_copy(records: JobStore, job: JobRecord, blobs: Path) -> None:
    """It counts as another video, and has links to the job's video, results and searched artifacts."""
    state = job.state.model_copy(update={"id": uuid.uuid4().hex, "created_at": now(), "status": "running"})
    (source,) = job.inputs.sources
    own = source.model_copy(update={"name": f"{state.id}.mp4", "fingerprint": state.id, "content": state.id})
    copy = replace(job, state=state, inputs=job.inputs.model_copy(update={"sources": [own]}))
    for original, linked in zip(_blob_keys(job), _blob_keys(copy), strict=True):
        (blobs / linked).parent.mkdir(parents=True, exist_ok=True)
        (blobs / linked).hardlink_to(blobs / original)
    records.add(copy, most_unfinished=1)
    records.update(state.id, lambda stored: setattr(stored, "status", job.state.status))


def _blob_keys(job: JobRecord) -> list[str]:
    keys, wanted = ArtifactKeys(job.state.id, job.inputs, job.state.last_step, job.state.recipe), ("video", "features")
    artifacts = [keys.key(step, name, Part(0)) for step in keys.steps for name in step.writes if name in wanted]
    keyframes = [f"{results_prefix(job.state.id)}/{path}" for path in given(job.summary).keyframe_paths]
    return [job.inputs.sources[0].key, *artifacts, *keyframes]


def _is_indexed(url: str) -> bool:
    time.sleep(5)  # A search takes cores from the indexing.
    return not JobHits.model_validate_json(curl(f"{url}/v1/search?q=anything")).waiting_videos


def _open(browser: Browser, url: str, awaited: str) -> None:
    """With nothing in the browser's cache."""
    with browser.new_page() as page:
        page.goto(url)
        page.locator(awaited).first.wait_for()
