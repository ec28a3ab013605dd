"""The model of which sentences matter, and its file: plain arrays and a JSON description, in one .npz."""

import json
import zipfile
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import BinaryIO, Literal, Self

import numpy as np
from pydantic import BaseModel
from scipy.special import expit, logit

from keyclip.arrays import Arrays, Floats, load_arrays, save_arrays
from keyclip.errors import KeyclipError
from keyclip.models.sentence_scorer import is_sentence_model
from keyclip.schemas.transcript import Sentence, Speech, Transcript
from keyclip.settings import Settings
from keyclip.transcripts import discourse_cues as cues
from keyclip_classifier.recording import Recording, RecordingPart
from keyclip_classifier.scoring.predictors import predict
from keyclip_classifier.sentence_scoring.sentence_columns import sentence_columns

SHIPPED_SENTENCE_MODEL = Path(__file__).with_name("ami-sentences.npz")
SENTENCE_MODEL_FORMAT = 1
_FURTHEST_DEVIATIONS = 4
# In log-odds, for "the main point is" and "this is called". Lecturers mark what matters so, and meetings seldom do.
_SIGNPOST_BONUS = 0.6
# The share that a greeting or a filler loses. The model may never have met "like and subscribe".
_FILLER_PENALTY = 0.3


class SentenceDescription(BaseModel):
    kind: Literal["sentences"] = "sentences"
    format: int = SENTENCE_MODEL_FORMAT
    columns: list[str]
    text_embedder: str
    languages: list[str]
    """Those of the transcripts that it learned from."""
    transcripts: int
    tree_share: float = 0
    """The part of the output that is the boosted trees', and not the regression's."""


@dataclass(frozen=True)
class SentenceModel:
    """Two logistic regressions on the columns. That with `meaning_weights` reads the sentence's embedding too.

    It serves the languages and the encoder that it was fitted with, and that with `general_weights` all others. Boosted
    trees on the same columns work beside them.
    """

    description: SentenceDescription
    arrays: Arrays

    def importance(self, recording: Recording) -> Floats:
        """For each sentence, from 0 to 1, how likely a person is to put it in a summary."""
        if not recording.texts:
            return np.zeros(0)
        rows = self.rows(sentence_columns(recording))
        log_odds = rows @ self.arrays["general_weights"]
        on_rows, on_embedding = np.split(self.arrays["meaning_weights"], [rows.shape[1]])
        if len(on_embedding) == recording.embeddings.shape[1]:
            is_known = [language in self.description.languages for language in recording.languages]
            log_odds = np.where(is_known, rows @ on_rows + recording.embeddings @ on_embedding, log_odds)
        if share := self.description.tree_share:
            log_odds = logit((1 - share) * expit(log_odds) + share * predict("boosted_trees", self.arrays, rows))
        log_odds += _SIGNPOST_BONUS * cues.has_cue(cues.SIGNPOSTS, recording.texts)
        importance: Floats = expit(log_odds) * (1 - _FILLER_PENALTY * (1 - recording.informativeness))
        return importance

    def rows(self, columns: dict[str, Floats]) -> Floats:
        """Standardised, with a last column of ones."""
        matrix = np.column_stack([columns[name] for name in self.description.columns])
        scaled = ((matrix - self.arrays["mean"]) / self.arrays["scale"]).clip(
            -_FURTHEST_DEVIATIONS, _FURTHEST_DEVIATIONS
        )
        return np.column_stack([scaled, np.ones(len(scaled))]).astype(np.float32)

    def save(self, file: BinaryIO) -> None:
        save_arrays(file, {"description": np.array(self.description.model_dump_json()), **self.arrays}, compress=True)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            arrays = load_arrays(path)
            stored = json.loads(arrays.pop("description").item())
            if stored["format"] != SENTENCE_MODEL_FORMAT:
                raise _refusal(path, "it comes from a newer Keyclip. Upgrade, or train it again")
            model = cls(SentenceDescription.model_validate(stored), arrays)
            sample = Speech(Transcript(sentences=[Sentence(start_s=0, end_s=1, text="")]), np.ones((1, 1)), np.ones(1))
            model.importance(Recording([RecordingPart(0, 1, sample)]))  # Fail here, not in a job.
        except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise _refusal(path, "it is damaged, or was not written by `keyclip train`") from error
        return model


@cache
def shipped_sentence_model() -> SentenceModel:
    return SentenceModel.load(SHIPPED_SENTENCE_MODEL)


def load_sentence_model(settings: Settings) -> SentenceModel:
    """The user's, if the `model` setting names one that was trained on transcripts, or else the shipped one."""
    model = SentenceModel.load(Path(settings.model)) if is_sentence_model(settings.model) else shipped_sentence_model()
    if model.description.text_embedder.partition("@")[0] == settings.text_embedder.partition("@")[0]:
        return model
    return replace(model, description=model.description.model_copy(update={"languages": []}))


def _refusal(path: Path, cause: str) -> KeyclipError:
    return KeyclipError("model_unavailable", f"The model {path.name} cannot be used: {cause}.")
