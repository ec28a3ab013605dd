"""A process that was cut off for longer than its lease changes nothing that another has taken over."""

import pytest

from harness.servers import Cluster, wait_until
from keyclip.client import Client
from keyclip.engines.celery.dispatch import Dispatcher, lease_key
from keyclip.engines.celery.job_store import JobStore
from keyclip.engines.celery.redis_lease import LeaseLostError, lock_named
from keyclip.engines.celery.search_catalog import SearchCatalog
from keyclip.engines.celery.searchable_video import VideoDescriber
from keyclip.engines.celery.task_lease import TaskLease
from keyclip.pipeline import state_machine
from keyclip.pipeline.task import Outcome, Plan
from keyclip.retrieval.documents import IndexModels
from keyclip.schemas.job import CurrentStep, now, results_prefix
from keyclip.settings import Settings
from keyclip.storage.fenced_store import FencedStore
from keyclip.storage.s3 import S3Store
from tests.support.faulty_s3_server import FaultyS3
from tests.support.simulated_jobs import World
from tests.support.synthetic_videos import stamped, write_video


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as started:
        yield started


@pytest.fixture
def dispatcher(cluster, tmp_path):
    return Dispatcher(Settings(redis_url=cluster.environment["KEYCLIP_REDIS_URL"], data_dir=tmp_path), patient=False)


def add_job(dispatcher, videos=1):
    job = World(videos).job()
    for source in job.inputs.sources:
        source.fingerprint = source.content
    return dispatcher.jobs.add(job, most_unfinished=9)


def succeed(dispatcher, job):
    nothing_left = Plan(step=CurrentStep(), tasks=[], recipe={}, duration_s=1, spent_prefixes=[])
    assert dispatcher.finish(state_machine.planning_task(job.state), Outcome(plan=nothing_left)).status == "succeeded"


def test_a_worker_whose_task_has_passed_on_stores_nothing_and_leaves_the_lease(cluster, dispatcher, tmp_path):
    with FaultyS3() as store:
        settings = store.environment | {"KEYCLIP_BLOB_URL": "s3://bucket", "KEYCLIP_FEATURE_PROCESSES": "1"}
        with Client(cluster.gateway(**settings)[0]) as client:
            job = client.submit(write_video(tmp_path / "small.mp4", stamped, 2))
        (task_id,), before = state_machine.open_tasks(dispatcher.jobs.state(job.id)), set(store.objects)
        store.delay_s = 3
        cluster.worker("features", log := tmp_path / "features.log", **settings)
        wait_until(lambda: cluster.redis.exists(lease_key(task_id)))
        cluster.redis.set(lease_key(task_id), "another worker")
        wait_until(lambda: "Task given up" in log.read_text(), 30)
        assert set(store.objects) == before != set()
    assert cluster.redis.get(lease_key(task_id)) == b"another worker"
    assert state_machine.open_tasks(dispatcher.jobs.state(job.id)) == [task_id]


def test_a_task_lease_that_only_ran_out_is_taken_again_until_the_task_is_done(dispatcher):
    job, losses = add_job(dispatcher), []
    lease = TaskLease(dispatcher, task_id := state_machine.planning_task(job.state), losses.append)
    blobs = FencedStore(dispatcher.storage.blobs, lease.confirm)
    with lease.held():
        dispatcher.redis.delete(lease_key(task_id))
        wait_until(lambda: dispatcher.redis.exists(lease_key(task_id)), 10)
        blobs.write("reel", b"in time")
        succeed(dispatcher, job)
        wait_until(lambda: losses, 10)
        with pytest.raises(LeaseLostError):
            blobs.write("reel", b"too late")
    assert blobs.read("reel") == b"in time"


def test_a_lock_that_ran_out_stays_lost(dispatcher):
    with (lock := lock_named(dispatcher.redis, "index")).held():
        assert lock.is_held()
        assert dispatcher.redis.delete("keyclip:lock:index")
        wait_until(lambda: not lock.is_held(), 10)


def test_a_late_description_does_not_bring_a_deleted_video_back(dispatcher, monkeypatch):
    succeed(dispatcher, job := add_job(dispatcher))
    cut_off, other = (SearchCatalog(dispatcher, IndexModels(Settings())) for _ in range(2))
    describe, described = VideoDescriber.describe, []

    def describe_and_lose_the_lock(describer, content):
        monkeypatch.undo()
        described.append(describe(describer, content))
        dispatcher.jobs.delete(job)
        assert dispatcher.redis.delete("keyclip:lock:search-catalog:")
        other.take_in_changes("", 5)
        return described[0]

    monkeypatch.setattr(VideoDescriber, "describe", describe_and_lose_the_lock)
    assert cut_off.take_in_changes("", 5) == 0
    assert (described[0].content, other.listing("").videos) == ("0", {})


def test_a_job_that_ends_between_the_descriptions_of_its_videos_is_described_again(dispatcher):
    job, models = add_job(dispatcher, videos=2), IndexModels(Settings())
    describer = VideoDescriber(dispatcher, models, SearchCatalog(dispatcher, models).indexing_jobs)
    assert describer.describe("0") is None
    succeed(dispatcher, job)
    assert describer.describe("1")
    assert describer.jobs_fully_described() == []
    assert describer.describe("0")
    assert describer.jobs_fully_described() == [job.state.id]


def test_changes_that_a_search_could_not_take_in_are_reported(dispatcher):
    succeed(dispatcher, add_job(dispatcher))
    catalog = SearchCatalog(dispatcher, IndexModels(Settings()))
    with lock_named(dispatcher.redis, "search-catalog:").held():
        assert catalog.take_in_changes("", 0.1) == 1
    assert catalog.take_in_changes("", 5) == 0


def test_a_write_that_arrives_after_its_job_was_cleared_away_is_deleted_later(cluster, dispatcher):
    job, trash, blobs = add_job(dispatcher), dispatcher.jobs.trash, dispatcher.storage.blobs
    dispatcher.jobs.delete(job)
    cluster.gateway()
    key = f"{results_prefix(job.state.id)}/reel.mp4"
    for within_s in (60, 2 * 3600):
        blobs.write(key, b"late")
        trash.add(trash.due(since_s=-within_s))
        wait_until(lambda: not blobs.has(key) and not trash.due(), 30)


def test_a_cancelled_or_deleted_job_ends_once(dispatcher):
    ended, jobs = [], [add_job(dispatcher) for _ in range(2)]
    store = JobStore(dispatcher.redis, lambda job: ended.append((job.id, job.status)))
    for _ in range(2):
        store.update(jobs[0].state.id, lambda job: state_machine.cancel(job, now()))
        for job in jobs:
            store.delete(job)
    assert ended == [(job.state.id, "canceled") for job in jobs]


def test_a_store_without_conditional_writes_is_asked_for_one_only_once(monkeypatch):
    with FaultyS3() as store:
        for name, value in store.environment.items():
            monkeypatch.setenv(name, value)
        store.refuses_conditions, blobs = True, FencedStore(S3Store("s3://bucket"), lambda: None)
        blobs.write("first", b"1")
        refused = store.refused_conditions
        blobs.write("second", b"2")
    assert (store.objects, store.refused_conditions) == ({"/bucket/first": b"1", "/bucket/second": b"2"}, refused)
    assert refused
