"""A job's way through the gateway, Redis and the workers, all real."""

import io
import json
import signal
from pathlib import Path

import httpx
import psutil
import pysubs2
import pytest
from PIL import Image

from harness.servers import serving
from keyclip.client import Client
from keyclip.options import Options
from tests.support.problem_responses import problem
from tests.support.synthetic_videos import stamped, write_video


@pytest.fixture
def http(server):
    with httpx.Client(base_url=server.url, timeout=120) as client:
        yield client


def test_submit_poll_and_fetch(http, tour):
    response = http.post(
        "/v1/jobs", files={"file": ("../../é tour.mp4", tour.read_bytes() + b"\0\0\0\x08free")}, data={"duration": "18"}
    )
    assert (response.status_code, response.json()["status"]) == (202, "queued")
    location, seen = response.headers["location"], []
    assert problem(http.get(f"{location}/files/summary.json")) == (409, "not_finished")
    while (job := http.get(location, params={"wait": 0.05}).json())["status"] in ("queued", "running"):
        seen.append((job["progress"]["fraction"], job["progress"]["stage"]))
    assert [fraction for fraction, _ in seen] == sorted(fraction for fraction, _ in seen)
    assert {"extract_features", "caption"} <= {stage for _, stage in seen}

    result = job["result"]
    assert (job["status"], job["progress"]["fraction"], result["schema"]) == ("succeeded", 1, 1)
    assert result == http.get(f"{location}/files/summary.json").json()
    described = [result["videos"][0].pop(name) for name in ("title", "description", "keywords")]
    assert all(described)
    assert result["videos"][0] | {"scores": 0} == {
        "name": "é tour.mp4",
        "duration_s": 36,
        "width": 640,
        "height": 360,
        "scores": 0,
        **{"folder": "", "camera": "", "recorded_at": None, "recorded_at_source": None, "time_zone": None},
    }
    assert list(result["timings_s"]) == ["save", "extract_features", "classify", "cluster", "drop", "caption", "render"]
    for name in ("summary.vtt", "summary.srt"):
        cues = pysubs2.SSAFile.from_string(http.get(f"{location}/files/{name}").text)
        for clip in result["clips"]:  # A long caption is wrapped, and shown in parts.
            parts = [cue for cue in cues if clip["start_s"] <= cue.start / 1000 < clip["end_s"]]
            assert parts[0].start / 1000 == clip["start_s"]
            assert [word for cue in parts for word in cue.plaintext.split()] == clip["caption"].split()
        shown = " ".join(cue.plaintext for cue in cues)
        assert shown.split() == " ".join(clip["caption"] for clip in result["clips"]).split()
    keyframe = f"{location}/files/{result['clips'][0]['keyframe']['path']}"
    assert Image.open(io.BytesIO(http.get(keyframe).content)).size == (640, 360)
    part = http.get(keyframe, headers={"Range": "bytes=0-1"})
    assert (part.status_code, part.content) == (206, b"\xff\xd8")
    assert http.get(keyframe, headers={"Range": "bytes=-2"}).content == b"\xff\xd9"
    assert problem(http.get(keyframe, headers={"Range": "bytes=99999999-"})) == (416, "bad_range")
    assert problem(http.get(f"{location}/files/..%2f..%2fvideos")) == (404, "not_found")


def test_the_server_and_the_local_command_give_the_same_files(server, tour, tmp_path, keyclip):
    results = {}
    for name, where in {"local": [], "remote": ["--server", server.url]}.items():
        result = keyclip("summarize", tour, "--duration", "12", "-o", tmp_path / name, *where)
        assert (result.returncode, result.stderr) == (0, "")
        files = {path.name: path.read_bytes() for path in (tmp_path / name).rglob("[!.]*.*")}
        results[name] = files | {"summary.json": json.loads(files["summary.json"]) | {"timings_s": None}}
        clips = results[name]["summary.json"]["clips"]
        assert clips
        assert all(clip["caption"] in result.stdout for clip in clips)
    assert results["local"] == results["remote"]
    assert sorted(results["local"]) == sorted(Path(name).name for name in results["local"]["summary.json"]["files"])
    assert len(results["local"]) == 8


def test_the_client_passes_options(server, tour):
    with Client(server.url) as client:
        job = client.summarize(tour, Options(captions=False, duration="50%", max_clips=2))
    assert [clip.caption for clip in job.result.clips] == [None, None]


def test_process_answers_in_the_papers_shape(http, tour):
    answer = http.post("/process", files={"file": tour.read_bytes()}, data={"beam_index": 2}).json()
    assert list(answer) == ["greedy", "greedy_caption", "beam_search_2", "beam_search_caption"]
    assert answer["greedy"].keys() == answer["beam_search_2"].keys()
    assert answer["greedy_caption"] == " ".join(answer["greedy"].values()) != ""
    assert answer["beam_search_caption"] == " ".join(answer["beam_search_2"].values())
    assert {http.get(url).headers["content-type"] for url in answer["greedy"]} == {"image/jpeg"}
    assert problem(http.post("/process", files={"file": b"words"})) == (422, "not_a_video")


def test_a_bad_request_gets_a_problem_document_and_leaves_nothing(http, server):
    def stored():
        return {path for folder in (".partial", "videos") for path in server.data_dir.glob(f"blobs/{folder}/*")}

    before, file = stored(), {"file": b"never stored"}
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    unfinished = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\nhalf'
    assert problem(http.post("/v1/jobs", files=file, data={"beam_width": 0})) == (422, "invalid_option")
    assert problem(http.post("/v1/jobs", files={"video": b"x"})) == (422, "no_file")
    assert problem(http.post("/v1/jobs", content=b"x")) == (415, "not_multipart")
    assert problem(http.post("/v1/jobs", content=unfinished, headers=form)) == (400, "bad_upload")
    assert problem(http.post("/v1/jobs", content=b"no form", headers=form)) == (400, "bad_upload")
    assert problem(http.post("/v1/jobs", files=file, headers={"Origin": "https://example.org"})) == (
        403,
        "cross_origin",
    )
    assert problem(http.get("/v1/jobs/0", headers={"Host": "example.org"})) == (400, "wrong_host")
    assert problem(http.get("/v1/jobs/0")) == (404, "not_found")
    assert problem(http.get("/v1/jobs?limit=0")) == (422, "invalid_option")
    assert problem(http.put("/v1/jobs")) == (405, "method_not_allowed")
    assert stored() <= before


def test_a_second_server_on_the_same_port_or_data_is_refused(server, tmp_path, keyclip):
    port = server.url.rpartition(":")[2]
    assert "is taken" in keyclip("serve", "--port", port, "--data-dir", tmp_path).stderr
    assert "Another server uses" in keyclip("serve", "--port", int(port) ^ 1, "--data-dir", server.data_dir).stderr


def test_any_stop_leaves_no_process_and_the_job_survives_it(tmp_path, tour):
    job_id = None
    for stop in (signal.SIGKILL, signal.SIGINT, signal.SIGTERM):
        with serving(tmp_path, {"KEYCLIP_MAX_UPLOAD_GB": "0.01"}) as server, Client(server.url) as client:
            job_id = job_id or client.submit(tour).id
            if stop == signal.SIGTERM:
                assert client.wait(job_id).result.clips[0].caption
                large = httpx.post(f"{server.url}/v1/jobs", files={"file": bytes(11_000_000)})
                assert problem(large) == (413, "upload_too_large")
                following = write_video(tmp_path / "next.mp4", stamped, 1)
                assert client.summarize(following, Options(captions=False)).status == "succeeded"
            processes = server.processes()
            server.process.send_signal(stop)
            assert server.process.wait(60) == (-stop if stop == signal.SIGKILL else 0)
            _, alive = psutil.wait_procs(processes, timeout=5 if stop == signal.SIGKILL else 0.5)
            assert len(processes) >= 8
            assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []
