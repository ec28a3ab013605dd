"""The processor, the memory, and whether PyTorch can use the GPU."""

import os
import platform
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from keyclip.diagnosis.findings import Finding, note, ok, problem
from keyclip.errors import KeyclipError
from keyclip.install import pytorch_build
from keyclip.models.gpu_drivers import may_use_gpu
from keyclip.settings import Settings, usable_cores

# The service's peak on two cores is 5 GB, with every model loaded.
_COMFORTABLE_MEMORY_GB = 6
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_REINSTALL = "Delete .venv and start ./run again, or install another build of PyTorch."


def check_hardware(settings: Settings) -> Iterator[Finding]:
    memory_gb = _memory_bytes() / 1e9
    detail = f"{platform.system()} on {platform.machine()}. Cores: {usable_cores()}. Memory: {memory_gb:.1f} GB."
    if memory_gb >= _COMFORTABLE_MEMORY_GB:
        yield ok("hardware", detail)
    else:
        advice = f"Jobs can run out of memory below {_COMFORTABLE_MEMORY_GB} GB. Set KEYCLIP_FEATURE_PROCESSES=1."
        yield note("hardware", detail, advice)
    if version := pytorch_build.installed_version("torch"):
        yield _check_gpu(settings, version) if may_use_gpu(settings) else _without_gpu(settings, version)


def _memory_bytes() -> int:
    machine_bytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError, ValueError):  # It reads `max` where there is no limit.
        return min(machine_bytes, int(_CONTAINER_LIMIT.read_text()))
    return machine_bytes


def _without_gpu(settings: Settings, version: str) -> Finding:
    detail = f"Models run on the processor, with PyTorch {version}."
    if settings.device == "auto" and pytorch_build.installed_version("triton"):
        detail += " This build has 5 GB of CUDA libraries, and there is no NVIDIA driver to use them."
        return note("hardware", detail, f"{_REINSTALL} That only saves space.")
    return ok("hardware", detail)


def _check_gpu(settings: Settings, version: str) -> Finding:
    from keyclip.models.torch_device import choose_device  # PyTorch is slow to import.

    remedy = _REINSTALL if pytorch_build.installed_build() == "cpu" else "Check the GPU and its driver."
    try:
        device = choose_device(settings).type
    except KeyclipError as error:
        return problem("hardware", error.detail, f"{remedy} To go without a GPU, set KEYCLIP_DEVICE=cpu.")
    if device == "cpu":
        return note("hardware", f"PyTorch {version} finds no GPU that it can use. Models run on the processor.", remedy)
    return ok("hardware", f"Models run on the GPU ({device}), with PyTorch {version}.")
