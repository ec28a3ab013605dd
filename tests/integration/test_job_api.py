"""Keys, listing, idempotency, limits, sources and deletion. No worker runs, so jobs stay as they are put."""

import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from harness.servers import Cluster, wait_until
from keyclip.client import Client, QueueFullError
from keyclip.engines.celery.job_store import JobStore
from keyclip.errors import KeyclipError
from keyclip.options import Options
from tests.support.problem_responses import problem


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("api")
    for folder in ("media", "media-private"):
        (home / folder).mkdir()
        (home / folder / "ride.mp4").write_bytes(b"ride")
    (home / "media/link.mp4").symlink_to(home / "media-private/ride.mp4")
    return home


@pytest.fixture(scope="module")
def cluster(home):
    settings = {"KEYCLIP_API_KEYS": "key-of-a, key-of-b", "KEYCLIP_SOURCE_PREFIXES": str(home / "media")}
    with Cluster(home / "data", settings | {"KEYCLIP_MAX_QUEUED_JOBS": "5"}) as started:
        yield started


@pytest.fixture(scope="module")
def url(cluster, home):
    return cluster.gateway(home / "gateway.log")[0]


@pytest.fixture
def http(url):
    with httpx.Client(base_url=url, headers={"Authorization": "Bearer key-of-a"}, timeout=30) as client:
        yield client
        for job in client.get("/v1/jobs").json()["jobs"]:
            client.delete(f"/v1/jobs/{job['id']}")


def submit(http, content=b"video", key=None, **fields):
    return http.post("/v1/jobs", files={"file": content}, data=fields, headers={"Idempotency-Key": key} if key else {})


def stored_videos(home):
    return sorted(path.read_bytes() for path in home.glob("data/blobs/videos/*/video"))


def test_a_key_is_checked_before_the_body_is_read(url):
    with socket.create_connection(("127.0.0.1", httpx.URL(url).port), timeout=10) as connection:
        connection.sendall(
            b"POST /v1/jobs HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer wrong\r\nContent-Length: 999999\r\n\r\n"
        )
        assert connection.recv(12) == b"HTTP/1.1 401"
    assert problem(httpx.get(f"{url}/v1/jobs")) == (401, "unauthorized")


def test_a_key_sees_only_its_own_jobs(http, url):
    location = submit(http).headers["location"]
    with httpx.Client(base_url=url, headers={"X-API-Key": "key-of-b"}) as other:
        assert other.get("/v1/jobs").json() == {"jobs": [], "next_cursor": None}
        for method, path in ("GET", ""), ("GET", "/files/summary.json"), ("POST", "/cancel"), ("DELETE", ""):
            assert problem(other.request(method, location + path)) == (404, "not_found")
    assert http.get(location).json()["status"] == "queued"


def test_probes_and_metrics_need_no_key_and_hold_no_users_data(http, url):
    job = submit(http).json()
    metrics = httpx.get(f"{url}/metrics").text
    assert "keyclip_unfinished_jobs 1.0" in metrics
    assert job["id"] not in metrics
    assert httpx.get(f"{url}/livez").is_success
    assert problem(httpx.get(f"{url}/readyz")) == (503, "unavailable")


@pytest.mark.parametrize("command", ["gateway", "serve"])
def test_without_keys_it_listens_on_loopback_only(keyclip, command):
    result = keyclip(command, "--host", "0.0.0.0")
    assert (result.returncode, result.stderr) == (
        1,
        "Error: Others could reach 0.0.0.0. Set KEYCLIP_API_KEYS to listen there.\n",
    )


def test_pages_hold_each_job_once_while_jobs_come_and_go(http, url):
    ids = [submit(http).json()["id"] for _ in range(4)]
    first = http.get("/v1/jobs", params={"limit": 2, "cursor": ""}).json()
    http.delete(f"/v1/jobs/{ids[2]}")
    newest = submit(http).json()["id"]
    second = http.get("/v1/jobs", params={"limit": 2, "cursor": first["next_cursor"]}).json()
    assert [job["id"] for job in first["jobs"] + second["jobs"]] == ids[::-1]
    assert second["next_cursor"] is None
    with Client(url, "key-of-a") as client:
        assert [job.id for job in client.jobs()] == [newest, ids[3], ids[1], ids[0]]


def test_one_idempotency_key_makes_one_job_even_in_a_race(http, home):
    with ThreadPoolExecutor(6) as pool:
        assert len({reply.json()["id"] for reply in pool.map(lambda _: submit(http, key="once"), range(6))}) == 1
    assert problem(submit(http, b"another video", key="once")) == (409, "key_reused")
    assert problem(submit(http, key="once", duration="9")) == (409, "key_reused")
    wait_until(lambda: stored_videos(home) == [b"video"], 20)


def test_a_full_queue_answers_429_but_still_repeats_an_answer(http):
    first = submit(http, key="first").json()
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: submit(http), range(8)))
    assert sorted(reply.status_code for reply in replies) == [202] * 4 + [429] * 4
    assert all(int(reply.headers["retry-after"]) > 0 for reply in replies if reply.status_code == 429)
    assert submit(http, key="first").json()["id"] == first["id"]
    http.post(f"/v1/jobs/{first['id']}/cancel")
    assert submit(http).status_code == 202


def test_the_client_passes_on_how_long_to_wait_for_room(http, url, home):
    refusal = [submit(http) for _ in range(6)][-1]
    with Client(url, "key-of-a") as client, pytest.raises(QueueFullError) as raised:
        client.submit(home / "media/ride.mp4")
    assert (raised.value.code, raised.value.retry_after_s) == ("queue_full", int(refusal.headers["retry-after"]))


CLIP = {"start_s": 1, "end_s": 2}
TOO_MUCH_TEXT = "A request's text, apart from its videos, may take 1,048,576 bytes, and {} is too long for that."


@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({"clips": [CLIP] * 5001}, "clips: it has 5,001 entries, and the limit is 5,000."),
        (
            {"clips": [CLIP, CLIP | {"caption": "a" * 1001}]},
            "clips, number 2, caption: it has 1,001 characters, and the limit is 1,000.",
        ),
        ({"clips": [{"start_s": "soon", "end_s": 2}] * 5000}, "clips, number 1, start_s: give a number."),
        ({"clips": []}, "clips: give at least 1."),
        ({"query": "a" * 5000}, "query: it has 5,000 characters, and the limit is 1,000."),
        ({"x" * 100: "1"}, f"{'x' * 40}…: Keyclip does not know this name."),
        (
            dict.fromkeys(map(str, range(500)), "1"),
            "".join(f"{name}: Keyclip does not know this name; " for name in range(3)) + "and 497 more.",
        ),
    ],
    ids=["clips", "caption", "many wrong", "none", "query", "long name", "many names"],
)
def test_an_error_names_the_limit_and_the_culprit_and_stays_short(http, url, fields, detail):
    form = {name: value if isinstance(value, str) else json.dumps(value) for name, value in fields.items()}
    assert submit(http, **form).json()["detail"] == detail
    with Client(url, "key-of-a") as client, pytest.raises(KeyclipError) as refusal:
        client.recut(client.cancel(submit(http).json()["id"]).id, **fields)
    assert (refusal.value.code, refusal.value.detail) == ("invalid_option", detail)


def test_too_much_text_is_refused_with_the_limit(http, url, home):
    clips = [CLIP | {"caption": "a" * 1000}] * 5000
    with Client(url, "key-of-a") as client:
        with pytest.raises(KeyclipError, match=TOO_MUCH_TEXT.format("`clips`")):
            client.submit(home / "media/ride.mp4", Options(clips=clips))
        with pytest.raises(KeyclipError, match=TOO_MUCH_TEXT.format("this body")):
            client.recut(submit(http).json()["id"], clips=clips)


def test_a_long_poll_waits_and_returns_when_the_job_ends(http):
    location, started_s = submit(http).headers["location"], time.monotonic()
    assert http.get(location, params={"wait": 0.5}).json()["status"] == "queued"
    assert time.monotonic() - started_s >= 0.5
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(http.get, location, params={"wait": 300})
        assert http.post(f"{location}/cancel").json()["status"] == "canceled"
        assert waiting.result().json()["status"] == "canceled"


def test_a_video_goes_with_the_last_job_that_refers_to_it(http, home):
    first, second = (submit(http, b"shared").headers["location"] for _ in range(2))
    wait_until(lambda: stored_videos(home) == [b"shared"], 20)
    assert http.delete(first).status_code == 204
    assert (problem(http.get(first)), stored_videos(home)) == ((404, "not_found"), [b"shared"])
    http.delete(second)
    assert stored_videos(home) == []


def test_sending_a_video_again_replaces_a_copy_that_has_gone(http, home, cluster):
    submit(http, b"restored")
    (stored,) = (path for path in home.glob("data/blobs/videos/*/video") if path.read_bytes() == b"restored")
    stored.unlink()
    assert (
        JobStore(cluster.redis).get(submit(http, b"restored").json()["id"]).inputs.sources[0].content
        != stored.parent.name
    )
    assert b"restored" in stored_videos(home)


def test_a_source_must_really_lie_under_an_allowed_prefix(url, home, http):
    with Client(url, "key-of-a") as client:
        job = client.submit(home / "media/ride.mp4", in_place=True)
        client.delete(job.id)
        assert (job.name, (home / "media/ride.mp4").read_bytes()) == ("ride.mp4", b"ride")
        outside = ["media-private/ride.mp4", "media/../media-private/ride.mp4", "media/link.mp4", "nowhere.mp4"]
        codes = dict.fromkeys(
            [*(f"{home}/{name}" for name in outside), "s3://bucket/a", "ride.mp4"], "source_not_allowed"
        )
        for source, code in (
            codes | {f"{home}/media/absent.mp4": "source_missing", f"{home}/media": "source_missing"}
        ).items():
            with pytest.raises(KeyclipError) as refusal:
                client.submit(source, in_place=True)
            assert (refusal.value.code, str(home) in refusal.value.detail) == (code, False)


def test_a_broken_upload_leaves_nothing(url, home):
    with socket.create_connection(("127.0.0.1", httpx.URL(url).port)) as connection:
        headers = (
            "Host: a\r\nX-API-Key: key-of-a\r\nContent-Type: multipart/form-data; boundary=b\r\nContent-Length: 9000000"
        )
        part = '--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
        connection.sendall(f"POST /v1/jobs HTTP/1.1\r\n{headers}\r\n\r\n{part}".encode() + bytes(3_000_000))
        wait_until(lambda: list(home.glob("data/blobs/.partial/.*")), 20)
    wait_until(lambda: not list(home.glob("data/blobs/.partial/.*")), 20)
    assert all(len(video) < 100 for video in stored_videos(home))


def test_logs_are_json_with_the_job_id_and_no_key(http, home):
    job_id = submit(http).json()["id"]
    text = (home / "gateway.log").read_text()
    assert ("Job accepted", job_id) in [
        (line["message"], line.get("job_id")) for line in map(json.loads, text.splitlines())
    ]
    assert "key-of-a" not in text


def test_retention_deletes_only_finished_jobs(tmp_path):
    with (
        Cluster(tmp_path, {"KEYCLIP_RETENTION_DAYS": "0.00001"}) as cluster,
        httpx.Client(base_url=cluster.gateway()[0]) as http,
    ):
        waiting, ended = (submit(http, content).headers["location"] for content in (b"waiting", b"ended"))
        http.post(f"{ended}/cancel")
        wait_until(lambda: http.get(ended).status_code == 404, 20)
        assert http.get(waiting).is_success


def test_schemathesis_finds_no_server_error(tmp_path):
    with Cluster(tmp_path, {"KEYCLIP_LOG_LEVEL": "ERROR"}) as cluster:
        # With no worker, /readyz and a search are rightly 503, and /process and a long poll would rightly wait.
        (tmp_path / "schemathesis.toml").write_text('[parameters]\n"query.wait" = 0\n')
        options = "--checks not_a_server_error --max-examples 30 --seed 1"
        options += "".join(f" --exclude-path {path}" for path in ("/readyz", "/process", "/v1/search"))
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{cluster.gateway()[0]}/openapi.json"]
        result = subprocess.run([*command, *options.split()], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout
