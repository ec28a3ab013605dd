"""Whether a GPU is worth looking for."""

import platform

from keyclip.install.pytorch_build import nvidia_driver
from keyclip.settings import Settings


def may_use_cuda(settings: Settings) -> bool:
    """The settings allow it, and NVIDIA's driver is installed."""
    return settings.device in ("auto", "cuda") and nvidia_driver() is not None


def may_use_apple_gpu(settings: Settings) -> bool:
    return settings.device in ("auto", "mps") and (platform.system(), platform.machine()) == ("Darwin", "arm64")


def may_use_gpu(settings: Settings) -> bool:
    """One that the settings insist on is looked for in any case, so that its lack is reported."""
    return settings.device in ("cuda", "mps") or may_use_cuda(settings) or may_use_apple_gpu(settings)
