"""Chooses where, and in which precision, PyTorch models run."""

import torch

from keyclip.errors import KeyclipError
from keyclip.settings import Settings


def choose_device(settings: Settings) -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    for name, is_available in available.items():
        if settings.device in ("auto", name) and is_available:
            return torch.device(name)
    raise KeyclipError("model_unavailable", f"KEYCLIP_DEVICE is {settings.device}, but PyTorch finds no such device.")


def choose_dtype(device: torch.device, settings: Settings) -> torch.dtype:
    """Half precision where the hardware computes in it. Emulated, it is several times slower than float32."""
    if settings.precision == "float32":
        return torch.float32
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device.type == "mps":
        return torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
