"""Once its models are cached, a job leaves the network alone."""

import os
import shutil
import subprocess

import pytest

from harness.servers import KEYCLIP
from keyclip.schemas.summary import Summary
from tests.support import synthetic_talks
from tests.support.synthetic_videos import RATE_HZ, texture, write_video

# Its only interface is a loopback that is down, so whatever is attempted goes nowhere.
WITHOUT_NETWORK = ["unshare", "--map-root-user", "--net"]
TRACED = ["strace", "--follow-forks", "--seccomp-bpf", "-qq", "--signal=none", "--trace=connect,sendto,sendmsg,openat"]
# An internet address, and what a name look-up opens.
NETWORK_SIGNS = ("AF_INET", "/etc/resolv.conf", "/etc/hosts")


@pytest.fixture(scope="module")
def traced_job(tmp_path_factory, summarize):
    """The command's result, and a folder with its trace, its output and its home."""
    if missing := [program for program in ("unshare", "strace", "espeak-ng") if not shutil.which(program)]:
        pytest.skip(f"needs {', '.join(missing)}")
    if subprocess.run([*WITHOUT_NETWORK, *TRACED, "true"], capture_output=True, check=False).returncode:
        pytest.skip("needs the right to make a network namespace, and to trace in it")
    folder = tmp_path_factory.mktemp("offline")
    for name, text in zip(("first.mp4", "traced.mp4"), synthetic_talks.TOPICS["baking bread"], strict=False):
        samples = synthetic_talks.spoken(text)
        write_video(folder / name, lambda t: texture(1), len(samples) / RATE_HZ, fps=2, sound=samples)
    summarize(folder / "first.mp4", transcribe=True, captions=True)  # Fetches the models.
    (folder / "home").mkdir()
    # Libraries keep quiet on a build server, which would hide what they do for a user.
    environment = {name: value for name, value in os.environ.items() if name.startswith(("KEYCLIP_", "PYTHON", "PATH"))}
    job = [*KEYCLIP, "summarize", "traced.mp4", "--transcribe", "--export", "all", "-o", "result"]
    result = subprocess.run(
        [*WITHOUT_NETWORK, *TRACED, "--output=trace", *job],
        cwd=folder,
        env=environment | {"HOME": str(folder / "home")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    return result, folder


def test_a_job_with_speech_attempts_no_connection_or_look_up(traced_job):
    _, folder = traced_job
    assert "kitchen" in Summary.model_validate_json((folder / "result/summary.json").read_text()).text
    calls = (folder / "trace").read_text().splitlines()
    assert any("silero_vad" in call for call in calls), "the speech worker was not traced"
    assert [call for call in calls if any(sign in call for sign in NETWORK_SIGNS)] == []


def test_a_job_with_speech_stores_no_device_id(traced_job):
    home = traced_job[1] / "home"
    assert [path for path in home.rglob("*") if path.is_file() and "matplotlib" not in path.parts] == []


def test_a_job_with_speech_leaks_no_semaphore(traced_job):
    assert "semaphore" not in traced_job[0].stderr
