"""Whether a GPU is worth looking for."""

import ctypes
import platform

from keyclip.settings import Settings


def may_use_cuda(settings: Settings) -> bool:
    """The settings allow it, and NVIDIA's driver is installed."""
    if settings.device not in ("auto", "cuda"):
        return False
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def may_use_apple_gpu(settings: Settings) -> bool:
    return settings.device in ("auto", "mps") and (platform.system(), platform.machine()) == ("Darwin", "arm64")
