"""Loads a converted model, and compiles it for this processor. That takes a second, so the result is kept."""

import hashlib
import json
import mmap
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from keyclip.arrays import Floats
from keyclip.models.conversion import Kind, converted_folder
from keyclip.models.openvino_import import openvino
from keyclip.settings import Settings
from keyclip.storage.blobs import whole_file

MODEL_FILE = "model.xml"
# So many inputs of an int8 layer share a scale. With more, SigLIP's vectors move twice as far, and no time is saved.
_INT8_GROUP = 128


class OpenVinoGraph:
    def __init__(self, path: Path, precision: str) -> None:
        # Read now, as the cache may be deleted before another shape is compiled.
        self._path, self._graph, self._precision = path, path.read_bytes(), precision
        self._files = [_mapped(path.with_suffix(".bin"))]

    def request(self, input_shape: Sequence[int] | None, threads: int, *, is_kept: bool = True) -> Any:
        """An inference request, for one thread at a time. A length of -1 is left open."""
        core, kept = openvino.Core(), self._kept_path(input_shape)
        config = _cpu_config(self._precision, threads)
        with suppress(OSError, ValueError, RuntimeError):
            self._files.append(_mapped(kept))
            return core.import_model(_as_tensor(self._files[-1]), "CPU", config).create_infer_request()
        model = core.read_model(self._graph, _as_tensor(self._files[0]))
        if input_shape:
            model.reshape(list(input_shape))
        compiled = core.compile_model(model, "CPU", config)
        if is_kept:
            with suppress(OSError), whole_file(kept) as file:
                file.write(compiled.export_model().getbuffer())
        return compiled.create_infer_request()

    def release_pages(self) -> None:
        """The first run copies the weights into the processor's layout. The files' pages would only stay resident."""
        for file in self._files:
            file.madvise(mmap.MADV_DONTNEED)

    def _kept_path(self, input_shape: Sequence[int] | None) -> Path:
        core, folder = openvino.Core(), self._path.parent
        processor = [core.get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
        facts = repr([input_shape, _cpu_config(self._precision, 1), processor, openvino.get_version()])
        digest = hashlib.sha256(self._graph + facts.encode()).hexdigest()[:16]
        return folder.with_name("compiled") / f"{folder.name}-{digest}.blob"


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
        # The text model has an open length. Its copy would be the largest, and save the least.
        request = self._graph.request(input_shape, threads, is_kept=-1 not in input_shape)
        request.infer([np.zeros(np.abs(input_shape), request.model_inputs[0].get_element_type().to_dtype())])
        self._graph.release_pages()
        return lambda inputs: request.infer([inputs]).to_tuple()


def compile_for_cpu(model: Any, precision: str) -> Any:
    return openvino.Core().compile_model(model, "CPU", _cpu_config(precision, 1)).create_infer_request()


def _cpu_config(precision: str, threads: int) -> dict[str, object]:
    # bfloat16 doubles the speed on processors that have it. Arm's default, float16, can overflow.
    fast = precision == "auto" and openvino.Core().get_property("CPU", "INFERENCE_PRECISION_HINT") == openvino.Type.bf16
    return {
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_CPU_PINNING": False,  # Workers share the cores, so none may pin itself to the first.
        "INFERENCE_PRECISION_HINT": "bf16" if fast else "f32",
        "KV_CACHE_PRECISION": "bf16" if fast else "f32",
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": _INT8_GROUP,
    }


def _as_tensor(file: mmap.mmap) -> Any:
    return openvino.Tensor(np.frombuffer(file, np.uint8), shared_memory=True)


@cache
def _mapped(path: Path) -> mmap.mmap:
    """For the life of the process, as a compiled model points into it without holding it."""
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
