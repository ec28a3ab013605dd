"""`keyclip doctor` fails only for what would stop a job, and `keyclip download` readies a machine to be offline."""

import json
import shutil
import socket
import subprocess
import sys

import pytest
import redis

from harness.servers import KEYCLIP, free_port, wait_until
from keyclip import KeyclipError, doctor, download_models
from keyclip.settings import Settings
from keyclip_cli.serve.redis_server import redis_program
from tests.support.repository_paths import STORED


def details(diagnosis, topic, status):
    found = [finding for finding in diagnosis.findings if (finding.topic, finding.status) == (topic, status)]
    return " ".join(f"{finding.detail} {finding.advice}" for finding in found)


@pytest.fixture
def new_machine(tmp_path):
    """The variables of one that has fetched nothing, and has no Redis on its PATH."""
    names = ("HF_HUB_CACHE", "KEYCLIP_CACHE_DIR", "KEYCLIP_DATA_DIR", "PATH")
    return {name: str(tmp_path / name) for name in names} | {"HF_HUB_OFFLINE": "0"}


@pytest.fixture
def redis_url(tmp_path):
    port = free_port()
    options = ["--port", str(port), "--bind", "127.0.0.1", "--requirepass", "hidden", "--dir", tmp_path, "--save", ""]
    with subprocess.Popen([redis_program(Settings()), *options], stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: accepts_connections(port))
            yield f"redis://:hidden@127.0.0.1:{port}"
        finally:
            process.kill()


def accepts_connections(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def test_what_is_yet_to_be_fetched_is_no_failure_and_nothing_is_created(keyclip, new_machine, tmp_path):
    result = keyclip("doctor", **new_machine)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.count("is not downloaded yet") == 5
    assert "There is no Redis yet" in result.stdout
    assert "Models will take 5.0 GB" in result.stdout
    assert list(tmp_path.iterdir()) == []


def test_offline_a_missing_model_is_a_failure(keyclip, new_machine):
    result = keyclip("doctor", "--json", **new_machine | {"HF_HUB_OFFLINE": "1"})
    report = json.loads(result.stdout)
    advice = [finding["advice"] for finding in report["findings"] if finding["status"] == "problem"]
    assert (result.returncode, report["ok"], len(advice)) == (1, False, 5)
    assert all("keyclip download" in text for text in advice)


def test_after_the_download_every_model_is_ready_offline(keyclip):
    assert keyclip("download").returncode == 0
    result = keyclip("doctor", "--json", HF_HUB_OFFLINE="1")
    fetched = [finding for finding in json.loads(result.stdout)["findings"] if finding["topic"] in ("models", "redis")]
    assert [finding["status"] for finding in fetched] == ["ok"] * 7
    assert sum(finding["detail"].endswith("is ready.") for finding in fetched) == 6


def test_a_model_that_cannot_be_had_fails_the_download():
    with pytest.raises(KeyclipError, match="Cannot get the model /no/such/folder"):
        download_models(transcriber="/no/such/folder")


@pytest.mark.parametrize(
    ("settings", "topic", "words"),
    [
        ({"device": "abacus"}, "settings", "device: choose 'auto'"),
        ({"detector": "/no/such/folder"}, "models", "Correct KEYCLIP_DETECTOR"),
        ({"transcriber": STORED}, "models", "has no config.json"),
        ({"captioner": STORED}, "models", "Correct KEYCLIP_CAPTIONER"),
        ({"model": __file__}, "models", "Set KEYCLIP_MODEL"),
        ({"cache_dir": __file__}, "disk", "cannot be written: Not a directory"),
        ({"data_dir": __file__}, "store", "set KEYCLIP_DATA_DIR"),
        ({"redis_url": "localhost"}, "redis", "Write it as redis://"),
        ({"redis_url": "unix:///no/such/socket"}, "redis", "Redis does not answer"),
    ],
)
def test_a_wrong_setting_is_a_problem_with_advice(settings, topic, words):
    diagnosis = doctor(**settings)
    assert not diagnosis.ok
    assert words in details(diagnosis, topic, "problem")


def test_a_trained_captioner_is_ready():
    assert "captioner-1, is ready" in details(doctor(captioner=STORED / "captioner-1"), "models", "ok")


@pytest.mark.skipif(sys.platform == "darwin", reason="asks for a GPU that a Mac has")
@pytest.mark.slow
def test_a_gpu_that_is_asked_for_has_to_be_there():
    assert "set KEYCLIP_DEVICE=cpu" in details(doctor(device="mps"), "hardware", "problem")


@pytest.mark.slow
def test_a_disk_without_room_for_the_models_is_a_problem(tmp_path, new_machine):
    (small := tmp_path / "small").mkdir()
    mount = f"mount -t tmpfs -o size=100m none {small}"
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*private, mount], check=False).returncode:
        pytest.skip("needs the right to mount in a namespace of its own")
    command = [*private, f'{mount} && KEYCLIP_CACHE_DIR={small} "$@" doctor', "-", *KEYCLIP]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert f"problem disk      The cache, {small}, has 0.1 GB free. Models will take" in result.stdout


def test_a_redis_is_a_problem_only_if_it_takes_no_jobs(redis_url):
    usable = doctor(redis_url=redis_url)
    assert usable.ok
    assert all(words in details(usable, "redis", "note") for words in ("No worker is ready", "appendonly yes"))
    locked_out = doctor(redis_url=redis_url.replace("hidden", "hidden-too"))
    assert "another password" in details(locked_out, "redis", "problem")
    with redis.Redis.from_url(redis_url) as client:
        client.config_set("maxmemory", 1)
    full = doctor(redis_url=redis_url)
    assert "refuses a write" in details(full, "redis", "problem")
    assert not any("hidden" in diagnosis.model_dump_json() for diagnosis in (usable, locked_out, full))


def test_a_bucket_that_cannot_be_used_is_a_problem(monkeypatch):
    variables = {"ENDPOINT": f"http://127.0.0.1:{free_port()}", "ACCESS_KEY_ID": "a", "SECRET_ACCESS_KEY": "b"}
    for name, value in (variables | {"ALLOW_HTTP": "false"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    assert "AWS_ALLOW_HTTP" in details(doctor(blob_url="s3://videos"), "store", "problem")
