"""Uploads by tus: the protocol, its limits and its clean-up, and the Python client through cuts."""

import base64

import httpx
import pytest

from benchmarks import cut_upload
from harness.servers import Cluster, wait_until
from tests.support.problem_responses import problem

BYTES = {"Content-Type": "application/offset+octet-stream"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("uploads")


@pytest.fixture(scope="module")
def gateways(folder):
    """Two, and no workers."""
    with Cluster(folder, {"KEYCLIP_API_KEYS": "key-of-a,key-of-b", "KEYCLIP_MAX_UPLOAD_GB": "0.000001"}) as cluster:
        headers = {"X-API-Key": "key-of-a", "Tus-Resumable": "1.0.0"}
        yield [cluster.enter_context(httpx.Client(base_url=cluster.gateway()[0], headers=headers)) for _ in range(2)]


def create(gateway, length, name="día 1/ride.mp4"):
    metadata = f"filetype dmlkZW8=,filename {base64.b64encode(name.encode()).decode()}"
    return gateway.post("/v1/uploads", headers={"Upload-Length": str(length), "Upload-Metadata": metadata})


def send(gateway, url, offset, content):
    return gateway.patch(url, headers=BYTES | {"Upload-Offset": str(offset)}, content=content)


def submit(gateway, *urls, **headers):
    return gateway.post("/v1/jobs", files=[("upload", (None, url)) for url in urls], headers=headers)


def test_any_gateway_goes_on_and_the_pieces_go_once_a_job_has_them(gateways, folder):
    first, second = gateways
    url = create(first, 10).headers["location"]
    assert send(first, url, 0, b"0123").headers["upload-offset"] == second.head(url).headers["upload-offset"] == "4"
    assert problem(submit(second, url)) == (409, "not_finished")
    assert problem(send(second, url, 0, b"xxxx")) == (409, "wrong_offset")
    assert problem(send(second, url, 4, b"4567890")) == (413, "upload_too_large")
    assert send(second, url, 4, b"456789").status_code == 204

    job, again = (submit(own, f"https://proxy.test{url}", **{"Idempotency-Key": "once"}).json() for own in gateways)
    assert (job["name"], again["id"]) == ("ride.mp4", job["id"])
    assert first.get(f"/v1/jobs/{job['id']}/videos/0").content == b"0123456789"
    assert first.head(url).status_code == 404
    wait_until(lambda: not (folder / "blobs" / url.removeprefix("/v1/")).exists())


def test_an_upload_is_its_keys_alone_and_can_be_given_up(gateways):
    gateway, other = gateways[0], {"X-API-Key": "key-of-b"}
    url = create(gateway, 2).headers["location"]
    send(gateway, url, 0, b"ab")
    assert [gateway.request(method, url, headers=other).status_code for method in ("HEAD", "DELETE")] == [404, 404]
    assert problem(submit(gateway, url, **other)) == (404, "not_found")
    assert gateway.delete(url).status_code == 204
    assert problem(submit(gateway, url)) == (404, "not_found")


def test_the_limit_holds_for_one_upload_and_for_a_jobs_together(gateways):
    gateway = gateways[0]
    assert gateway.options("/v1/uploads").headers["tus-max-size"] == "1000"
    assert problem(create(gateway, 1001)) == (413, "upload_too_large")
    urls = [create(gateway, 600).headers["location"] for _ in range(2)]
    assert [send(gateway, url, 0, bytes(600)).status_code for url in urls] == [204, 204]
    assert problem(submit(gateway, *urls)) == (413, "upload_too_large")
    assert submit(gateway, urls[0]).status_code == 202


def test_the_client_goes_on_after_two_cuts_and_a_killed_gateway(tmp_path):
    outcome = cut_upload.run(100, tmp_path)
    assert (outcome.is_intact, outcome.cuts) == (True, 3)
    assert outcome.twice_share < 0.4
