"""Services that share only Redis and an S3 store, which is SeaweedFS on loopback."""

import io
import os
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest

from harness.seaweedfs import SeaweedFs
from harness.servers import Cluster, wait_until
from keyclip.client import Client
from keyclip.engines.celery.redis_lease import LeaseLostError
from keyclip.errors import KeyclipError
from keyclip.media.demuxer import VideoFile
from keyclip.media.frame_reader import FrameReader
from keyclip.media.probe import probe
from keyclip.options import Options
from keyclip.retrieval.entries import Entry
from keyclip.schemas.job import SERVICES
from keyclip.settings import Settings
from keyclip.storage.fenced_store import FencedStore
from keyclip.storage.s3 import S3Store
from keyclip.storage.search_index import SearchIndex
from keyclip.storage.search_index_writer import IndexWriter
from tests.support.synthetic_videos import write_video


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    store = SeaweedFs(home := tmp_path_factory.mktemp("s3"))
    with pytest.MonkeyPatch.context() as patch, Cluster(home / "redis") as cluster:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in store.variables.items():
            patch.setenv(name, value)
        cluster.callback(cluster.start(store.command, home / "weed.log").kill)
        store.make_bucket()
        yield cluster


def keys(prefix):
    return [meta["path"] for page in S3Store("s3://store")._bucket.list(prefix) for meta in page]


def test_two_gateways_and_workers_with_no_common_folder(cluster, tour, tmp_path, summarize):
    S3Store("s3://store").write("media/é tour.mp4", tour.read_bytes())
    shared = {
        "KEYCLIP_BLOB_URL": "s3://store/keyclip",
        "KEYCLIP_SOURCE_PREFIXES": "s3://store/media",
        "KEYCLIP_FEATURE_PROCESSES": "1",
    }
    for index, service in enumerate([*SERVICES, "features", "speech"]):
        cluster.worker(service, KEYCLIP_DATA_DIR=str(tmp_path / str(index)), **shared)
    urls = [cluster.gateway(KEYCLIP_DATA_DIR=str(tmp_path / name), **shared)[0] for name in "ab"]
    expected = summarize(tour, captions=True, reel=True).clips
    with Client(urls[0]) as one, Client(urls[1]) as other:
        jobs = [one.submit(tour), one.submit("s3://store/media/é tour.mp4", Options(), in_place=True)]
        for job in jobs:
            assert other.wait(job.id).result.clips == expected
        wait_until(lambda: any("pictures.lance" in key for key in keys("keyclip/search")))
        hits = one.search("an orange flower")
        assert {(hit.job_id, hit.start_s) for hit in hits} == {(job.id, 24) for job in jobs}
        assert other.thumbnail(hits[0]).startswith(b"\xff\xd8")
        for job in jobs:
            assert other.file(job.id, "summary.vtt").startswith(b"WEBVTT")
            other.delete(job.id)
        for outside in ("s3://store/media/../keyclip/x", "s3://store/media2/x"):
            with pytest.raises(KeyclipError, match="not under"):
                one.submit(outside, in_place=True)
    wait_until(lambda: not keys("keyclip/search"))
    assert (keys("keyclip"), len(keys("media")), list(tmp_path.iterdir())) == ([], 1, [])


def test_writers_that_lost_their_lock_lose_no_commit(cluster):
    """Each commit is a conditional PUT, so of two that want one version, one tries again."""
    index = SearchIndex(S3Store("s3://store/commits"), "s3://store/commits", "index")
    entries = [Entry("seen", 0, 2, "", np.ones(8))]
    IndexWriter(index).add({0: entries})
    writers = [IndexWriter(index) for _ in range(4)]
    with ThreadPoolExecutor(len(writers)) as threads:
        list(threads.map(lambda number: writers[number - 1].add({number: entries}), (1, 2, 3, 4)))
    assert (sorted(index.open().documents), index.open().tables["pictures"].count_rows()) == ([0, 1, 2, 3, 4], 5)
    IndexWriter(index).remove({1, 2})
    assert len(keys("commits/index/pictures.lance/data")) == len(keys("commits/index/documents.lance/data")) == 1


def test_a_blob_appears_whole_or_not_at_all(cluster):
    store, data = S3Store("s3://store/whole"), os.urandom(25_000_000)

    def write(key, fail):
        with store.create(key) as file:
            file.write(data)
            if fail:
                raise EOFError

    write("good", fail=False)
    with pytest.raises(EOFError):
        write("broken", fail=True)
    assert (keys("whole"), store.read("good") == data) == (["whole/good"], True)


@pytest.mark.parametrize("size_bytes", [100, 1_000_000])
@pytest.mark.parametrize("has_earlier", [False, True])
def test_a_write_that_arrives_after_its_lease_has_passed_on_replaces_nothing(cluster, size_bytes, has_earlier):
    store, key, confirmations = S3Store("s3://store/fenced"), f"{size_bytes}-{has_earlier}", []
    if has_earlier:
        store.write(key, b"left by a worker that died")

    def confirm():
        confirmations.append(key)
        if len(confirmations) == 1 + has_earlier:  # The request that follows is held up in the network.
            FencedStore(store, lambda: None).write(key, b"newer")
        elif len(confirmations) > 1 + has_earlier:
            raise LeaseLostError

    with pytest.raises(LeaseLostError):
        FencedStore(store, confirm).write(key, bytes(size_bytes))
    assert store.read(key) == b"newer"


class Counting:
    def __init__(self, bucket):
        self.bucket, self.head, self.fetched_bytes = bucket, bucket.head, 0

    def get_range(self, *arguments, **options):
        self.fetched_bytes += len(data := self.bucket.get_range(*arguments, **options))
        return data


def test_a_chunk_reads_only_the_index_and_its_own_bytes(cluster, tmp_path):
    rng, store = np.random.default_rng(0), S3Store("s3://store/ranges")
    noisy = write_video(
        tmp_path / "noisy.mp4",
        lambda t: rng.integers(0, 256, (180, 320, 3), np.uint8),
        200,
        fps=5,
        options={"preset": "ultrafast", "g": "10"},
    )
    store.write("video", noisy.read_bytes())
    file = VideoFile(lambda: store.open("video"), Settings())
    video = probe(file, io.BytesIO())
    store._bucket = Counting(store._bucket)
    assert len(list(FrameReader(file, video).samples(101, 111, (32, 18)))) == 51
    assert store._bucket.fetched_bytes < noisy.stat().st_size * 0.2


def test_a_resumable_upload_is_joined_in_the_bucket_and_leaves_no_pieces(cluster, tmp_path):
    (video := tmp_path / "large.mp4").write_bytes(content := np.random.default_rng(0).bytes(33 << 20))
    with Cluster(tmp_path / "own", {"KEYCLIP_BLOB_URL": "s3://store/resumed"}) as own:
        with Client(url := own.gateway()[0]) as client:
            job = client.submit(video)
        assert httpx.get(f"{url}/v1/jobs/{job.id}/videos/0").content == content
        wait_until(lambda: len(keys("resumed/")) == 1)
