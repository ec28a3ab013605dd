"""A data folder of the first release opens whole. That server was killed with two jobs unfinished.

answers.json in the folder holds what it said of each job, and the checksums of the files that it served.
"""

import hashlib
import json
import tarfile

import httpx
import pytest

from harness.servers import serving, wait_until
from keyclip.client import Client
from keyclip.settings import Settings
from keyclip_cli.serve import conda_download
from keyclip_cli.serve.redis_server import REDIS_PACKAGE
from tests.support.repository_paths import STORED
from tests.support.stored_samples import holds

KEY = "stored-key"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with tarfile.open(STORED / "data-folder-1.tar.xz") as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("released"), filter="data")
    return folder


@pytest.fixture(scope="module")
def answers(folder):
    return json.loads((folder / "answers.json").read_text())


@pytest.fixture(scope="module")
def url(folder):
    conda_download.fetch(
        REDIS_PACKAGE, Settings().cache_dir / "redis"
    )  # An older one on PATH could not read the folder.
    with serving(folder, {"KEYCLIP_API_KEYS": KEY}) as server:
        yield server.url


@pytest.fixture(scope="module")
def client(url):
    with Client(url, KEY) as started:
        yield started


def test_every_job_is_listed_and_those_that_had_ended_are_as_they_were(client, url, answers):
    stored = answers["jobs"].values()
    assert sorted(job.id for job in client.jobs()) == sorted(job["id"] for job in stored)
    ended = [job for job in stored if job["finished_at"]]
    assert sorted({job["status"] for job in ended}) == ["canceled", "failed", "succeeded"]
    for job in ended:
        now = httpx.get(f"{url}/v1/jobs/{job['id']}", headers={"X-API-Key": KEY}).json()
        assert holds(now, job | {"progress": {"stage": job["progress"]["stage"]}})


def test_files_are_served_unchanged(client, answers):
    assert len(answers["sha256"]) == 5
    for name, checksums in answers["sha256"].items():
        job_id = answers["jobs"][name]["id"]
        assert "summary.json" in checksums
        assert {path: hashlib.sha256(client.file(job_id, path)).hexdigest() for path in checksums} == checksums


def test_unfinished_jobs_finish(client, answers):
    rendering, queued = (client.wait(answers["jobs"][name]["id"]) for name in ("rendering", "queued"))
    assert [(clip.start_s, clip.own_caption) for clip in rendering.result.clips] == [(1.8, True), (4, False)]
    assert rendering.result.clips[0].caption == "Our temple."
    assert [client.file(job.id, "reel.mp4")[4:8] for job in (rendering, queued)] == [b"ftyp", b"ftyp"]


def test_stored_jobs_are_measured_again_for_search_and_stay_as_they_were(client, url, answers):
    before = list(client.jobs())
    wait_until(
        lambda: (
            "waiting_videos" not in httpx.get(f"{url}/v1/search?q=a", headers={"X-API-Key": KEY}, timeout=200).json()
        ),
        300,
    )
    said = client.search("a volcano erupts")[0]
    assert (said.kind, said.job_id) == ("said", answers["jobs"]["transcribed"]["id"])
    hits = client.search("Our temple.")
    assert {(hit.kind, hit.text) for hit in hits} >= {("text", "Our temple.")}
    assert "seen" in {hit.kind for hit in client.search("a Chinese temple")}
    assert all(client.thumbnail(hit).startswith(b"\xff\xd8") for hit in hits)
    assert list(client.jobs()) == before


def test_jobs_can_be_recut_and_keep_their_corrections(client, answers):
    ids = {name: job["id"] for name, job in answers["jobs"].items()}
    for name in ("corrected", "chosen again"):
        clips = [{"start_s": 1, "end_s": 3.5}, {"start_s": 4, "end_s": 6}]
        temple, flower = client.wait(client.recut(ids[name], clips=clips, reel=False).id).result.clips
        assert (temple.caption, flower.own_caption) == ("Our temple.", False)
    assert (
        "rises through the rock"
        in client.wait(client.recut(ids["transcribed"], query="volcano").id).result.clips[0].speech
    )
    assert len(client.wait(client.recut(ids["combined"], duration="4").id).result.videos) == 2


def test_a_repeated_upload_still_finds_its_job(client, url, answers, tmp_path):
    stored, video = answers["jobs"]["finished"], tmp_path / "walk.mp4"
    video.write_bytes(httpx.get(f"{url}/v1/jobs/{stored['id']}/videos/0", headers={"X-API-Key": KEY}).content)
    options = client.get(stored["id"]).options
    assert client.submit(video, options, idempotency_key="walk").id == stored["id"]
