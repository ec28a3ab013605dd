"""A trained model, and its file: plain arrays and a JSON description, in one .npz."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
from pydantic import BaseModel
from scipy.special import expit

from keyclip.arrays import Arrays, Floats, load_arrays, save_arrays
from keyclip.errors import KeyclipError
from keyclip.options import Sampling
from keyclip.schemas.features import FEATURE_VERSION, Features
from keyclip_classifier.scoring import model_inputs
from keyclip_classifier.scoring.predictors import Predictor, predict
from keyclip_classifier.scoring.probe import ProbeInput
from keyclip_classifier.time_series import smooth

MODEL_FORMAT = 2
"""Format 1 is the same, without a ridge beside the predictor, and with the probe's default input."""
RIDGE_WEIGHTS = "ridge_weights"
"""The stored name of an array with a weight for each column, and then a bias."""
PROBE_WEIGHTS = "appeal_weights"
"""The stored name of the linear probe's array."""
PROBE_COLUMN_WEIGHTS = "appeal_column_weights"
"""That of its weights for the relative columns, which format 1 lacks."""


class Description(BaseModel):
    format: int = MODEL_FORMAT
    feature_version: int = FEATURE_VERSION
    classifier: str
    parameters: dict[str, Any]
    predictor: Predictor
    columns: list[str]
    embedder: str
    sampling: Sampling = "full"
    """Of the features that it was trained on."""
    videos: int
    probe_input: ProbeInput = ProbeInput()
    ridge_share: float = 0
    """The part of the output that is the ridge's, and not the predictor's."""
    smoothing_s: float
    threshold: float
    """The predictor's output that becomes a score of 0.5."""
    spread: float
    """The deviation of the predictor's output on unseen seconds."""
    general_signals: bool
    """Whether the heuristics adjust the scores. The name is the stored one."""


@dataclass(frozen=True)
class Model:
    description: Description
    arrays: Arrays

    def tables(self, videos: Sequence[Features]) -> list[model_inputs.Table]:
        """Every column of each video, relative to all of them."""
        tables = model_inputs.measured_columns(videos)
        scores = self.description.probe_input.scores(videos, self.arrays[PROBE_WEIGHTS])
        if (weights := self.arrays.get(PROBE_COLUMN_WEIGHTS)) is not None:
            by_columns = (model_inputs.as_matrix(table, model_inputs.RELATIVE) @ weights for table in tables)
            scores = list(map(np.add, scores, by_columns, strict=True))
        return [
            table | probed for table, probed in zip(tables, model_inputs.probe_columns(videos, scores), strict=True)
        ]

    def scores(self, table: model_inputs.Table) -> Floats:
        rows = (model_inputs.as_matrix(table, self.description.columns) - self.arrays["mean"]) / self.arrays["scale"]
        output = predict(self.description.predictor, self.arrays, rows)
        if share := self.description.ridge_share:
            output = (1 - share) * output + share * ridge_output(self.arrays[RIDGE_WEIGHTS], rows)
        return calibrate(
            smooth(output, self.description.smoothing_s), self.description.threshold, self.description.spread
        )

    def save(self, file: BinaryIO) -> None:
        save_arrays(file, {"description": np.array(self.description.model_dump_json()), **self.arrays}, compress=True)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            arrays = load_arrays(path)
            stored = json.loads(arrays.pop("description").item())
            if stored["format"] > MODEL_FORMAT or stored["feature_version"] > FEATURE_VERSION:
                raise _refusal(path, "it comes from a newer Keyclip. Upgrade, or train it again")
            model = cls(Description.model_validate(stored), arrays)
            if unknown := sorted(set(model.description.columns) - set(model_inputs.KNOWN)):
                raise _refusal(path, f"it needs the column `{unknown[0]}`, which this Keyclip does not measure")
            model.scores({name: np.zeros(1) for name in model.description.columns})  # Fail here, not in a job.
        except OSError as error:
            raise _refusal(path, f"it cannot be read ({error.strerror})") from error
        except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise _refusal(path, "it is damaged, or was not written by `keyclip train`") from error
        return model


def ridge_output(weights: Floats, rows: Floats) -> Floats:
    output: Floats = rows @ weights[:-1] + weights[-1]
    return output


def calibrate(output: Floats, threshold: float, spread: float) -> Floats:
    scores: Floats = expit((output - threshold) / spread)
    return scores


def _refusal(path: Path, cause: str) -> KeyclipError:
    return KeyclipError("model_unavailable", f"The model {path.name} cannot be used: {cause}.")
