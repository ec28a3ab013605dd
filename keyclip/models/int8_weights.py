"""Stores a transformer's weights as int8. OpenVINO then multiplies in integers, and needs no calibration data."""

from typing import Any

import numpy as np

from keyclip.models.openvino_import import openvino

_LARGEST = 127


def with_int8_weights(model: Any) -> Any:
    """Changes the model. Each output of a linear layer has a scale of its own."""
    operations = openvino.opset13
    for product in model.get_ordered_ops():
        if product.get_type_name() != "MatMul" or not product.get_attributes()["transpose_b"]:
            continue
        if (constant := product.input_value(1).get_node()).get_type_name() == "Constant":
            weights = constant.get_data()
            scales = np.abs(weights).max(axis=-1, keepdims=True) / _LARGEST + np.float32(1e-12)
            stored = operations.constant(np.round(weights / scales).astype(np.int8))
            restored = operations.multiply(operations.convert(stored, "f32"), operations.constant(scales))
            product.input(1).replace_source_output(restored.output(0))
    return model
