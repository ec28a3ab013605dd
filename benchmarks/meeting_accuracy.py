"""Summaries, chapters, titles and search on real meetings, against people's labels and simple baselines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

import keyclip
from benchmarks.meeting_corpus import EDGE_TOLERANCE_S, Meeting, read_meetings
from harness import measurement
from keyclip.arrays import Mask
from keyclip.media.video_info import Span
from keyclip.options import Options
from keyclip.retrieval.entries import said_entries
from keyclip.retrieval.query import Query
from keyclip.retrieval.question_subject import subject_of
from keyclip.retrieval.text_relevance import text_margins
from keyclip.schemas.label_file_reader import read_labels
from keyclip.schemas.summary import Summary
from keyclip.settings import Settings
from keyclip.transcripts.cues import read_cues
from keyclip.transcripts.reader import read_transcript
from keyclip_speech.informativeness import speech_of
from keyclip_speech.sentence_embeddings import SentenceEncoder

_TICKS_PER_S = 20
_EVEN_CHAPTER_S = 360
_DANGLES = re.compile(r"(?i:so that|which|because|or)\b|[a-z]")
# Model-written, and not the ones on which the threshold was set.
_ABSENT_TOPICS = (
    *("coral reefs", "how to change a tyre", "the Roman empire", "diabetes", "a recipe for lasagne", "earthquakes"),
    *("what was said about immigration?", "Rembrandt", "marathon training", "black holes", "divorce", "Bitcoin"),
)

Figures = dict[str, list[float]]
"""Each is a value for every meeting, chapter, clip or question."""


def run(folder: Path, parts: Sequence[str], limit: int | None) -> None:
    encoder, corpus, by_part = SentenceEncoder(Settings()), read_meetings(folder), list[Figures]()
    with keyclip.Engine() as engine:
        for part in parts:
            figures: Figures = {}
            by_part.append(figures)
            for meeting in corpus[part][:limit]:
                summary = engine.summarize(meeting.transcript)
                for name, value in (
                    *_passage_figures(meeting, summary),
                    *_chapter_figures(meeting, summary, encoder),
                    *_search_figures(meeting, encoder),
                ):
                    figures.setdefault(name, []).append(float(value))
    measurement.print_header("Mean, with its standard error and count", *parts)
    for name in by_part[0]:
        measurement.print_row(name, *(_mean(figures.get(name, [])) for figures in by_part))
    for name in ("Precision", "Precision of the longest cues"):
        ratios = (np.mean(own[name]) / np.mean(own["Precision of any spoken second"]) for own in by_part)
        measurement.print_row(f"{name}, times that of any spoken second", *(f"{ratio:.3f}" for ratio in ratios))
    for name in ("Median clip, s", "Share of the length"):
        measurement.print_row(f"{name}: range", *(f"{min(own[name]):.2f} to {max(own[name]):.2f}" for own in by_part))


def _mean(values: Sequence[float]) -> str:
    return f"{np.mean(values):.3f} \u00b1 {np.std(values) / len(values) ** 0.5:.3f} ({len(values)})" if values else ""


def _passage_figures(meeting: Meeting, summary: Summary) -> Iterator[tuple[str, float]]:
    """Precision is the share of the chosen time that lies in the person's summary."""
    duration_s = summary.videos[0].duration_s
    budget_s = Options().budget_s(duration_s)

    def ticks(spans_s: Iterable[Span]) -> Mask:
        mask = np.zeros(round(duration_s * _TICKS_PER_S) + 1, bool)
        for start_s, end_s in spans_s:
            mask[round(start_s * _TICKS_PER_S) : round(end_s * _TICKS_PER_S)] = True
        return mask

    wanted = ticks((label.start_s, label.end_s) for label in read_labels(meeting.label_file))
    cues_s = np.array([cue[:2] for cue in read_cues(meeting.transcript.read_bytes())])
    cues_s = cues_s[np.argsort(cues_s[:, 0] - cues_s[:, 1])]
    lengths_s = [clip.end_s - clip.start_s for clip in summary.clips]
    yield "Precision", wanted[ticks((clip.start_s, clip.end_s) for clip in summary.clips)].mean()
    yield "Precision of any spoken second", wanted[ticks(cues_s)].mean()
    yield (
        "Precision of the longest cues",
        wanted[ticks(cues_s[: max(int((np.diff(cues_s).cumsum() <= budget_s).sum()), 1)])].mean(),
    )
    yield "Median clip, s", float(np.median(lengths_s))
    yield "Share of the length", sum(lengths_s) / budget_s
    for clip in summary.clips:
        yield "Clips that open in mid-sentence", bool(_DANGLES.match(clip.text))
        yield "Clips that end on a question", clip.text.endswith("?")
    for chapter in summary.chapters:
        middles_s = ((clip.start_s + clip.end_s) / 2 for clip in summary.clips)
        yield "Chapters with a clip", any(chapter.start_s <= middle_s < chapter.end_s for middle_s in middles_s)


def _chapter_figures(meeting: Meeting, summary: Summary, encoder: SentenceEncoder) -> Iterator[tuple[str, float]]:
    duration_s = summary.videos[0].duration_s
    edges_s = meeting.topic_edges_s(duration_s)
    yield "Chapter F1", _f1([chapter.start_s for chapter in summary.chapters[1:]], edges_s)
    for name, count in (("six minutes", round(duration_s / _EVEN_CHAPTER_S)), ("as many", len(summary.chapters))):
        yield f"F1 of even chapters, {name}", _f1(np.linspace(0, duration_s, count + 1)[1:-1].tolist(), edges_s)
    yield "Minutes in a chapter", duration_s / 60 / len(summary.chapters)

    if len(titles := sorted({title for _, title in meeting.topics})) < 2:
        return
    cosines = encoder([chapter.title for chapter in summary.chapters]) @ encoder(titles).T
    for chapter, own_cosines in zip(summary.chapters, cosines, strict=True):
        shared_s, own_title = max(
            (min(chapter.end_s, end_s) - max(chapter.start_s, start_s), title)
            for (start_s, end_s), title in meeting.topics
        )
        if shared_s > 0:
            yield "Titles closest to their own topic's", titles[own_cosines.argmax()] == own_title
            yield "Titles closest by chance", 1 / len(titles)


def _f1(starts_s: Sequence[float], edges_s: Sequence[float]) -> float:
    """A start is right if it lies near an edge that no other has used."""
    unused_s = list(edges_s)
    for start_s in starts_s:
        if near_s := [edge_s for edge_s in unused_s if abs(edge_s - start_s) <= EDGE_TOLERANCE_S]:
            unused_s.remove(near_s[0])
    return 2 * (len(edges_s) - len(unused_s)) / max(len(starts_s) + len(edges_s), 1)


def _search_figures(meeting: Meeting, encoder: SentenceEncoder) -> Iterator[tuple[str, float]]:
    """With the functions that `--query` and the index share. A question with no hit counts as missed."""
    speech = speech_of(read_transcript(meeting.transcript), encoder)
    entries = list(said_entries(speech))
    times_s = np.array([(sentence.start_s, sentence.end_s) for sentence in speech.transcript.sentences])
    middles_s = times_s.mean(axis=1)

    def best_sentence(text: str) -> int | None:
        margins = text_margins(Query(np.zeros(0), text, encoder([subject_of(text)])[0]), entries)
        return int(margins.argmax()) if margins.max() >= 0 else None

    for question, spans_s in meeting.questions:
        answers = np.any([(start_s <= middles_s) & (middles_s <= end_s) for start_s, end_s in spans_s], axis=0)
        best = best_sentence(question)
        yield "Best sentence in the answer", best is not None and answers[best]
        yield "Nearest embedding in the answer", answers[(speech.embeddings @ encoder([question])[0]).argmax()]
        yield "Any spoken second in the answer", np.average(answers, weights=np.diff(times_s)[:, 0])
    for topic in _ABSENT_TOPICS:
        yield "Absent topics with a hit", best_sentence(topic) is not None
