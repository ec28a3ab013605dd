"""Loads a converted model, and compiles it for this processor."""

import json
import mmap
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from keyclip.arrays import Floats
from keyclip.models.conversion import Kind, converted_folder
from keyclip.models.openvino_import import openvino
from keyclip.settings import Settings

MODEL_FILE = "model.xml"
# So many inputs of an int8 layer share a scale. With more, SigLIP's vectors move twice as far, and no time is saved.
_INT8_GROUP = 128


class OpenVinoGraph:
    def __init__(self, path: Path, precision: str) -> None:
        # Read now, as the cache may be deleted before another shape is compiled.
        self._graph, self._weights, self._precision = path.read_bytes(), _mapped(path.with_suffix(".bin")), precision

    def request(self, input_shape: Sequence[int] | None, threads: int) -> Any:
        """An inference request, for one thread at a time. A length of -1 is left open."""
        weights = openvino.Tensor(np.frombuffer(self._weights, np.uint8), shared_memory=True)
        model = openvino.Core().read_model(self._graph, weights)
        if input_shape:
            model.reshape(list(input_shape))
        return compile_for_cpu(model, self._precision, threads)

    def release_pages(self) -> None:
        """The first run copies the weights into the processor's layout. The file's pages would only stay resident."""
        self._weights.madvise(mmap.MADV_DONTNEED)


class OpenVinoModel:
    """One of a single input."""

    batch_size = 1
    """One picture at a time stays in a processor's caches."""

    def __init__(self, kind: Kind, settings: Settings) -> None:
        self.folder = converted_folder(kind, settings)
        self._graph = OpenVinoGraph(self.folder / MODEL_FILE, settings.precision)
        self.config: dict[str, Any] = json.loads((self.folder / "config.json").read_bytes())

    def compile(self, input_shape: Sequence[int], threads: int = 1) -> Callable[[Any], Sequence[Floats]]:
        """A function from the input to the outputs, for one thread at a time. A length of -1 is left open."""
        request = self._graph.request(input_shape, threads)
        request.infer([np.zeros(np.abs(input_shape), request.model_inputs[0].get_element_type().to_dtype())])
        self._graph.release_pages()
        return lambda inputs: request.infer([inputs]).to_tuple()


def compile_for_cpu(model: Any, precision: str, threads: int = 1) -> Any:
    core = openvino.Core()
    # bfloat16 doubles the speed on processors that have it. Arm's default, float16, can overflow.
    fast = precision == "auto" and core.get_property("CPU", "INFERENCE_PRECISION_HINT") == openvino.Type.bf16
    config = {
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_CPU_PINNING": False,  # Workers share the cores, so none may pin itself to the first.
        "INFERENCE_PRECISION_HINT": "bf16" if fast else "f32",
        "KV_CACHE_PRECISION": "bf16" if fast else "f32",
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": _INT8_GROUP,
    }
    return core.compile_model(model, "CPU", config).create_infer_request()


@cache
def _mapped(path: Path) -> mmap.mmap:
    """For the life of the process, as a compiled model points into it without holding it."""
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
