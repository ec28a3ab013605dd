"""Checks the scoring model before the classifier worker starts."""

from keyclip.settings import Settings


def check_scorer(settings: Settings) -> None:
    if settings.model != "default" or settings.embedder:
        from keyclip_classifier.scoring.scorer import load_scorer  # SciPy is slow to import.
        from keyclip_classifier.sentence_scoring.sentence_model import load_sentence_model

        load_scorer(settings)
        load_sentence_model(settings)
