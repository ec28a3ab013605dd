"""Converts a pretrained captioner for OpenVINO. A program of its own, so that the worker never holds PyTorch."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch.export import Dim

from keyclip.models.int8_weights import with_int8_weights
from keyclip.models.openvino_import import openvino
from keyclip_captioner.caption_model import LANGUAGE_FILE, SETUP_FILE, TOKENS_FILE, VISION_FILE
from keyclip_captioner.torch_caption_model import TorchCaptionModel

_OWN_INPUTS = 3


class _Exportable(torch.nn.Module):
    def __init__(self, model: TorchCaptionModel, forward: Callable[..., Any]) -> None:
        super().__init__()
        self.network, self.run = model.network, forward

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.run(*inputs)


@torch.no_grad()
def export(layout: str, source: Path, target: Path) -> None:
    model = TorchCaptionModel(source, torch.device("cpu"), torch.float32)
    (target / SETUP_FILE).write_text(model.setup.model_dump_json())
    np.save(target / TOKENS_FILE, model.network.get_input_embeddings().weight.numpy())
    for name, convert in {VISION_FILE: _vision_model, LANGUAGE_FILE: _language_model}.items():
        converted = with_int8_weights(convert(model)) if layout.endswith("int8") else convert(model)
        openvino.save_model(converted, target / name, compress_to_fp16=False)


def _vision_model(model: TorchCaptionModel) -> Any:
    example = torch.zeros(1, 3, model.setup.side_px, model.setup.side_px)
    return openvino.convert_model(_Exportable(model, model.picture_tokens), example_input=example, dynamo=True)


def _language_model(model: TorchCaptionModel) -> Any:
    """It takes the embeddings, mask, positions and rows of `CaptionModel.extend`."""

    def forward(*inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        cache, past = transformers.DynamicCache(), inputs[_OWN_INPUTS:]
        for number, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(keys, values, number)
            layer: Any = cache.layers[number]
            layer.keys, layer.values = keys, values  # `update` would trace a join to an empty tensor.
        logits = model.last_logits(*inputs[:_OWN_INPUTS], cache=cache)
        layers: Any = cache.layers
        return logits, *(tensor for layer in layers for tensor in (layer.keys, layer.values))

    config = model.network.config.text_config
    heads, head_width, tensors = config.num_key_value_heads, config.head_dim, 2 * config.num_hidden_layers
    example = [torch.zeros(2, 3, config.hidden_size), torch.zeros(2, 1, 3, 7), torch.zeros(2, 3, dtype=torch.long)]
    example += [torch.zeros(2, heads, 4, head_width) for _ in range(tensors)]
    shapes = [[-1, -1, config.hidden_size], [-1, 1, -1, -1], [-1, -1], *[[-1, heads, -1, head_width]] * tensors]
    open_axes = tuple({axis: Dim.DYNAMIC for axis, length in enumerate(shape) if length < 0} for shape in shapes)
    program = torch.export.export(_Exportable(model, forward), tuple(example), dynamic_shapes=(open_axes,))
    converted = openvino.convert_model(program, input=shapes)
    return _with_state(converted, heads, head_width)


def _with_state(model: Any, heads: int, head_width: int) -> Any:
    """Keys and values stay inside the runtime, which then copies none of them from one token to the next."""
    operations, parameters, results = openvino.opset13, model.get_parameters(), model.get_results()
    rows = operations.parameter([-1], np.int32)
    row_count = operations.gather(operations.shape_of(parameters[0]), [0], 0)
    shape = operations.concat([row_count, operations.constant(np.array([heads, 0, head_width]))], 0)
    sinks = []
    for number, (past, present) in enumerate(zip(parameters[_OWN_INPUTS:], results[1:], strict=True)):
        info = openvino.op.util.VariableInfo()
        info.data_shape, info.data_type, info.variable_id = past.get_partial_shape(), openvino.Type.f32, str(number)
        variable = openvino.op.util.Variable(info)
        stored = operations.read_value(operations.broadcast(np.float32(0), shape), variable)
        readers, chosen = past.output(0).get_target_inputs(), operations.gather(stored, rows, 0)
        for reader in readers:
            reader.replace_source_output(chosen.output(0))
        sinks.append(operations.assign(present.input_value(0).get_node(), variable))
    return openvino.Model(results[:1], sinks, [*parameters[:_OWN_INPUTS], rows])


if __name__ == "__main__":
    export(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
