"""The HTTP calls, metrics, benchmarks and load study of the first release's manual are still there."""

import os
import re
import subprocess
import sys

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.__main__ import app as benchmarks
from harness.servers import wait_until
from keyclip.client import Client
from keyclip.errors import KeyclipError
from keyclip.monitoring import resource_metrics
from tests.support.command_flags import missing_flags
from tests.support.repository_paths import ROOT
from tests.support.stored_samples import RELEASED_NAMES


def test_every_http_call_is_served(server):
    paths = httpx.get(f"{server.url}/openapi.json").json()["paths"]
    calls = {f"{method.upper()} {re.sub('{.*?}', '{}', path)}" for path in paths for method in paths[path]}
    assert set(RELEASED_NAMES["http_calls"]) <= calls
    for path in ("/", "/docs", "/livez", "/readyz", "/metrics"):
        assert httpx.get(server.url + path).status_code == 200, path


def test_every_metric_keeps_its_name_and_labels(server, tmp_path, monkeypatch):
    def scrape():
        return list(text_string_to_metric_families(httpx.get(f"{server.url}/metrics").text))

    # Failures are counted from the first one on, and GPUs only where there is one.
    (text := tmp_path / "text.mp4").write_text("no video")
    with Client(server.url) as client, pytest.raises(KeyclipError):
        client.summarize(text)
    wait_until(lambda: any(family.name == "keyclip_job_failures" for family in scrape()))
    monkeypatch.setattr(resource_metrics, "read_gpus", lambda: [resource_metrics.Gpu("id", "name", 0.5, 1, 2)])
    families = [
        *scrape(),
        *(family for family in resource_metrics.MachineCollector().collect() if "gpu" in family.name),
    ]

    labels = {sample.name: sample.labels.keys() - {"le"} for family in families for sample in family.samples}
    released = {name: set(names) for name, names in RELEASED_NAMES["metrics"].items()}
    assert {name: labels.get(name) for name in released} == released


def test_benchmarks_keep_their_names_and_flags():
    assert missing_flags(benchmarks, RELEASED_NAMES["benchmarks"]) == []


def test_the_load_study_keeps_its_profiles_and_flags():
    """In a process of its own, because Locust patches the threads and sockets of whatever imports it."""
    command, environment = [sys.executable, "-m", "loadtest", "--help"], os.environ | {"COLUMNS": "200"}
    shown = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=True).stdout
    assert {"short", "paper", "concurrent", *RELEASED_NAMES["loadtest_flags"]} <= set(re.findall(r"[\w-]+", shown))
