"""The service on hosts unlike the usual one: other start methods, variables, quotas, GPUs and Pythons."""

import os
import shutil
import subprocess
import sys

import httpx
import pytest

from harness.servers import Cluster, serving
from keyclip.client import Client
from keyclip.errors import KeyclipError
from keyclip.options import Options
from keyclip.pipeline.table import steps_of
from keyclip.schemas.job import SERVICES
from tests.support.repository_paths import ROOT
from tests.support.synthetic_videos import stamped, write_video

# What billiard does on macOS.
SPAWN_BY_DEFAULT = """
from billiard import context
context._default_context._default_context = context._concrete_contexts["spawn"]
"""
CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"]


@pytest.mark.timeout(600)
def test_serve_runs_a_job_when_its_processes_are_spawned(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SPAWN_BY_DEFAULT)
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    environment, log = {"PYTHONPATH": path, "KEYCLIP_FEATURE_PROCESSES": "1"}, tmp_path / "serve.log"
    with serving(tmp_path / "data", environment, log) as server, Client(server.url) as client:
        assert len(server.processes("spawn_main")) >= len(SERVICES)
        job = client.summarize(write_video(tmp_path / "small.mp4", stamped, 2))
        metrics = httpx.get(f"{server.url}/metrics").text
    assert job.result.clips[0].caption
    classifier_steps = sum(step.service == "classifier" for step in steps_of(Options()))
    assert f'keyclip_queue_wait_seconds_count{{service="classifier"}} {classifier_steps}.0' in metrics
    assert f'"job_id": "{job.id}"' in next(line for line in log.read_text().splitlines() if "Task ended" in line)
    assert [line for line in log.read_text().splitlines() if not line.startswith("{")] == []


def test_another_programs_celery_variables_are_ignored(tmp_path):
    foreign = {
        **{f"CELERY_BROKER_{name}": "memory://" for name in ("URL", "READ_URL", "WRITE_URL")},
        **{f"CELERY_{name}": "absent" for name in ("RESULT_BACKEND", "CONFIG_MODULE", "LOADER")},
    }
    (text := tmp_path / "text.mp4").write_text("words")
    with Cluster(tmp_path / "data", foreign) as cluster, Client(cluster.gateway()[0]) as client:
        job = client.submit(text, Options(captions=False))
        assert cluster.redis.llen("keyclip.features:3") == 1
        cluster.worker("features", KEYCLIP_FEATURE_PROCESSES="1")
        assert client.get(job.id, wait_s=60).error.code == "not_a_video"


def test_a_cpu_quota_bounds_processes_and_threads():
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("needs a mount namespace, to show a process a quota")
    script = """
from keyclip.settings import Settings
from keyclip.pipeline.step_runner import StepRunner
from keyclip.storage.job_storage import JobStorage
StepRunner("speech", JobStorage(Settings(), None, None))
import torch
print(Settings().feature_processes, torch.get_num_threads())
"""
    one_core = 'mount -t tmpfs tmpfs /sys/fs/cgroup && echo 100000 100000 >/sys/fs/cgroup/cpu.max && exec "$@"'
    command = ["unshare", "-rm", "sh", "-c", one_core, "sh", sys.executable, "-c", script]
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    assert subprocess.check_output(command, env=environment, text=True).split() == ["1", "1"]


@pytest.mark.parametrize(
    ("capability", "built_for", "expected"),
    [
        ((6, 1), CUDA_13, "cpu"),
        ((7, 0), [*CUDA_13, "compute_120"], "cpu"),
        ((7, 5), CUDA_13, "cuda"),
        ((8, 9), CUDA_13, "cuda"),
        ((13, 0), CUDA_13, "cpu"),
        ((13, 0), [*CUDA_13, "compute_120"], "cuda"),
        ((10, 3), ["sm_100a"], "cpu"),
        ((9, 0), ["gfx90a"], "cuda"),
    ],
)
def test_a_gpu_is_chosen_only_if_pytorch_has_code_for_it(capability, built_for, expected):
    from keyclip.models.torch_device import CudaGpu, device_name

    assert device_name("auto", CudaGpu(capability, built_for), has_mps=False) == expected


def test_a_gpu_that_is_asked_for_and_too_old_is_refused_with_the_reason():
    from keyclip.models.torch_device import CudaGpu, device_name

    with pytest.raises(KeyclipError, match=r"no code for the GPU, whose compute capability is 6\.1"):
        device_name("cuda", CudaGpu((6, 1), CUDA_13), has_mps=False)


def python_that_claims(version, path):
    """It runs `-c` as that version would. Asked to run a module, it says which, and fails."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"""#!/bin/sh
[ "$1" = -c ] && exec "{sys.executable}" -c "import sys; sys.version_info = {version}; sys.executable = '$0'; $2"
echo "{version} $2" >>"$CALLS"; exit 1
""")
    path.chmod(0o755)


def test_run_passes_over_a_python_for_which_pins_have_no_wheels(tmp_path):
    for name in ("run", ".python-version", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    python_that_claims((3, 15, 0), tmp_path / "bin/python3")
    python_that_claims((3, 15, 0), tmp_path / ".venv/bin/python")
    python_that_claims((3, 14, 9), tmp_path / "bin/python3.14")
    environment = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "CALLS": str(calls := tmp_path / "calls")}
    subprocess.run([tmp_path / "run", "--version"], env=environment, capture_output=True, check=False)
    assert set(calls.read_text().splitlines()) == {"(3, 14, 9) venv"}
