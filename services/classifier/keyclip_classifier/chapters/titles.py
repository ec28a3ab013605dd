"""Gives each chapter or clip a title of two to eight words: its slides' heading, or the phrases that set it apart."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from keyclip.arrays import unit_rows
from keyclip.media.video_info import Span
from keyclip.schemas.on_screen_text import TextFrame
from keyclip.text_cleaning import one_line
from keyclip.transcripts.discourse_cues import OPENS_TOPIC, has_cue
from keyclip.word_rarity import join_words, stem, words_of
from keyclip_classifier import key_phrases
from keyclip_classifier.key_phrases import KeyPhrase, PhraseCounts, capitalised, contrasting_phrases, title_of
from keyclip_classifier.recording import Recording
from keyclip_classifier.selection.clip_spans import ClipSpan

_NUMBERING = re.compile(
    r"^\d+(?:\.\d+)*[.):]\s+|[\s,:-]*(?:\((?:\d+(?:\s*(?:/|of)\s*\d+)?|cont[\w.']*)\)|\bcont(?:inued|'d|d?\.))$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class TitleTuning:
    """How much each text counts towards a title. A sentence that says something, and is on the topic, counts 1.

    Attributes:
        off_topic_weight: What a sentence keeps if it is unlike the rest of its chapter.
        announcement_weight: For a sentence that announces a topic, and the one after it, near the chapter's start.
        announcing_sentences: How near that is.
        heading_weight: For a slide's heading.
        slide_weight: For each line of a slide.
        heading_share: A heading is the title if it is on the screen for this share of the time of the chapter's slides.
    """

    off_topic_weight: float = 0.2
    announcement_weight: float = 2.5
    announcing_sentences: int = 6
    heading_weight: float = 4
    slide_weight: float = 0.7
    heading_share: float = 0.6


TUNING = TitleTuning()


def chapter_titles(recording: Recording, spans_s: Sequence[Span]) -> list[str]:
    """No two are the same."""
    slides: list[list[TextFrame]] = [[] for _ in spans_s]
    middles_s = [(slide.start_s + slide.end_s) / 2 for slide in recording.slides]
    for slide, number in zip(
        recording.slides, np.searchsorted([start_s for start_s, _ in spans_s], middles_s, "right"), strict=True
    ):
        slides[number - 1].append(slide)
    return _titles(recording, spans_s, slides)


def clip_titles(recording: Recording, clips: Sequence[ClipSpan]) -> list[str | None]:
    """None for a clip in which no sentence starts."""
    spans_s = [(recording.time_s(video, start_s), recording.time_s(video, end_s)) for video, start_s, end_s in clips]
    spoken_s = [span_s for span_s in dict.fromkeys(spans_s) if recording.texts[recording.sentences_in(*span_s)]]
    slides = [
        [
            slide.model_copy(update={"start_s": max(slide.start_s, start_s), "end_s": min(slide.end_s, end_s)})
            for slide in recording.slides
            if slide.start_s < end_s and start_s < slide.end_s
        ]
        for start_s, end_s in spoken_s
    ]
    titles = dict(zip(spoken_s, _titles(recording, spoken_s, slides), strict=True)) if spoken_s else {}
    return [titles.get(span_s) for span_s in spans_s]


def _titles(recording: Recording, spans_s: Sequence[Span], slides: Sequence[Sequence[TextFrame]]) -> list[str]:
    counts = [_count_phrases(recording, span_s, shown) for span_s, shown in zip(spans_s, slides, strict=True)]
    titles, used = list[str](), set[str]()
    for number, (span_s, shown, phrases) in enumerate(zip(spans_s, slides, contrasting_phrases(counts), strict=True)):
        offered = [*_from_headings(shown, phrases), *_from_phrases(phrases, recording.language)]
        offered.append(_first_words(recording, span_s, shown))
        fitting = [title for title in offered if 2 <= _length(title) <= key_phrases.TUNING.most_title_words]
        last_resort = f"Part {number + 1}" + (f": {phrases[0].text}" if phrases else "")
        title = next((title for title in fitting if title.casefold() not in used), last_resort)
        titles.append(title)
        used.add(title.casefold())
    return titles


def _count_phrases(recording: Recording, span_s: Span, slides: Sequence[TextFrame]) -> PhraseCounts:
    own = recording.sentences_in(*span_s)
    texts, vectors = recording.texts[own], recording.topic_vectors[own]
    on_topic = (unit_rows(vectors) @ unit_rows(vectors.sum(axis=0))).clip(0)
    weights = recording.informativeness[own] * (TUNING.off_topic_weight + on_topic / on_topic.max(initial=1e-9))
    for number in np.flatnonzero(has_cue(OPENS_TOPIC, texts[: TUNING.announcing_sentences]))[:1]:
        weights[number : number + 2] = np.maximum(weights[number : number + 2], 0.5) * TUNING.announcement_weight
    weighted = list(zip(texts, weights.tolist(), strict=True))
    for slide in slides:
        weighted.append((_heading(slide), TUNING.heading_weight))
        weighted += ((line, TUNING.slide_weight) for line in slide.text.splitlines())
    return PhraseCounts((text for text, _ in weighted), recording.language, (weight for _, weight in weighted))


def _from_headings(slides: Sequence[TextFrame], phrases: Sequence[KeyPhrase]) -> Iterator[str]:
    shown_s: Counter[str] = Counter()
    for slide in slides:
        shown_s.update({_heading(slide): slide.end_s - slide.start_s})
    total_s = shown_s.total()
    del shown_s[""]
    if not shown_s:
        return
    longest = shown_s.most_common(2)
    if longest[0][1] >= TUNING.heading_share * total_s:
        heading = longest[0][0]
        yield heading
        said = set(map(stem, words_of(heading)))
        yield from (f"{heading}: {phrase.text}" for phrase in phrases if not said.intersection(phrase.stems))
    elif sum(time_s for _, time_s in longest) >= TUNING.heading_share * total_s:
        yield "; ".join(heading for heading in shown_s if heading in dict(longest))
        yield longest[0][0]


def _from_phrases(phrases: Sequence[KeyPhrase], language: str | None) -> Iterator[str]:
    yield title_of(phrases, language)
    yield from (title_of([phrases[0], *phrases[skip:]], language) for skip in range(2, len(phrases)))
    yield title_of(phrases[1:], language)


def _first_words(recording: Recording, span_s: Span, slides: Sequence[TextFrame]) -> str:
    """For a chapter without nouns."""
    text = max([*recording.texts[recording.sentences_in(*span_s)], *(slide.text for slide in slides), ""], key=len)
    return capitalised(join_words(words_of(text, recording.language)[: key_phrases.TUNING.most_title_words]))


def _heading(slide: TextFrame) -> str:
    return capitalised(_NUMBERING.sub("", one_line(slide.heading)).rstrip(" .:"))


def _length(title: str) -> int:
    return max(len(words_of(title)), len(title.split()))
