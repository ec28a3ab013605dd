"""Reads the lines of text in a picture, with RapidOCR on OpenVINO."""

from pathlib import Path
from typing import Any

import cv2
from rapidocr import EngineType, RapidOCR

from keyclip.arrays import Pixels
from keyclip.errors import KeyclipError
from keyclip.models.openvino_model import compile_for_cpu
from keyclip.models.registry import model_name
from keyclip.settings import Settings
from keyclip.text_cleaning import one_line
from keyclip_features.slides.text_layout import Line

_LONGEST_SIDE_PX = 1920
_SEARCHED_SIDE_PX = 736
"""Lines are found in a copy of this size, and then read from the picture itself."""
_LEAST_CONFIDENCE = 0.8
"""Below it are scribbles, and shapes that are no letters."""


class TextReader:
    """RapidOCR is given its models' paths, so it downloads nothing. It never loads ONNX Runtime."""

    def __init__(self, settings: Settings) -> None:
        folder = Path(model_name("text_reader", settings))
        self._engine: Any = RapidOCR(
            params={
                "Global.log_level": "error",
                "Global.use_cls": False,  # Slides are upright.
                "Global.max_side_len": _LONGEST_SIDE_PX,
                "Global.text_score": _LEAST_CONFIDENCE,
                "Det.engine_type": EngineType.OPENVINO,
                "Det.model_path": _model_file(folder, "det"),
                "Det.limit_type": "max",
                "Det.limit_side_len": _SEARCHED_SIDE_PX,
                "Rec.engine_type": EngineType.OPENVINO,
                "Rec.model_path": _model_file(folder, "rec"),
                "Rec.rec_batch_num": 1,  # In a batch, each line is padded to the longest.
            }
        )
        # RapidOCR has no option for the precision, and OpenVINO's default on Arm can overflow.
        for part in (self._engine._load_det_model(), self._engine._load_rec_model()):  # type: ignore[no-untyped-call]
            part.session.session = compile_for_cpu(part.session.model, settings.precision)

    def __call__(self, rgb: Pixels) -> list[Line]:
        found = self._engine(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
        if not getattr(found, "txts", None):
            return []
        return [
            Line(one_line(text), *corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())
            for text, corners in zip(found.txts, found.boxes / rgb.shape[1::-1], strict=True)
            if text.strip()
        ]


def _model_file(folder: Path, task: str) -> str:
    if len(paths := list(folder.glob(f"*{task}*.onnx"))) != 1:
        raise KeyclipError("invalid_setting", f"KEYCLIP_TEXT_READER: {folder} needs one file named *{task}*.onnx.")
    return str(paths[0])
