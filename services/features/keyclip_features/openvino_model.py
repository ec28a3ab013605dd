"""Runs a converted vision model on one picture at a time, on one core."""

import json
from typing import Any

import cv2
import numpy as np

from keyclip.arrays import Floats, Pixels
from keyclip.media.display import Size
from keyclip.models.conversion import Kind, converted_folder
from keyclip.settings import Settings
from keyclip_features.openvino_import import openvino

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32) * 255


class OpenVinoModel:
    def __init__(self, kind: Kind, settings: Settings, landscape_size: Size) -> None:
        folder = converted_folder(kind, settings)
        # Read now, as the cache may be deleted before the first upright picture needs it.
        self._model = openvino.Core().read_model(folder / "model.xml")
        self._precision = settings.precision
        self._landscape_size = landscape_size
        self.config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
        self._requests = {landscape_size: self._compile(landscape_size)}

    def __call__(self, rgb: Pixels) -> list[Floats]:
        """The model's outputs for the whole picture, uncropped, without the batch axis."""
        width, height = self._landscape_size
        size = (width, height) if rgb.shape[1] >= rgb.shape[0] else (height, width)
        if size not in self._requests:
            self._requests[size] = self._compile(size)
        pixels = (cv2.resize(rgb, size, interpolation=cv2.INTER_AREA) - _IMAGENET_MEAN) / _IMAGENET_STD
        outputs = self._requests[size].infer([np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32)])
        return [output[0] for output in outputs.to_tuple()]

    def _compile(self, size: Size) -> Any:
        core = openvino.Core()
        model = self._model.clone()
        model.reshape([1, 3, size[1], size[0]])
        # Workers share the cores, so none may pin itself to the first.
        config = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
        # bfloat16 doubles the speed on processors that have it. Arm's default, float16, can overflow.
        fast = self._precision == "auto" and core.get_property("CPU", "INFERENCE_PRECISION_HINT") == openvino.Type.bf16
        precision = {"INFERENCE_PRECISION_HINT": "bf16" if fast else "f32"}
        return core.compile_model(model, "CPU", config | precision).create_infer_request()
