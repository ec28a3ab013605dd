"""Captions the same pictures at each beam width, and measures time, length and subjects."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Literal

from pydantic import BaseModel

from keyclip.pipeline.table import CAPTION_BATCH
from keyclip.schemas.source import display_name
from keyclip_captioner.captioner_loader import Captioner
from keyclip_captioner.picture_reader import read_picture
from keyclip_captioner.study.study_pictures import StudyPicture
from keyclip_captioner.word_splitting import split_words

BEAM_WIDTHS = (1, 3, 5, 10)


class StudyCaption(BaseModel):
    picture: str
    source: str
    text: str
    words: int
    names_subject: bool | None


class BeamWidthResult(BaseModel):
    beam_width: int
    time_per_caption_s: float
    mean_words: float
    words_deviation: float
    subjects_named: int
    subjects_known: int
    captions: list[StudyCaption]

    @property
    def title(self) -> str:
        return "Greedy" if self.beam_width == 1 else f"Beam {self.beam_width}"


class BeamWidthStudy(BaseModel):
    format: Literal[1] = 1
    captioner: str
    results: list[BeamWidthResult]


def measure(
    captioner: Captioner, samples: Sequence[StudyPicture], on_progress: Callable[[float], object]
) -> list[BeamWidthResult]:
    """In a worker's batches. Widths take turns, so that a slow spell of the machine falls on all of them."""
    captioner.caption([read_picture(samples[0].picture)], BEAM_WIDTHS[:2])  # The first calls compile and allocate.
    texts: dict[int, list[str]] = {width: [] for width in BEAM_WIDTHS}
    spent_s = dict.fromkeys(BEAM_WIDTHS, 0.0)
    for start in range(0, len(samples), CAPTION_BATCH):
        pictures = [read_picture(sample.picture) for sample in samples[start : start + CAPTION_BATCH]]
        for width in BEAM_WIDTHS:
            started_s = time.perf_counter()
            texts[width] += captioner.caption(pictures, [width])[width]
            spent_s[width] += time.perf_counter() - started_s
            on_progress(sum(map(len, texts.values())) / (len(samples) * len(BEAM_WIDTHS)))
    return [_result(width, samples, texts[width], spent_s[width]) for width in BEAM_WIDTHS]


def _result(beam_width: int, samples: Sequence[StudyPicture], texts: Sequence[str], spent_s: float) -> BeamWidthResult:
    captions = [
        StudyCaption(
            picture=display_name(sample.picture.name),
            source=sample.source,
            text=text,
            words=len(split_words(text)),
            names_subject=sample.is_named_in(text),
        )
        for sample, text in zip(samples, texts, strict=True)
    ]
    lengths = [caption.words for caption in captions]
    named = [caption.names_subject for caption in captions if caption.names_subject is not None]
    return BeamWidthResult(
        beam_width=beam_width,
        time_per_caption_s=spent_s / len(captions),
        mean_words=statistics.fmean(lengths),
        words_deviation=statistics.pstdev(lengths),
        subjects_named=sum(named),
        subjects_known=len(named),
        captions=captions,
    )
