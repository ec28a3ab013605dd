"""The compose file, Prometheus's rules and Grafana's dashboards, as far as they run without a Docker engine."""

import csv
import json
import math
import re
import shutil
import subprocess
import sys
from contextlib import suppress

import httpx
import pytest
import redis
import yaml

from harness.extra_installs import UV, install_extras
from harness.servers import wait_until
from keyclip.client import Client
from keyclip.errors import KeyclipError
from keyclip.monitoring.resource_metrics import read_gpus
from keyclip.options import Options
from keyclip.pipeline.table import STEPS
from keyclip.schemas.job import SERVICES as WORKERS
from keyclip.settings import ENV_PREFIX, Settings
from tests.support.compose_as_processes import EXTRAS, SERVICES, Container, Stack
from tests.support.repository_paths import ROOT
from tests.support.synthetic_videos import drifting, speech, write_video

PANELS = [
    panel for path in ROOT.glob("deploy/grafana/dashboards/*.json") for panel in json.loads(path.read_text())["panels"]
]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}, which .ci/run installs")


def run(*command, **arguments):
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False, timeout=900, **arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def assert_becomes(read, expected):
    """Prometheus lags, and on a busy machine misses a scrape."""
    seen = []
    with suppress(TimeoutError):
        wait_until(lambda: seen.append(read()) or seen[-1] == expected)
    assert seen[-1] == expected


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("footage") / "flower.mp4"
    return write_video(path, lambda t: drifting("flower", t), 6, sound=speech(6))


@needs("promtool")
def test_each_alert_fires_when_it_should():
    run("promtool", "check", "config", "deploy/prometheus/prometheus.yml")
    run("promtool", "test", "rules", "deploy/prometheus/alerts.test.yml")
    rules, tests = ((ROOT / "deploy/prometheus" / name).read_text() for name in ("alerts.yml", "alerts.test.yml"))
    assert set(re.findall(r"alert: (\w+)", rules)) == set(re.findall(r"alertname: (\w+)", tests)) != set()


@needs("docker-compose")
def test_compose_accepts_the_file_with_its_gpu_override():
    files = ["-f", "docker-compose.yml", "-f", "docker-compose.gpu.yml"]
    merged = yaml.safe_load(run("docker-compose", *files, "--profile", "loadtest", "config"))["services"]
    assert merged.keys() == SERVICES.keys()
    assert merged["captioner"]["build"]["args"] == {"EXTRA": "captioner", "TORCH_BACKEND": ""}


def test_the_files_agree_with_the_code_and_publish_only_on_loopback():
    assert EXTRAS.keys() == {"init", "gateway", "locust", *WORKERS}
    assert any(service.get("ports") for service in SERVICES.values())
    for name, service in SERVICES.items():
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))
        assert "healthcheck" in service or name in ("init", "locust")
        variables = [variable for variable in service.get("environment", {}) if variable.startswith(ENV_PREFIX)]
        assert {variable.removeprefix(ENV_PREFIX).lower() for variable in variables} <= Settings.model_fields.keys()
        assert all((ROOT / mount.split(":")[0]).is_dir() for mount in service.get("volumes", []) if "./" in mount)
    sources = yaml.safe_load((ROOT / "deploy/grafana/provisioning/datasources/prometheus.yml").read_text())
    assert {panel["datasource"]["uid"] for panel in PANELS} == {source["uid"] for source in sources["datasources"]}


def test_each_installation_gets_its_own_secrets_once(tmp_path):
    def secrets(folder):
        return set(run(sys.executable, "deploy/make_secrets.py", folder, "--show").splitlines())

    first = secrets(tmp_path / "a")
    assert len(first) == 3
    assert secrets(tmp_path / "a") == first
    assert not secrets(tmp_path / "b") & first


@needs("prometheus")
def test_the_composed_stack_completes_a_job_and_fills_every_panel(tmp_path, video):
    (text := tmp_path / "text.mp4").write_text("no video")
    with Stack(tmp_path) as stack:
        stack.up(gateway=2, features=2)
        services = [container for name in EXTRAS for container in stack.running[name]]
        prometheus = stack.start_prometheus()

        def values(query):
            query = re.sub(r"\$(window|__range|__rate_interval)", "10m", query)
            found = httpx.get(f"{prometheus}/api/v1/query", params={"query": query})
            assert found.status_code in (200, 503), found.text
            series = found.json()["data"]["result"] if found.is_success else []
            return sorted(value for line in series if math.isfinite(value := float(line["value"][1])))

        def panel(title):
            return next(values(panel["targets"][0]["expr"]) for panel in PANELS if panel["title"] == title)

        # A rise shows only in a series that has been scraped before.
        wait_until(lambda: values("count(keyclip_video_seconds_total)") == [len(services)], 600)
        wait_until(lambda: values("count(keyclip_search_seconds_count)") == [1], 600)
        wait_until(lambda: values('max(keyclip_ready_processes{service="features"})') == [4], 600)
        wait_until(lambda: httpx.get(f"{stack.url}/readyz").is_success, 600)
        for container in services:
            assert_becomes(container.is_healthy, True)
        assert stack.init_output == ""
        assert httpx.get(f"{stack.url}/v1/jobs").status_code == 401
        with pytest.raises(redis.AuthenticationError):
            redis.Redis("127.0.0.1", stack.running["redis"][0].ports["6379"], retry=None).ping()

        with Client(stack.url, stack.secrets["KEYCLIP_API_KEY"]) as client:
            assert "flower" in client.summarize(video).result.text
            assert client.search("a flower", all=True)
            assert client.cancel(client.submit(video, Options(transcribe=True)).id).status == "canceled"
            with pytest.raises(KeyclipError):
                client.summarize(text)
            # The first request of a kind begins its series. Only later ones make a rate.
            wait_until(lambda: list(client.jobs()) and panel("Request time, 95th percentile"))
        queries = [target["expr"] for panel in PANELS for target in panel["targets"]]
        absent = [] if read_gpus() else [query for query in queries if "keyclip_gpu" in query]
        assert_becomes(lambda: [query for query in queries if not values(query)], absent)

        assert_becomes(lambda: values("sum by (status) (keyclip_jobs_total)"), [1, 1, 1])
        assert_becomes(lambda: panel("Searchable videos"), [1])
        assert_becomes(lambda: panel("Time since the index was in step")[0] < 10, True)
        assert values('count(count by (step) (keyclip_step_tasks_total{step!="planning"}))') == [len(STEPS)]
        assert_becomes(lambda: values("sum(keyclip_video_seconds_total)"), [pytest.approx(6, abs=0.1)])
        assert_becomes(lambda: panel("Gateways"), [2])
        assert_becomes(lambda: panel("Ready processes")[-1:], [4])
        assert_becomes(lambda: sum(panel("Replicas")), len(services))
        assert_becomes(lambda: panel("Alerts firing"), [0])
        exported = httpx.get(f"{prometheus}/api/v1/label/__name__/values").json()["data"]
        assert (
            set()
            < set(re.findall(r"keyclip_\w+", (ROOT / "deploy/prometheus/alerts.yml").read_text()))
            <= set(exported)
        )


@pytest.mark.slow
@pytest.mark.skipif(not UV.exists(), reason="needs uv, from the dev extra")
def test_each_images_extra_is_enough_for_its_service(tmp_path, video):
    """The installs take PyTorch's default build, which the environments share by hard links."""
    installs = tmp_path / "installs"
    try:
        environments = install_extras(ROOT, set(EXTRAS.values()), installs)
        (packages,) = environments["gateway"].glob("lib/*/site-packages")
        assert not (packages / "numpy").exists()
        with Stack(tmp_path, environments) as stack:
            stack.up()
            wait_until(lambda: httpx.get(f"{stack.url}/readyz").is_success, 600)
            with Client(stack.url, stack.secrets["KEYCLIP_API_KEY"]) as client:
                # Some libraries are imported only at the first step that needs them.
                files = client.summarize(video, Options(transcribe=True, query="a flower", export="all")).result.files
            assert {"reel.mp4", "timeline.edl", "timeline.xml", "storyboard.jpg", "report.html"} <= set(files)
            locust = Container("locust", stack, stack.running["gateway"][0].ports)
            locust.run("short", "--requests=1", "--height=180")
            with (stack.volume("studies") / "study-short/requests.csv").open() as rows:
                assert [row["outcome"] for row in csv.DictReader(rows)] == ["succeeded"]
    finally:
        shutil.rmtree(installs, ignore_errors=True)
