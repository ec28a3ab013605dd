"""The vision and text networks in PyTorch: as they are converted for the processor, and as a GPU runs them."""

import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from keyclip.arrays import Floats
from keyclip.models.detr_backbone import arguments_without_timm

Tensors = tuple[torch.Tensor, ...]
Forward = Callable[[Any, torch.Tensor], Tensors]


def _boxes(model: Any, pixels: torch.Tensor) -> Tensors:
    result = model(pixel_values=pixels)
    return result.logits, result.pred_boxes


def _vectors(model: Any, pixels: torch.Tensor) -> Tensors:
    """A transformer's class token and the mean of its patches score better together than either does alone."""
    result = model(pixel_values=pixels)
    tokens = result.last_hidden_state
    return (result.pooler_output, tokens[:, 1:].mean(dim=1)) if tokens.dim() == 3 else (result.pooler_output,)


def _image_vector(model: Any, pixels: torch.Tensor) -> Tensors:
    return (model(pixel_values=pixels, interpolate_pos_encoding=True).pooler_output,)


def _text_vector(model: Any, token_ids: torch.Tensor) -> Tensors:
    return (model(input_ids=token_ids).pooler_output,)


class Network(torch.nn.Module):
    """The part of a model that is used, from one tensor to a tuple of them."""

    def __init__(self, model: torch.nn.Module, forward: Forward) -> None:
        super().__init__()
        self.model, self.run = model, forward

    def forward(self, inputs: torch.Tensor) -> Tensors:
        return self.run(self.model, inputs)


def load_network(kind: str, source: Path) -> tuple[Network, dict[str, Any]]:
    """Also gives the model's configuration."""
    loader = transformers.AutoModelForObjectDetection if kind == "detector" else transformers.AutoModel
    model = loader.from_pretrained(source, use_safetensors=True, dtype=torch.float32, **arguments_without_timm(source))
    model.eval()
    config = json.loads(model.config.to_json_string(use_diff=False))
    if kind == "detector":
        return Network(model, _boxes), config
    if not hasattr(model, "logit_bias"):
        if kind != "embedder":
            sys.exit("it is no SigLIP model.")
        return Network(model, _vectors), config
    if kind == "text_encoder":
        config |= {"logit_scale": model.logit_scale.exp().item(), "logit_bias": model.logit_bias.item()}
        return Network(model.text_model, _text_vector), config
    return Network(model.vision_model, _image_vector), config


class TorchModel:
    """Like `OpenVinoModel`, on a device of PyTorch's."""

    batch_size = 16

    def __init__(self, kind: str, source: Path, device: torch.device) -> None:
        network, self.config = load_network(kind, source)
        self._network, self._device = network.to(device), device

    def compile(self, _input_shape: Sequence[int], _threads: int = 1) -> Callable[[Floats], Sequence[Floats]]:
        """PyTorch takes any shape as it comes."""
        return self._run

    def _run(self, inputs: Floats) -> Sequence[Floats]:
        with torch.inference_mode():
            return [output.cpu().numpy() for output in self._network(torch.from_numpy(inputs).to(self._device))]
