"""A recording's chapters, as a summary lists them."""

from itertools import pairwise

import numpy as np

from keyclip.arrays import Floats
from keyclip.media.video_info import Span
from keyclip.schemas.summary import Chapter
from keyclip_classifier.chapters.boundaries import chapter_starts_s
from keyclip_classifier.chapters.titles import chapter_titles
from keyclip_classifier.chapters.topic_shifts import shipped_weights
from keyclip_classifier.recording import Recording

# A stretch whose best quarter matters less than this share of the whole recording's is an aside.
_ASIDE_SHARE = 0.58


def find_chapters(recording: Recording, importance: Floats) -> list[Chapter]:
    """One list for all of its videos, or none without speech or slides.

    `importance` is each sentence's. A chapter that goes on in the next video has its own video's end as its `end_s`.
    """
    if not recording.texts and not recording.slides:
        return []
    starts_s = chapter_starts_s(recording, shipped_weights())
    topics_s = _topics_s(recording, importance, list(pairwise([*starts_s, recording.duration_s])))
    # An aside leads up to the next topic, or else follows the last.
    spans_s = pairwise([0, *(end_s for _, end_s in topics_s[:-1]), recording.duration_s])
    chapters = []
    for (start_s, end_s), title in zip(spans_s, chapter_titles(recording, topics_s), strict=True):
        part, own_start_s = recording.locate(start_s)
        own_end_s = min(round(own_start_s + end_s - start_s, 3), part.duration_s)
        chapters.append(Chapter(video=part.video, start_s=round(own_start_s, 3), end_s=own_end_s, title=title))
    return chapters


def _topics_s(recording: Recording, importance: Floats, spans_s: list[Span]) -> list[Span]:
    """Without the asides: small talk, setting up, or a film played before a class. One with a slide is a topic."""
    lengths_s = recording.ends_s - recording.starts_s + 1e-6

    def level(own: slice) -> float:
        values = importance[own]
        return float(np.quantile(values, 0.75, weights=lengths_s[own], method="inverted_cdf")) if len(values) else 0

    slide_starts_s, least = {slide.start_s for slide in recording.slides[1:]}, _ASIDE_SHARE * level(slice(None))
    return [
        span_s
        for span_s in spans_s
        if level(recording.sentences_in(*span_s)) >= least or slide_starts_s.intersection(span_s)
    ]
