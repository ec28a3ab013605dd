"""Runs `train` and `evaluate` on a dataset of transcripts: embeds their sentences, and fits the sentence model."""

import math
from collections.abc import Sequence
from pathlib import Path

from keyclip.arrays import Floats
from keyclip.errors import KeyclipError
from keyclip.settings import Settings
from keyclip.storage.blobs import whole_file
from keyclip.transcripts.reader import read_transcript
from keyclip_classifier.recording import Recording, RecordingPart
from keyclip_classifier.scoring.scorer import LABEL_FREE
from keyclip_classifier.sentence_scoring.sentence_model import SentenceModel
from keyclip_classifier.training.dataset import LabelledVideo, check_learnable
from keyclip_classifier.training.ratings import rate_seconds
from keyclip_classifier.training.sentence_fitting import TranscriptExample, fit_sentence_model
from keyclip_cli.terminal import progress_bar, say
from keyclip_speech.informativeness import speech_of
from keyclip_speech.sentence_embeddings import SentenceEncoder

# A recording goes on after its last word, and a label may too.
_AFTER_LAST_WORD_S = 60


def train(labelled: Sequence[LabelledVideo], output: Path, classifier: str | None, settings: Settings) -> None:
    _check_classifier(classifier, [])
    examples = read_examples(labelled, settings)
    check_learnable(examples)
    with whole_file(output) as file:
        fit_sentence_model(examples, settings.text_embedder).save(file)
    sentences = sum(len(example.recording.texts) for example in examples)
    say(
        f"Wrote {output}: a model of which sentences matter, from {sentences} sentences in {len(examples)} transcripts."
    )


def held_out_scores(
    labelled: Sequence[LabelledVideo], folds: Sequence[str], classifier: str | None, settings: Settings
) -> tuple[list[TranscriptExample], list[Floats]]:
    """Each transcript's importance by the second, from a model fitted without its fold."""
    _check_classifier(classifier, [LABEL_FREE])
    examples = read_examples(labelled, settings)
    if classifier == LABEL_FREE:
        return examples, [example.per_second(example.recording.informativeness) for example in examples]
    models: dict[str, SentenceModel] = {}
    with progress_bar() as show:
        for held in sorted(set(folds)):
            show("Fitting", len(models) / len(set(folds)))
            others = [example for example, fold in zip(examples, folds, strict=True) if fold != held]
            check_learnable(others)
            models[held] = fit_sentence_model(others, settings.text_embedder)
    pairs = zip(examples, folds, strict=True)
    return examples, [example.per_second(models[fold].importance(example.recording)) for example, fold in pairs]


def read_examples(labelled: Sequence[LabelledVideo], settings: Settings) -> list[TranscriptExample]:
    encoder, examples, by_content = SentenceEncoder(settings), [], dict[int, Path]()
    with progress_bar() as show:
        for done, given in enumerate(labelled):
            path, labels = given.video, given.labels
            show("Reading transcripts", done / len(labelled))
            try:
                transcript = read_transcript(path)
            except KeyclipError as error:
                raise KeyclipError(error.code, f"{path}: {error.detail}") from None
            # Copies in two folds would have a model scored on what it was trained on.
            content = hash(tuple(sentence.text for sentence in transcript.sentences))
            if (first := by_content.setdefault(content, path)) != path:
                detail = f"{first} and {path} are the same transcript. Merge their labels, by rater."
                raise KeyclipError("invalid_dataset", detail)
            end_s = max(sentence.end_s for sentence in transcript.sentences)
            labelled_s = min(max((label.end_s for label in labels), default=0), end_s + _AFTER_LAST_WORD_S)
            ratings = rate_seconds(given.label_file, labels, math.ceil(max(end_s, labelled_s)), "transcript")
            recording = Recording([RecordingPart(0, end_s, speech_of(transcript, encoder))])
            examples.append(TranscriptExample.of(path.stem, recording, ratings))
    return examples


def _check_classifier(classifier: str | None, known: Sequence[str]) -> None:
    if classifier not in (None, *known):
        detail = f"`--classifier {classifier}` is for videos. With transcripts, leave it out."
        raise KeyclipError("invalid_option", detail)
