"""Loads a converted model, and compiles it for this processor."""

import json
import mmap
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from keyclip.models.conversion import Kind, converted_folder
from keyclip.models.openvino_import import openvino
from keyclip.settings import Settings


class OpenVinoModel:
    def __init__(self, kind: Kind, settings: Settings) -> None:
        self.folder = converted_folder(kind, settings)
        # Read now, as the cache may be deleted before another shape is compiled.
        self._weights = _mapped(self.folder / "model.bin")
        weights = openvino.Tensor(np.frombuffer(self._weights, np.uint8), shared_memory=True)
        self._model = openvino.Core().read_model((self.folder / "model.xml").read_bytes(), weights)
        self._precision = settings.precision
        self.config: dict[str, Any] = json.loads((self.folder / "config.json").read_bytes())

    def compile(self, input_shape: Sequence[int], threads: int = 1) -> Any:
        """An inference request, for one thread at a time. A length of -1 is left open."""
        model = self._model.clone()
        model.reshape(list(input_shape))
        request = compile_for_cpu(model, self._precision, threads)
        # The first run copies the weights into the processor's layout. The file's pages would only stay resident.
        request.infer([np.zeros(np.abs(input_shape), model.input().get_element_type().to_dtype())])
        self._weights.madvise(mmap.MADV_DONTNEED)
        return request


def compile_for_cpu(model: Any, precision: str, threads: int = 1) -> Any:
    core = openvino.Core()
    # Workers share the cores, so none may pin itself to the first.
    config = {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
    # bfloat16 doubles the speed on processors that have it. Arm's default, float16, can overflow.
    fast = precision == "auto" and core.get_property("CPU", "INFERENCE_PRECISION_HINT") == openvino.Type.bf16
    hint = {"INFERENCE_PRECISION_HINT": "bf16" if fast else "f32"}
    return core.compile_model(model, "CPU", config | hint).create_infer_request()


@cache
def _mapped(path: Path) -> mmap.mmap:
    """For the life of the process, as a compiled model points into it without holding it."""
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
