"""Chooses what runs a feature process's vision models: a CUDA GPU with room for them, or else the processor."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from keyclip.arrays import Floats
from keyclip.models.conversion import Kind
from keyclip.models.download import model_folder
from keyclip.models.gpu_drivers import may_use_cuda
from keyclip.models.openvino_model import OpenVinoModel
from keyclip.models.registry import model_name
from keyclip.settings import Settings

# Each feature process has a CUDA context and models of its own. The captioner and Whisper need the rest.
_GPU_BYTES_PER_PROCESS = 1.5e9
_OTHER_GPU_BYTES = 3e9


class VisionModel(Protocol):
    config: dict[str, Any]
    batch_size: int

    def compile(self, input_shape: Sequence[int], threads: int = 1, /) -> Callable[[Floats], Sequence[Floats]]:
        """A function from a batch of inputs to the model's outputs, for one thread at a time."""


def fastest_model(kind: Kind, settings: Settings) -> VisionModel:
    # Asking PyTorch takes seconds, so it is asked only where there is a driver.
    if may_use_cuda(settings):
        import torch

        from keyclip.install.extras import install_extra
        from keyclip.models.torch_device import cuda_gpu
        from keyclip.models.torch_networks import TorchModel

        needed_bytes = _GPU_BYTES_PER_PROCESS * settings.feature_processes + _OTHER_GPU_BYTES
        if (gpu := cuda_gpu()) and gpu.is_supported and torch.cuda.mem_get_info()[1] >= needed_bytes:
            try:
                return TorchModel(kind, model_folder(model_name(kind, settings), settings), torch.device("cuda"))
            except ImportError:
                # The model was converted in another environment. Transformers notices timm in the next process.
                install_extra("timm")
    return OpenVinoModel(kind, settings)
