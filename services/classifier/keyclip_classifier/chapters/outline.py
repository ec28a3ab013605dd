"""A recording's chapters, as a summary lists them."""

from collections.abc import Mapping
from itertools import pairwise

from keyclip.schemas.summary import Chapter
from keyclip_classifier.chapters.boundaries import chapter_starts_s
from keyclip_classifier.chapters.titles import chapter_titles
from keyclip_classifier.chapters.topic_shifts import shipped_weights
from keyclip_classifier.recording import Recording


def find_chapters(recording: Recording, shift_weights: Mapping[str, float] | None = None) -> list[Chapter]:
    """One list for all of its videos, or none without speech or slides.

    A chapter that goes on in the next video has its own video's end as its `end_s`.
    """
    if not recording.texts and not recording.slides:
        return []
    spans_s = list(pairwise([*chapter_starts_s(recording, shift_weights or shipped_weights()), recording.duration_s]))
    chapters = []
    for (start_s, end_s), title in zip(spans_s, chapter_titles(recording, spans_s), strict=True):
        part, own_start_s = recording.locate(start_s)
        own_end_s = min(round(own_start_s + end_s - start_s, 3), part.duration_s)
        chapters.append(Chapter(video=part.video, start_s=round(own_start_s, 3), end_s=own_end_s, title=title))
    return chapters
