"""No job is lost, whatever dies, and none holds up the others."""

import json
import os
import shutil
import subprocess
from datetime import timedelta

import httpx
import pytest
import redis

from benchmarks import random_process_kills
from harness.measurement import uncached
from harness.servers import Cluster, serving, wait_until
from keyclip.client import Client
from keyclip.engines.celery.dispatch import Dispatcher, lease_key
from keyclip.engines.celery.job_store import JobStore
from keyclip.engines.celery.worker_presence import Presence
from keyclip.errors import KeyclipError
from keyclip.options import Options
from keyclip.pipeline import state_machine
from keyclip.schemas.job import now
from keyclip.schemas.summary import REEL_FILE
from keyclip.settings import Settings
from tests.support.problem_responses import problem
from tests.support.simulated_jobs import World
from tests.support.synthetic_videos import drifting, flat, panning, speech, stamped, write_video

NO_CAPTIONS = Options(captions=False, reel=False, transcribe=False)


@pytest.fixture(scope="module")
def long_video(tmp_path_factory):
    return write_video(
        tmp_path_factory.mktemp("long") / "long.mp4", panning, 1800, fps=1, options={"preset": "ultrafast", "g": "5"}
    )


def running_tasks(store, job_id, step=None):
    job = JobStore(store).state(job_id)
    tasks = state_machine.open_tasks(job) if step in (None, job.step.name) else []
    return [task for task in tasks if store.exists(lease_key(task))]


def test_random_kills_lose_and_change_nothing(tmp_path):
    video = write_video(tmp_path / "flower.mp4", lambda t: drifting("flower", t), 12, sound=speech(12))
    with serving(tmp_path / "data") as server:
        tally = random_process_kills.run(server, [video], tmp_path, jobs=5, kills=5, seed=1)
    assert len(tally.kills) == 5
    assert (tally.lost, tally.unfinished, tally.different) == (0, 0, 0)


def test_a_short_job_overtakes_a_long_one_which_cancel_then_stops(server, long_video, tour, tmp_path):
    store = redis.Redis.from_url(server.redis_url)

    def chunks_done():
        record = JobStore(store).state(long.id)
        return record.next_task - record.first_task - len(record.tries) if record.step.name == "measure" else -1

    with Client(server.url) as client, uncached(tour, tmp_path) as short:
        long = client.submit(long_video)
        wait_until(lambda: chunks_done() >= 0)
        before = chunks_done()
        client.summarize(short, NO_CAPTIONS)
        assert 0 <= chunks_done() - before <= 2 * len(server.processes("worker features")[1:])

        wait_until(lambda: running_tasks(store, long.id))
        steps = running_tasks(store, long.id)
        assert client.cancel(long.id).status == "canceled"
        wait_until(lambda: not store.exists(*map(lease_key, steps)), 30)
        assert store.keys(f"*{long.id}*")
        client.delete(long.id)
        wait_until(lambda: not store.keys(f"*{long.id}*") and not list(server.data_dir.rglob(long.id)), 30)


@pytest.fixture
def small_cluster(tmp_path):
    """One feature process and a classifier."""
    with Cluster(
        tmp_path / "data", {"KEYCLIP_FEATURE_PROCESSES": "1", "KEYCLIP_SOURCE_PREFIXES": str(tmp_path)}
    ) as cluster:
        cluster.worker("classifier")
        cluster.worker("renderer")
        with Client(cluster.gateway()[0]) as client:
            yield cluster, client


def test_a_backlog_gives_its_first_result_before_its_last_job_starts(small_cluster, tmp_path):
    (cluster, client), video, ids = small_cluster, write_video(tmp_path / "short.mp4", stamped, 1), []
    for _ in range(40):
        with uncached(video, tmp_path) as copy:
            ids.append(client.submit(copy, NO_CAPTIONS).id)
    cluster.worker("features")
    first, *_, last = map(client.wait, ids)
    assert first.finished_at < last.started_at


def test_a_video_that_kills_its_worker_fails_after_three_tries_and_others_go_on(small_cluster, tmp_path):
    cluster, client = small_cluster
    deadly, fine = (
        client.submit(write_video(tmp_path / f"{level}.mp4", lambda t, level=level: flat(level), 1), NO_CAPTIONS)
        for level in (0, 9)
    )
    stored = tmp_path / "data/blobs" / JobStore(cluster.redis).get(deadly.id).inputs.sources[0].key
    stored.unlink()
    os.mkfifo(stored)  # Opening it hangs, until the deadline kills the process.
    cluster.worker("features", log := tmp_path / "features.log", KEYCLIP_DECODER_DEADLINE_S="1")
    assert client.wait(fine.id).status == "succeeded"
    with pytest.raises(KeyclipError, match="probe step crashed or hung 3 times"):
        client.wait(deadly.id)
    entries = [json.loads(line) for line in log.read_text().splitlines() if "exited with" in line]
    assert {(entry["level"], entry["service"]) for entry in entries} == {("ERROR", "features")}


def test_sigterm_lets_a_step_finish_and_a_changed_source_fails_its_job(small_cluster, long_video, tmp_path):
    cluster, client = small_cluster
    changing = client.submit(write_video(tmp_path / "growing.mp4", stamped, 1), in_place=True)
    write_video(tmp_path / "growing.mp4", stamped, 2)
    job, log = client.submit(long_video), tmp_path / "features.log"
    worker = cluster.worker("features", log)
    wait_until(lambda: running_tasks(cluster.redis, job.id, "measure"))
    worker.terminate()
    assert worker.wait(60) == 0
    record = JobStore(cluster.redis).state(job.id)
    assert record.next_task - record.first_task > len(record.tries)
    assert set(record.tries.values()) == {0}
    assert f'"job_id": "{job.id}"' in log.read_text()
    assert client.get(changing.id).error.code == "source_changed"


def test_a_worker_goes_on_after_redis_dies_under_its_acknowledgement(small_cluster, long_video, tour):
    cluster, client = small_cluster
    job, worker = client.submit(long_video), cluster.worker("features")
    wait_until(lambda: running_tasks(cluster.redis, job.id, "measure"))
    worker.suspend()  # Its pool finishes the step, which it can then only acknowledge to a dead Redis.
    wait_until(lambda: not running_tasks(cluster.redis, job.id))
    client.cancel(job.id)
    cluster.redis_process.kill()
    cluster.redis_process.wait()
    worker.resume()
    cluster.start(cluster.redis_process.args)
    wait_until(cluster.redis.ping)
    assert client.get(client.submit(tour, NO_CAPTIONS).id, wait_s=90).status == "succeeded"


def test_a_worker_without_its_model_leaves_steps_to_a_healthy_one(small_cluster, tmp_path):
    cluster, client = small_cluster
    for folder in (Settings().cache_dir / "models").glob("*-*/"):
        (copy := tmp_path / "emptied/models" / folder.name).parent.mkdir(parents=True, exist_ok=True)
        copy.mkdir() if folder.name.startswith("detector") else copy.symlink_to(folder)
    cluster.worker("features", log := tmp_path / "broken.log", KEYCLIP_CACHE_DIR=str(tmp_path / "emptied"))
    cluster.worker("features")
    wait_until(
        lambda: "The models cannot be loaded" in log.read_text() and Presence(cluster.redis).ready_processes("features")
    )
    job = client.submit(write_video(tmp_path / "small.mp4", stamped, 12), NO_CAPTIONS)
    assert client.get(job.id, wait_s=60).status == "succeeded"
    assert "left to another worker" in log.read_text()


def test_without_redis_the_answer_is_503_and_nothing_is_kept(tmp_path):
    with Cluster(tmp_path) as cluster:
        url, _ = cluster.gateway()
        cluster.redis_process.kill()
        assert problem(httpx.post(f"{url}/v1/jobs", files={"file": b"video"})) == (503, "unavailable")
        assert problem(httpx.get(f"{url}/v1/jobs/0")) == (503, "unavailable")
    assert [path for path in (tmp_path / "blobs").rglob("*") if path.is_file()] == []


@pytest.fixture
def small_disk(tmp_path):
    (blobs := tmp_path / "data/blobs").mkdir(parents=True)
    if subprocess.run(
        ["sh", "-c", 'mount -t tmpfs -o size=2m tmpfs "$0"', blobs], capture_output=True, check=False
    ).returncode:
        pytest.skip("needs the right to mount a small file system")
    yield blobs
    subprocess.run(["umount", "--lazy", blobs], check=True)


def test_a_full_disk_refuses_uploads_and_only_delays_accepted_jobs(small_disk, small_cluster, tmp_path):
    cluster, client = small_cluster
    (large := tmp_path / "large").write_bytes(bytes(3_000_000))
    with pytest.raises(KeyclipError) as refusal:
        client.submit(large)
    assert (refusal.value.code, [path for path in small_disk.rglob("*") if path.is_file()]) == ("disk_full", [])

    job, log = client.submit(write_video(tmp_path / "small.mp4", stamped, 2), NO_CAPTIONS), tmp_path / "features.log"
    with pytest.raises(OSError, match="No space"):
        (small_disk / "filler").write_bytes(bytes(3_000_000))
    cluster.worker("features", log)
    wait_until(lambda: "disk_full" in log.read_text())
    wait_until(lambda: client.get(job.id).progress.waiting)
    assert client.get(job.id).progress.waiting == "The server's disk is full. The job goes on once there is space."
    (small_disk / "filler").unlink()
    done = client.wait(job.id)
    assert (bool(done.result.clips), done.progress.waiting) == (True, None)


def test_a_paused_job_is_not_queued_again_before_its_time(tmp_path):
    with Cluster(tmp_path) as cluster:
        dispatcher = Dispatcher(Settings(redis_url=cluster.environment["KEYCLIP_REDIS_URL"]), patient=False)
        for began_s, ended_s in ((-1000, 0), (-1000, -500)):
            (task_id,) = state_machine.open_tasks((job := World().job()).state)
            for at_s in (began_s, ended_s):
                at = now() + timedelta(seconds=at_s)
                state_machine.postpone(job.state, task_id, "The disk is full.", at, wasted_s=100)
            dispatcher.jobs.add(job, most_unfinished=2)
        assert list(dispatcher.unattended_tasks()) == [task_id]


def test_a_reel_is_made_after_the_cache_folder_is_deleted(tmp_path):
    with Cluster(tmp_path / "data", {"KEYCLIP_FEATURE_PROCESSES": "1"}) as cluster:
        cluster.worker("features")
        cluster.worker("classifier")
        cluster.worker("renderer", KEYCLIP_CACHE_DIR=str(cache := tmp_path / "cache"))
        wait_until(lambda: Presence(cluster.redis).ready_processes("renderer"))
        shutil.rmtree(cache, ignore_errors=True)
        with Client(cluster.gateway()[0]) as client:
            job = client.summarize(write_video(tmp_path / "small.mp4", stamped, 2), Options(captions=False))
    assert REEL_FILE in job.result.files
