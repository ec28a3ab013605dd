"""Loads DETR with Transformers' own ResNet in place of timm's. They compute the same, under other names."""

from pathlib import Path
from typing import Any

import transformers

_BLOCKS_PER_STAGE = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}


def arguments_without_timm(source: Path) -> dict[str, Any]:
    """For `from_pretrained`. There are none for any other model, which is loaded as it is."""
    config = transformers.AutoConfig.from_pretrained(source)
    if config.model_type != "detr" or config.dilation or config.backbone_config.model_type != "timm_backbone":
        return {}
    backbone = config.backbone_config
    if not (depths := _BLOCKS_PER_STAGE.get(backbone.backbone)) or getattr(backbone, "output_stride", None):
        return {}
    config.backbone_config = transformers.ResNetConfig(depths=depths)
    return {"config": config, "key_mapping": _layer_names(depths)}


def _layer_names(depths: list[int]) -> dict[str, str]:
    """Transformers' name for each pattern of timm's."""
    layers = {("conv1", "bn1"): "embedder.embedder"}
    for stage, blocks in enumerate(depths):
        for block in range(blocks):
            old, new = f"layer{stage + 1}.{block}", f"encoder.stages.{stage}.layers.{block}"
            layers |= {(f"{old}.conv{n + 1}", f"{old}.bn{n + 1}"): f"{new}.layer.{n}" for n in range(3)}
            if block == 0:
                layers[f"{old}.downsample.0", f"{old}.downsample.1"] = f"{new}.shortcut"
    return {
        rf"\.model\.{old}\.": f".model.{new}.{part}."
        for pair, new in layers.items()
        for old, part in zip(pair, ("convolution", "normalization"), strict=True)
    }
