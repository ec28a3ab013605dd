"""Loads the captioner that the settings name."""

from functools import cache

from keyclip.errors import KeyclipError
from keyclip.hub import model_folder
from keyclip.settings import Settings
from keyclip_captioner.pretrained import PretrainedCaptioner


@cache
def load_captioner(settings: Settings) -> PretrainedCaptioner:
    try:
        return PretrainedCaptioner(model_folder(settings.captioner, settings), settings)
    except (OSError, ValueError, AttributeError) as error:
        detail = "The captioner cannot be loaded. It must be an image-to-text chat model with safetensors weights."
        raise KeyclipError("model_unavailable", detail) from error
