"""Fits the two shipped models of speech on AMI's training series: which sentences matter, and where topics shift."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.meeting_corpus import EDGE_TOLERANCE_S, Meeting, read_meetings
from keyclip.schemas.label_file_reader import read_labels
from keyclip.settings import Settings
from keyclip_classifier.chapters.topic_shifts import SHIPPED_WEIGHTS, WEIGHTS_FORMAT, shift_columns
from keyclip_classifier.recording import Recording
from keyclip_classifier.sentence_scoring.sentence_model import SHIPPED_SENTENCE_MODEL
from keyclip_classifier.training.dataset import LabelledVideo
from keyclip_classifier.training.sentence_fitting import fit_sentence_model
from keyclip_cli.sentence_training import read_examples

_AT_EDGE_S = 12
_ELSEWHERE_ONE_IN = 4
_INVERSE_PENALTY = 0.003


def run(folder: Path, output: Path) -> None:
    meetings, settings = read_meetings(folder)["training"], Settings()
    labelled = [LabelledVideo(own.transcript, own.label_file, read_labels(own.label_file)) for own in meetings]
    examples = read_examples(labelled, settings)
    output.mkdir(parents=True, exist_ok=True)
    with (output / SHIPPED_SENTENCE_MODEL.name).open("wb") as file:
        fit_sentence_model(examples, settings.text_embedder).save(file)
    weights = _shift_weights(meetings, [example.recording for example in examples])
    stored = {"format": WEIGHTS_FORMAT, "meetings": len(meetings), "weights": weights}
    (output / SHIPPED_WEIGHTS.name).write_text(json.dumps(stored, indent=1) + "\n")
    print(f"Wrote {SHIPPED_SENTENCE_MODEL.name} and {SHIPPED_WEIGHTS.name} to {output}")


def _shift_weights(meetings: Sequence[Meeting], recordings: Sequence[Recording]) -> dict[str, float]:
    """A logistic regression of the sentences at a topic's edge against a sample of those far from any."""
    rows, at_edges = [], []
    for meeting, recording in zip(meetings, recordings, strict=True):
        edges_s = np.array(meeting.topic_edges_s(recording.duration_s))
        distances_s = np.abs(recording.starts_s[:, None] - edges_s).min(axis=1, initial=np.inf)
        is_sampled = np.arange(len(distances_s)) % _ELSEWHERE_ONE_IN == 0
        used = (distances_s < _AT_EDGE_S) | ((distances_s > EDGE_TOLERANCE_S) & is_sampled)
        columns = shift_columns(recording)
        del columns["bias"]
        rows.append(np.column_stack(list(columns.values()))[used])
        at_edges.append(distances_s[used] < _AT_EDGE_S)
    matrix = np.concatenate(rows)
    scale = matrix.std(axis=0)
    fitted = LogisticRegression(C=_INVERSE_PENALTY, max_iter=300).fit(matrix / scale, np.concatenate(at_edges))
    weights = np.append(fitted.intercept_, fitted.coef_[0] / scale).round(4).tolist()
    return dict(zip(["bias", *columns], weights, strict=True))
