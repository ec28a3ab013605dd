"""Converts a Transformers model for OpenVINO. A program of its own, so that workers never hold PyTorch."""

import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from keyclip.arrays import Floats, unit_rows
from keyclip.models.openvino_import import openvino
from keyclip.models.text_encoder import TYPICAL_VECTORS_FILE, padding_tokenizer
from keyclip.models.typical_queries import TYPICAL_QUERIES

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


@torch.no_grad()
def _typical_vectors(model: Any, source: Path) -> Floats:
    tokenizer = padding_tokenizer(source, model.config.text_config.max_position_embeddings)
    token_ids = torch.tensor([encoding.ids for encoding in tokenizer.encode_batch(TYPICAL_QUERIES)])
    (vectors,) = _text_vector(model.text_model, token_ids)
    return unit_rows(vectors.numpy())


class _Traceable(torch.nn.Module):
    def __init__(self, model: torch.nn.Module, forward: Forward) -> None:
        super().__init__()
        self.model, self.run = model, forward

    def forward(self, inputs: torch.Tensor) -> Tensors:
        return self.run(self.model, inputs)


def export(kind: str, source: Path, target: Path) -> None:
    loader = transformers.AutoModelForObjectDetection if kind == "detector" else transformers.AutoModel
    model = loader.from_pretrained(source, use_safetensors=True, dtype=torch.float32)
    config, example = json.loads(model.config.to_json_string(use_diff=False)), torch.zeros(1, 3, 196, 336)
    if kind == "detector":
        network = _Traceable(model, _boxes)
    elif not hasattr(model, "logit_bias"):
        if kind != "embedder":
            sys.exit("it is no SigLIP model.")
        network = _Traceable(model, _vectors)
    elif kind == "text_encoder":
        network = _Traceable(model.text_model, _text_vector)
        example = torch.ones(2, model.config.text_config.max_position_embeddings, dtype=torch.long)
        config |= {"logit_scale": model.logit_scale.exp().item(), "logit_bias": model.logit_bias.item()}
        np.save(target / TYPICAL_VECTORS_FILE, _typical_vectors(model, source))
        shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    else:
        network = _Traceable(model.vision_model, _image_vector)
    with torch.no_grad():
        converted = openvino.convert_model(network.eval(), example_input=example)
    openvino.save_model(converted, target / "model.xml", compress_to_fp16=False)
    (target / "config.json").write_text(json.dumps(config))


if __name__ == "__main__":
    export(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
