"""Loads the captioner that the settings name. Each kind imports its framework only when it is chosen."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

from PIL import Image

from keyclip.errors import KeyclipError
from keyclip.models.gpu_drivers import may_use_gpu
from keyclip.settings import Settings
from keyclip_captioner.caption_model import CaptionModel
from keyclip_captioner.captioner_lookup import find_captioner
from keyclip_captioner.pretrained_captioner import PretrainedCaptioner


class Captioner(Protocol):
    def caption(self, pictures: Sequence[Image.Image], beam_widths: Iterable[int]) -> dict[int, list[str]]:
        """A caption per RGB picture for each width. Pictures are encoded once, whatever the widths."""


@cache
def load_captioner(settings: Settings) -> Captioner:
    folder, manifest = find_captioner(settings)
    if manifest:
        from keyclip_captioner.trained.trained_captioner import TrainedCaptioner

        return TrainedCaptioner(folder, manifest, settings)

    try:
        return PretrainedCaptioner(_fastest_model(folder, settings), folder)
    except (OSError, ValueError, AttributeError) as error:
        detail = "The captioner cannot be loaded. It must be an image-to-text chat model with safetensors weights."
        raise KeyclipError("model_unavailable", detail) from error


def _fastest_model(folder: Path, settings: Settings) -> CaptionModel:
    if may_use_gpu(settings):
        from keyclip.models.torch_device import choose_device, choose_dtype
        from keyclip_captioner.torch_caption_model import TorchCaptionModel

        if (device := choose_device(settings)).type != "cpu":
            return TorchCaptionModel(folder, device, choose_dtype(device, settings))

    from keyclip_captioner.openvino_caption_model import OpenVinoCaptionModel

    return OpenVinoCaptionModel(settings)
