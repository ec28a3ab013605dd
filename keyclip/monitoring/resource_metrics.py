"""Processor, memory and GPU figures, of the machine and of each service's processes."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil
import pynvml
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector


class Gpu(NamedTuple):
    uuid: str
    name: str
    busy_share: float
    used_bytes: int
    total_bytes: int


def read_gpus() -> list[Gpu]:
    """The NVIDIA GPUs that report their use. Partitioned ones do not."""
    gpus = []
    for handle in _gpu_handles():
        with suppress(pynvml.NVMLError):
            busy, memory = pynvml.nvmlDeviceGetUtilizationRates(handle), pynvml.nvmlDeviceGetMemoryInfo(handle)
            uuid, name = pynvml.nvmlDeviceGetUUID(handle), pynvml.nvmlDeviceGetName(handle)
            gpus.append(Gpu(uuid, name, busy.gpu / 100, memory.used, memory.total))
    return gpus


@cache
def _gpu_handles() -> list[object]:
    try:
        pynvml.nvmlInit()
        return [pynvml.nvmlDeviceGetHandleByIndex(index) for index in range(pynvml.nvmlDeviceGetCount())]
    except pynvml.NVMLError:  # No driver.
        return []


def busy_s() -> float:
    """How long the machine's average core has worked. Its rise per second is the share of the processor in use."""
    times = psutil.cpu_times()
    worked_s: float = sum(getattr(times, state, 0) for state in ("user", "nice", "system", "irq", "softirq"))
    return worked_s / (psutil.cpu_count() or 1)


def memory_share() -> float:
    return psutil.virtual_memory().percent / 100


class MachineCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        yield CounterMetricFamily("keyclip_host_busy_seconds", "Busy time of the host's average core.", busy_s())
        yield GaugeMetricFamily("keyclip_host_memory_ratio", "Share of the host's memory in use.", memory_share())
        if not (gpus := read_gpus()):
            return
        busy = GaugeMetricFamily("keyclip_gpu_busy_ratio", "Share of the time that a GPU works.", labels=["gpu"])
        used = GaugeMetricFamily("keyclip_gpu_memory_bytes", "A GPU's memory in use.", labels=["gpu"])
        size = GaugeMetricFamily("keyclip_gpu_memory_limit_bytes", "All of a GPU's memory.", labels=["gpu"])
        for gpu in gpus:
            busy.add_metric([gpu.uuid], gpu.busy_share)
            used.add_metric([gpu.uuid], gpu.used_bytes)
            size.add_metric([gpu.uuid], gpu.total_bytes)
        yield from (busy, used, size)


class ServicesCollector(Collector):
    """Measures the live processes of the services that are enrolled in a folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def collect(self) -> Iterator[Metric]:
        cpu = CounterMetricFamily("keyclip_cpu_seconds", "Processor time of a service's processes.", labels=["service"])
        memory = GaugeMetricFamily("keyclip_memory_bytes", "Their resident memory, summed.", labels=["service"])
        for file in sorted(self._folder.glob("*.pid")):
            with suppress(psutil.Error, ValueError):  # It has died, or is writing the file just now.
                cpu_s, resident_bytes = _usage(psutil.Process(int(file.read_text())))
                cpu.add_metric([file.stem], cpu_s)
                memory.add_metric([file.stem], resident_bytes)
        yield from (cpu, memory)


def _usage(root: psutil.Process) -> tuple[float, int]:
    cpu_s, resident_bytes = 0.0, 0
    for process in (*root.children(recursive=True), root):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            # A dead child's time passes to its parent, so the sum does not fall.
            cpu_s += times.user + times.system + times.children_user + times.children_system
            resident_bytes += process.memory_info().rss
    return cpu_s, resident_bytes
