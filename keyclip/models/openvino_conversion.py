"""Converts a Transformers model for OpenVINO. A program of its own, so that workers never hold PyTorch."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import torch

from keyclip.arrays import unit_rows
from keyclip.models.int8_weights import with_int8_weights
from keyclip.models.openvino_import import openvino
from keyclip.models.openvino_model import MODEL_FILE
from keyclip.models.text_encoder import TYPICAL_VECTORS_FILE, padding_tokenizer
from keyclip.models.torch_networks import load_network
from keyclip.models.typical_queries import TYPICAL_QUERIES


@torch.no_grad()
def export(layout: str, source: Path, target: Path) -> None:
    kind, _, is_int8 = layout.partition("-")
    network, config = load_network(kind, source)
    example, shape = torch.zeros(1, 3, 196, 336), [1, 3, -1, -1]
    if kind == "text_encoder":
        tokenizer = padding_tokenizer(source, config["text_config"]["max_position_embeddings"])
        token_ids = torch.tensor([encoding.ids for encoding in tokenizer.encode_batch(TYPICAL_QUERIES)])
        np.save(target / TYPICAL_VECTORS_FILE, unit_rows(network(token_ids)[0].numpy()))
        shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
        # With a fixed length, OpenVINO confuses it with a width of the same size.
        example, shape = token_ids[:2], [-1, -1]
    converted = openvino.convert_model(network.eval(), example_input=example, input=[shape], dynamo=True)
    openvino.save_model(
        with_int8_weights(converted) if is_int8 else converted, target / MODEL_FILE, compress_to_fp16=False
    )
    (target / "config.json").write_text(json.dumps(config))


if __name__ == "__main__":
    export(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
