"""The step that adds notes to a summary: the built-in ones first, and then a language model's where it gives any."""

from collections.abc import Mapping
from itertools import pairwise

from keyclip.media.video_info import VideoInfo
from keyclip.options import Options
from keyclip.play_order import play_order
from keyclip.schemas.on_screen_text import TextFrame
from keyclip.schemas.source import Source
from keyclip.schemas.summary import Chapter, SummarisedVideo, Summary
from keyclip.schemas.transcript import Speech
from keyclip_classifier.notes.llm_client import LlmClient
from keyclip_classifier.notes.llm_writer import LlmWriter
from keyclip_classifier.notes.overview import phrases_of, shown_title, spoken_title, synopsis_of, topics_sentence
from keyclip_classifier.notes.statements import Statement, Statements
from keyclip_classifier.recording import Recording, RecordingPart
from keyclip_classifier.sentence_scoring.sentence_model import SentenceModel

_LEAST_SPOKEN_SHARE = 0.4
"""Of a video that is described by its words and not by its pictures."""


def write_notes(
    sources: Mapping[int, Source],
    videos: Mapping[int, VideoInfo],
    speeches: Mapping[int, Speech],
    text_frames: Mapping[int, list[TextFrame]],
    summary: Summary,
    *,
    options: Options,
    sentence_scorer: SentenceModel,
    llm: LlmClient | None,
) -> Summary:
    if not speeches:
        return summary
    first_copies = {sources[index].content: index for index in reversed(list(sources))}
    order = play_order({index: summary.videos[index].recorded_at for index in sorted(first_copies.values())}, options)
    parts = [RecordingPart(index, videos[index].duration_s, speeches.get(index), text_frames[index]) for index in order]
    if (recording := Recording(parts)).texts:
        notes = _Notes(summary, recording, Statements(recording, sentence_scorer.importance(recording)))
        notes.write_built_in()
        if llm:
            notes.rewrite(LlmWriter(llm, recording.duration_s))
    return summary


class _Notes:
    def __init__(self, summary: Summary, recording: Recording, statements: Statements) -> None:
        self._summary, self._recording, self._statements = summary, recording, statements
        # A chapter's start is rounded, and may lie just after that of its first sentence.
        starts_s = [recording.time_s(chapter.video, chapter.start_s) - 0.001 for chapter in summary.chapters]
        self._chapters: list[tuple[Chapter, tuple[float, float]]] = list(
            zip(summary.chapters, pairwise([*starts_s, recording.duration_s]), strict=True)
        )
        self._talks: list[tuple[SummarisedVideo, RecordingPart, slice]] = []
        for part, offset_s in zip(recording.parts, recording.offsets_s, strict=True):
            video, own = summary.videos[part.video], recording.sentences_in(offset_s, offset_s + part.duration_s)
            spoken_s = (recording.ends_s[own] - recording.starts_s[own]).sum()
            if spoken_s > (_LEAST_SPOKEN_SHARE * part.duration_s if video.width else 0):
                self._talks.append((video, part, own))

    def write_built_in(self) -> None:
        recording, statements = self._recording, self._statements
        synopsis = synopsis_of(recording, statements, slice(None))
        self._summary.synopsis = (
            f"{_joined(synopsis)} {topics_sentence(self._summary.chapters, recording.language)}".strip()
        )
        for number, (chapter, span_s) in enumerate(self._chapters):
            own = recording.sentences_in(*span_s)
            offered = [statement for statement in statements.all[own] if statement.sentences.start >= own.start]
            # The first chapter's points stand right below the synopsis.
            just_read = {sentence for statement in synopsis for sentence in statement.sentences if number == 0}
            fresh = [statement for statement in offered if just_read.isdisjoint(statement.sentences)]
            count = statements.point_count(own)
            chapter.key_points = [point.text for point in statements.best(fresh, count) or statements.best(offered, 1)]
        for video, part, own in self._talks:
            phrases = phrases_of(recording, statements, own, part.text_frames)
            said = spoken_title(statements.texts[own], phrases, recording.language)
            video.title = shown_title(part.text_frames) or said or video.title
            video.description = _joined(synopsis_of(recording, statements, own)) or video.description
            video.keywords = [phrase.text for phrase in phrases] or video.keywords

    def rewrite(self, writer: LlmWriter) -> None:
        """A title that is shown on the screen stays."""
        summary = self._summary
        for chapter, (start_s, end_s) in self._chapters:
            own = self._recording.sentences_in(start_s, end_s)
            slides = [slide.text for slide in self._recording.slides if start_s <= slide.start_s + 1 < end_s]
            said = [text for text in self._statements.texts[own] if text]
            if said:
                text = writer.condensed([*slides, *said])
                chapter.key_points = writer.key_points(text, self._statements.point_count(own)) or chapter.key_points
                title = writer.title(text)
                chapter.title = (
                    title if title and all(title != other.title for other in summary.chapters) else chapter.title
                )
        whole = writer.condensed([point for chapter in summary.chapters for point in chapter.key_points])
        synopsis = writer.synopsis(whole)
        summary.synopsis = synopsis or summary.synopsis
        for video, part, own in self._talks:
            is_whole = len(self._recording.parts) == 1
            text = whole if is_whole else writer.condensed(self._statements.texts[own])
            video.description = (synopsis if is_whole else writer.synopsis(text)) or video.description
            video.title = shown_title(part.text_frames) or writer.title(text) or video.title
        summary.warnings += writer.warnings


def _joined(statements: list[Statement]) -> str:
    return " ".join(statement.text for statement in statements)
