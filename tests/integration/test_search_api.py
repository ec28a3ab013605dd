"""GET /v1/search, with a gateway, workers and two keys."""

import io
import json
import shutil

import httpx
import numpy as np
import pytest
from PIL import Image

from harness.servers import Cluster, serving, wait_until
from keyclip.client import Client
from keyclip.options import Options
from keyclip.schemas.summary import Summary
from tests.support.problem_responses import problem
from tests.support.searchable_videos import files_holding, scenes
from tests.support.synthetic_videos import drifting, photo

FLOWER, TEMPLE = "an orange flower", "a Chinese temple"
QUICK = Options(captions=False, reel=False)


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    return scenes(folder / "garden.mp4", "portrait", "flower"), scenes(folder / "trip.mp4", "china")


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("keyed"), {"KEYCLIP_API_KEYS": "mine,theirs"}) as server:
        yield server


@pytest.fixture
def client(keyed):
    with Client(keyed.url, "mine") as mine:
        yield mine
        for job in list(mine.jobs()):
            mine.delete(job.id)


@pytest.fixture
def http(keyed):
    with httpx.Client(base_url=keyed.url, headers={"X-API-Key": "mine"}, timeout=200) as started:
        yield started


def indexed(server):
    return list(server.data_dir.glob("search/server/*/pictures.lance/data/*"))


def test_a_job_is_found_as_soon_as_it_has_succeeded_and_only_by_its_key(client, http, keyed, videos):
    job = client.summarize(videos[0], QUICK)
    answer = http.get("/v1/search", params={"q": FLOWER}).json()
    (hit,) = answer.pop("hits")
    expected = {"video": "garden.mp4", "start_s": 6, "end_s": 12, "kind": "seen", "job_id": job.id}
    assert (answer, {name: hit[name] for name in expected}) == ({}, expected)
    colour = np.asarray(Image.open(io.BytesIO(http.get(hit["thumbnail"]).content))).mean(axis=(0, 1))
    assert colour == pytest.approx(drifting("flower", 9, (320, 180)).mean(axis=(0, 1)), abs=8)
    assert "max-age" in http.get(hit["thumbnail"]).headers["cache-control"], "it is only a keyframe"
    theirs = {"X-API-Key": "theirs"}
    assert http.get("/v1/search", params={"q": FLOWER, "all": True, "jobs": job.id}, headers=theirs).json() == {
        "hits": []
    }
    assert problem(http.get(hit["thumbnail"], headers=theirs)) == (404, "not_found")
    assert problem(http.post("/v1/search/reel", json={"hits": [hit]}, headers=theirs)) == (404, "not_found")
    assert problem(httpx.get(f"{keyed.url}/v1/search?q=a")) == (401, "unauthorized")
    Image.fromarray(photo("flower")).save(picture := io.BytesIO(), "JPEG")
    assert [(hit.start_s, hit.end_s) for hit in client.search(like=picture.getvalue())] == [(6, 12)]


def test_recuts_give_one_hit_and_only_their_present_captions(client, keyed, videos):
    def recut(job, caption):
        return client.wait(client.recut(job.id, clips=[{"start_s": 1, "end_s": 4, "caption": caption}]).id)

    first = client.summarize(videos[1], QUICK)
    captioned = recut(first, "Grandmother's quokkaword birthday")
    client.wait(client.recut(first.id, duration="3").id)
    assert len(client.search(TEMPLE)) == 1
    (hit,) = client.search("quokkaword birthday")
    assert (hit.kind, hit.start_s, hit.end_s, hit.job_id) == ("text", 1, 4, captioned.id)
    wait_until(lambda: files_holding(keyed.data_dir / "search", "quokkaword"))
    recut(captioned, "")
    assert client.search("quokkaword birthday") == []
    wait_until(lambda: not files_holding(keyed.data_dir / "search", "quokkaword"))


def test_a_deleted_job_is_never_found_and_leaves_the_disk(client, keyed, videos):
    garden, trip, again = (client.summarize(video, QUICK) for video in (*videos, videos[1]))
    wait_until(lambda: indexed(keyed))
    client.delete(garden.id)
    client.delete(again.id)
    assert {hit.job_id for hit in client.search(FLOWER, all=True)} == {trip.id}
    client.delete(trip.id)
    assert client.search(TEMPLE, all=True) == []
    wait_until(lambda: not any(keyed.data_dir.glob("search/server/*")))


def test_searches_go_on_while_a_lost_or_damaged_index_is_made_again(client, keyed, videos):
    def damage():
        for path in indexed(keyed):
            path.write_bytes(b"damage")

    job = client.summarize(videos[1], QUICK)
    for harm in (lambda: shutil.rmtree(keyed.data_dir / "search"), damage, keyed.processes("search_process")[0].kill):
        wait_until(lambda: client.search(TEMPLE) and [path for path in indexed(keyed) if path.stat().st_size > 100])
        harm()
        assert [hit.job_id for hit in client.search(TEMPLE)] == [job.id]


def test_a_search_does_not_wait_for_the_speech_workers_tasks(client, keyed, videos):
    job = client.summarize(videos[1], QUICK)
    _, at_work = keyed.processes("worker speech")
    at_work.suspend()
    try:
        assert [hit.job_id for hit in client.search(TEMPLE)] == [job.id]
    finally:
        at_work.resume()


def test_the_command_uploads_once_searches_under_its_paths_and_cuts_a_reel(keyclip, client, keyed, videos, tmp_path):
    def search(*arguments):
        result = keyclip("search", *arguments, "--json", "--server", keyed.url, KEYCLIP_API_KEY="mine")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)["hits"]

    assert {hit["video"] for hit in search(TEMPLE, videos[0].parent, "--all")} == {"garden.mp4", "trip.mp4"}
    assert (search(TEMPLE, videos[0]), len(list(client.jobs()))) == ([], 2)
    hits = search(TEMPLE, "--all", "--limit=2", "-o", tmp_path)
    reel = Summary.model_validate_json((tmp_path / "summary.json").read_bytes())
    clips = [(reel.videos[clip.video].name, clip.start_s, clip.end_s) for clip in reel.clips]
    assert clips == [(hit["video"], hit["start_s"], hit["end_s"]) for hit in hits]
    assert (clips[0][0], (tmp_path / "reel.mp4").read_bytes()[4:8]) == ("trip.mp4", b"ftyp")


def test_bad_requests_are_refused_and_any_text_is_only_a_query(client, http, videos):
    client.summarize(videos[1], QUICK)
    for query in ("", "q=", "q=%20", "q=a&limit=0", f"q={'a' * 1001}", "q=a&jobs=x"):
        assert problem(http.get(f"/v1/search?{query}")) == (422, "invalid_option")
    assert problem(http.post("/v1/search", content=b"no picture")) == (422, "invalid_picture")
    assert problem(http.post("/v1/search", content=bytes(20_000_001))) == (413, "upload_too_large")
    assert problem(http.post("/v1/search/reel", json={"hits": []})) == (422, "invalid_option")
    for text in ("' OR 1=1 --", 'text:"a" AND (', "\0", "\N{TULIP}"):
        assert {hit.video for hit in client.search(text, all=True)} == {"trip.mp4"}


def test_with_no_speech_worker_the_answer_is_503(tmp_path):
    with Cluster(tmp_path) as cluster:
        response = httpx.get(f"{cluster.gateway()[0]}/v1/search?q=bees", timeout=60)
    assert problem(response) == (503, "unavailable")
    assert "speech worker" in response.json()["detail"]
