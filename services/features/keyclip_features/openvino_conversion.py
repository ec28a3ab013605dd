"""Converts a Transformers vision model for OpenVINO. A program of its own, so that workers never hold PyTorch."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers

from keyclip_features.openvino_import import openvino

Tensors = tuple[torch.Tensor, ...]


def _boxes(result: Any) -> Tensors:
    return result.logits, result.pred_boxes


def _vectors(result: Any) -> Tensors:
    """A transformer's class token and the mean of its patches score better together than either does alone."""
    tokens = result.last_hidden_state
    return (result.pooler_output, tokens[:, 1:].mean(dim=1)) if tokens.dim() == 3 else (result.pooler_output,)


_KINDS = {
    "detector": (transformers.AutoModelForObjectDetection, _boxes),
    "embedder": (transformers.AutoModel, _vectors),
}


class _PixelsToTensors(torch.nn.Module):
    def __init__(self, model: torch.nn.Module, outputs: Callable[[Any], Tensors]) -> None:
        super().__init__()
        self.model, self.outputs = model, outputs

    def forward(self, pixels: torch.Tensor) -> Tensors:
        return self.outputs(self.model(pixel_values=pixels))


def export(kind: str, source: Path, target: Path) -> None:
    loader, outputs = _KINDS[kind]
    model = loader.from_pretrained(source, use_safetensors=True, dtype=torch.float32)
    with torch.no_grad():
        converted = openvino.convert_model(
            _PixelsToTensors(model, outputs).eval(), example_input=torch.zeros(1, 3, 196, 336)
        )
    openvino.save_model(converted, target / "model.xml", compress_to_fp16=False)
    model.config.to_json_file(target / "config.json", use_diff=False)


if __name__ == "__main__":
    export(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
