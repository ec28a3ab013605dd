"""What an S3 store's refusals, outages and slowness do to uploads and jobs."""

import io
import os

import httpx
import numpy as np
import pytest

from harness.servers import Cluster, wait_until
from keyclip.client import Client
from keyclip.engines.celery.worker_presence import Presence
from keyclip.errors import KeyclipError
from keyclip.media.demuxer import VideoFile
from keyclip.media.probe import probe
from keyclip.options import Options
from keyclip.settings import Settings
from keyclip.storage import in_place_sources, s3
from keyclip.storage.s3 import S3Store
from tests.support.faulty_s3_server import STALL, STALL_IN_BODY, FaultyS3
from tests.support.problem_responses import problem
from tests.support.synthetic_videos import stamped, write_video

METHODS = ("GET", "HEAD", "PUT", "POST")
SMALL, ONE_PART, TWO_PARTS = 100, 1_000_000, 22_000_000


@pytest.fixture
def store(monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    with FaultyS3() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server
    in_place_sources._bucket.cache_clear()


def failure_of(call, *arguments):
    with pytest.raises(KeyclipError) as raised:
        call(*arguments)
    return raised.value.failure


@pytest.mark.parametrize(
    ("answer", "code", "words"),
    [
        ((301, "PermanentRedirect"), "store_refused", "AWS_REGION"),
        ((400, "ExpiredToken"), "store_refused", "ExpiredToken"),
        ((403, "AccessDenied"), "store_refused", "credentials"),
        ((404, "NoSuchBucket"), "store_refused", "no such bucket"),
        ((400, "RequestTimeout"), "unavailable", "not answering"),
        ((503, "SlowDown"), "unavailable", "not answering"),
        ((507, "StorageFull"), "disk_full", "full"),
    ],
)
def test_an_answer_means_the_same_to_every_call(store, answer, code, words):
    blobs, store.faults = S3Store("s3://bucket"), {"GET": answer, "PUT": answer}
    failures = [failure_of(blobs.write, "key", bytes(size)) for size in (SMALL, ONE_PART, TWO_PARTS)]
    failures += [failure_of(blobs.read, "key"), failure_of(blobs.delete_under, "key")]
    assert [(failure.code, words in failure.detail) for failure in failures] == [(code, True)] * 5


def test_an_endpoint_without_tls_that_is_not_allowed_is_no_outage(store, monkeypatch):
    monkeypatch.delenv("AWS_ALLOW_HTTP")
    assert "AWS_ALLOW_HTTP" in failure_of(S3Store("s3://bucket").write, "key", b"data").detail


@pytest.mark.parametrize(
    ("status", "code"),
    [(403, "source_missing"), (404, "source_missing"), (301, "store_refused"), (400, "store_refused")],
)
def test_a_source_is_missing_only_if_the_store_may_mean_that(store, status, code):
    store.faults = {"HEAD": (status, "")}
    assert (
        failure_of(in_place_sources.fingerprint, "s3://bucket/a.mp4", Settings(source_prefixes="s3://bucket")).code
        == code
    )


def test_a_stall_is_an_outage_to_every_call(store, monkeypatch):
    monkeypatch.setattr(s3, "_SILENCE_S", 1)
    monkeypatch.setattr(s3, "_RETRY_FOR_S", 0)
    blobs, store.objects["/bucket/key"] = S3Store("s3://bucket"), b"data"
    store.faults = {"GET": STALL_IN_BODY}
    failures = [failure_of(blobs.read, "key")]
    store.faults = dict.fromkeys(METHODS, STALL)
    failures += [failure_of(blobs.write, "key", bytes(size)) for size in (SMALL, TWO_PARTS)]
    assert [failure.code for failure in failures] == ["unavailable"] * 3


@pytest.mark.parametrize("name", ["noisy.mp4", "noisy.mkv"])
def test_an_outage_in_the_middle_of_a_video_is_not_its_end(store, tmp_path, name):
    rng = np.random.default_rng(0)
    video = write_video(tmp_path / name, lambda t: rng.integers(0, 256, (180, 320, 3), np.uint8), 8, fps=5)
    blobs, store.objects["/bucket/video"] = S3Store("s3://bucket"), video.read_bytes()
    for sound_reads in range(4):
        store.sound_reads, store.faults = sound_reads, {"GET": (400, "RequestTimeout")}
        assert failure_of(probe, VideoFile(lambda: blobs.open("video"), Settings()), io.BytesIO()).code == "unavailable"


def test_a_part_may_take_over_half_a_minute(store):
    store.delay_s, data = 31, os.urandom(TWO_PARTS)
    S3Store("s3://bucket").write("key", data)
    assert store.objects["/bucket/key"] == data


def test_jobs_wait_out_a_stall_and_fail_at_a_refusal(store, tmp_path):
    video = write_video(tmp_path / "small.mp4", stamped, 2)
    settings = {"KEYCLIP_BLOB_URL": "s3://bucket", "KEYCLIP_FEATURE_PROCESSES": "1", "KEYCLIP_DECODER_DEADLINE_S": "10"}
    with Cluster(tmp_path / "data", settings) as cluster, Client(url := cluster.gateway()[0]) as client:
        job = client.submit(video, Options(captions=False))
        store.faults = {"PUT": (404, "NoSuchBucket")}
        assert problem(httpx.post(f"{url}/v1/jobs", files={"file": b"video"})) == (503, "store_refused")

        store.faults = {"GET": STALL}
        worker = cluster.worker("features")
        wait_until(lambda: Presence(cluster.redis).ready_processes("features"))
        processes = worker.children()
        wait_until(lambda: worker.children() != processes or client.get(job.id).progress.waiting)
        assert worker.children() == processes
        assert (
            client.get(job.id).progress.waiting == "The blob store is not answering. The job goes on once it is back."
        )

        store.faults = {"PUT": (403, "AccessDenied")}
        assert client.get(job.id, wait_s=60).error.code == "store_refused"
