"""Each thing is counted once, whichever process does it, and whichever dies."""

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from harness.measurement import uncached
from harness.servers import Cluster, free_port, wait_until
from keyclip.client import Client
from keyclip.engines.celery.job_store import JobStore
from keyclip.errors import KeyclipError
from keyclip.monitoring.resource_metrics import read_gpus
from keyclip.options import Options
from keyclip.pipeline import state_machine
from keyclip.schemas.job import SERVICES, now
from tests.support.synthetic_videos import drifting, write_video


class Scrape:
    def __init__(self, url):
        self.text = httpx.get(f"{url}/metrics").raise_for_status().text
        self.samples = [sample for family in text_string_to_metric_families(self.text) for sample in family.samples]

    def __call__(self, name, **labels):
        named = (sample for sample in self.samples if sample.name == f"keyclip_{name}")
        return sum(sample.value for sample in named if labels.items() <= sample.labels.items())


def test_serve_shows_every_workers_counts_through_the_gateway(server, tmp_path):
    video = write_video(tmp_path / "flower.mp4", lambda t: drifting("flower", t), 6)
    (text := tmp_path / "text.mp4").write_text("no video")
    wait_until(lambda: Scrape(server.url)("unfinished_jobs") == 0)
    before = Scrape(server.url)
    with Client(server.url) as client, uncached(video, tmp_path) as copy:
        result = client.summarize(copy, Options(beam_width=3)).result
        with pytest.raises(KeyclipError) as failure:
            client.summarize(text)
    wait_until(lambda: Scrape(server.url)("job_failures_total") > before("job_failures_total"))
    after = Scrape(server.url)

    def rise(name, **labels):
        return after(name, **labels) - before(name, **labels)

    assert (rise("jobs_total", status="succeeded"), rise("jobs_total", status="failed")) == (1, 1)
    assert rise("job_failures_total", code=failure.value.code) == 1
    assert rise("http_requests_total", method="POST", route="/v1/jobs", status="202") == 2
    assert rise("video_seconds_total") == pytest.approx(6)
    for stage in ("save", "extract_features", "classify", "cluster", "drop", "caption", "render"):
        assert rise("stage_seconds_count", stage=stage) == 1
        assert rise("stage_seconds_sum", stage=stage) == pytest.approx(result.timings_s[stage], abs=0.001)
    assert rise("job_seconds_sum") >= rise("stage_seconds_sum")
    assert rise("queue_wait_seconds_count") == rise("steps_total") >= 7
    assert rise("caption_words_sum", beam_width="3") == len(result.text.split())
    assert rise("caption_seconds_count") == rise("caption_seconds_count", beam_width="3") == len(result.clips)
    assert rise("cpu_seconds_total", service="captioner") > 0
    assert all(after("memory_bytes", service=service) > 1e7 for service in ("gateway", *SERVICES))
    assert ("keyclip_gpu" in after.text) == bool(read_gpus())
    listening = {link.laddr for process in server.processes() for link in process.net_connections() if not link.raddr}
    assert listening == {("127.0.0.1", httpx.URL(server.url).port)}


def test_what_a_caller_invents_becomes_no_label(server):
    before = Scrape(server.url)("http_requests_total", route="other")
    httpx.get(f"{server.url}/invented")
    httpx.get(f"{server.url}/v1/jobs/invented")
    httpx.request("MKCOL", f"{server.url}/livez")
    after = Scrape(server.url)
    assert "invented" not in after.text
    assert "MKCOL" not in after.text
    assert after("http_requests_total", route="other") == before + 1
    assert after("http_requests_total", route="/v1/jobs/{job_id}", status="404") >= 1


@pytest.mark.slow
def test_killed_processes_lose_no_counts_and_leave_no_files(tmp_path, keyclip):
    (scratch := tmp_path / "tmp").mkdir()
    (text := tmp_path / "text.mp4").write_text("no video")
    port = free_port()
    exported, settings = f"http://127.0.0.1:{port}", {"KEYCLIP_METRICS_PORT": str(port), "TMPDIR": str(scratch)}
    with Cluster(tmp_path / "data") as cluster, Client(url := cluster.gateway()[0]) as client:
        lost = client.submit(text)
        JobStore(cluster.redis).update(
            lost.id, lambda job: state_machine.begin(job, state_machine.open_tasks(job)[0], None, now())
        )
        worker = cluster.worker("features", KEYCLIP_FEATURE_PROCESSES="2", **settings)
        for _ in range(3):
            client.submit(text)
        wait_until(lambda: Scrape(exported)("jobs_total") == 4 and Scrape(url)("ready_processes") == 2)
        before, files = Scrape(exported), sorted(scratch.glob("keyclip-metrics-*/*"))
        assert files
        assert before("step_retries_total") == 1
        assert Scrape(url)("jobs_total") == 0

        for child in worker.children():
            child.kill()
        client.submit(text)
        wait_until(lambda: Scrape(exported)("jobs_total") == 5)
        assert sorted(scratch.glob("keyclip-metrics-*/*")) == files
        assert Scrape(exported)("cpu_seconds_total") > before("cpu_seconds_total")

        second = keyclip("worker", "classifier", **cluster.environment, **settings)
        assert (second.returncode, "Change KEYCLIP_METRICS_PORT" in second.stderr) == (1, True)
        assert sorted(scratch.glob("keyclip-metrics-*/*")) == files

        worker.kill()
        worker.wait()
        cluster.gateway(TMPDIR=str(scratch))
        assert [path.name for path in scratch.glob("keyclip-metrics-*/*.pid")] == ["gateway.pid"]

        cluster.redis_process.kill()
        assert "keyclip_redis_up 0.0" in Scrape(url).text
    assert list(scratch.glob("keyclip-metrics-*")) == []
