"""The machine's use during one request."""

import platform
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import fmean

import psutil

from harness.measurement import sampling
from keyclip.monitoring.resource_metrics import busy_s, memory_share, read_gpus
from keyclip.settings import usable_cores

_EVERY_S = 0.25


@contextmanager
def machine_use() -> Iterator[dict[str, float]]:
    """Means over the block, by their column. They are there once it ends."""
    gauges = {"memory_percent": lambda: 100 * memory_share()}
    if read_gpus():
        gauges["gpu_percent"] = lambda: 100 * max((gpu.busy_share for gpu in read_gpus()), default=0)
        gauges["gpu_memory_mb"] = lambda: sum(gpu.used_bytes for gpu in read_gpus()) / 1e6
    means: dict[str, float] = {}
    with ExitStack() as samplers:
        samples = {name: samplers.enter_context(sampling(gauge, _EVERY_S)) for name, gauge in gauges.items()}
        started_s, busy_before_s = time.monotonic(), busy_s()
        yield means
        means["cpu_percent"] = min(100 * (busy_s() - busy_before_s) / (time.monotonic() - started_s), 100)
    means |= {name: fmean(values) for name, values in samples.items()}


def describe_machine() -> str:
    processor = platform.machine()
    with suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    gpus = ", ".join(gpu.name for gpu in read_gpus()) or "no GPU"
    return f"{usable_cores()} cores of {processor}, {psutil.virtual_memory().total / 2**30:.0f} GB, {gpus}"
