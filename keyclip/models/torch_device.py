"""Chooses where, and in which precision, PyTorch models run."""

import logging
import re
from dataclasses import dataclass

import torch

from keyclip.errors import KeyclipError
from keyclip.settings import Settings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CudaGpu:
    """PyTorch calls a GPU available even if it has no code that the GPU can run."""

    capability: tuple[int, int]
    built_for: list[str]
    """The architectures of this build of PyTorch, such as `sm_86` and `compute_120`."""

    @property
    def is_supported(self) -> bool:
        targets = [found for name in self.built_for if (found := re.fullmatch(r"(sm|compute)_(\d+)(\d)([af]?)", name))]
        return not targets or any(self._runs(*target.groups()) for target in targets)  # AMD's have other names.

    def _runs(self, kind: str, major: str, minor: str, suffix: str) -> bool:
        target = int(major), int(minor)
        if suffix == "a":  # For one architecture only.
            return target == self.capability
        # Machine code runs within its major version. The driver compiles plain PTX for any later GPU.
        is_portable = kind == "compute" and not suffix
        return target <= self.capability and (is_portable or target[0] == self.capability[0])


def cuda_gpu() -> CudaGpu | None:
    return (
        CudaGpu(torch.cuda.get_device_capability(), torch.cuda.get_arch_list()) if torch.cuda.is_available() else None
    )


def choose_device(settings: Settings) -> torch.device:
    return torch.device(device_name(settings.device, cuda_gpu(), has_mps=torch.backends.mps.is_available()))


def device_name(wanted: str, gpu: CudaGpu | None, *, has_mps: bool) -> str:
    if gpu and not gpu.is_supported and wanted in ("auto", "cuda"):
        major, minor = gpu.capability
        problem = f"This build of PyTorch has no code for the GPU, whose compute capability is {major}.{minor}."
        if wanted == "cuda":
            raise KeyclipError("model_unavailable", f"{problem} Install one that has, or set KEYCLIP_DEVICE to cpu.")
        log.warning("%s Models run without it.", problem)
    for name, is_usable in {"cuda": gpu and gpu.is_supported, "mps": has_mps, "cpu": True}.items():
        if wanted in ("auto", name) and is_usable:
            return name
    raise KeyclipError("model_unavailable", f"KEYCLIP_DEVICE is {wanted}, but PyTorch finds no such device.")


def choose_dtype(device: torch.device, settings: Settings) -> torch.dtype:
    """For a GPU. Emulated, bfloat16 is several times slower than float16."""
    if settings.precision == "float32":
        return torch.float32
    has_bfloat16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if has_bfloat16 else torch.float16
