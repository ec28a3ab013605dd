"""Chooses a job's clips in the way that its options ask for, and says why each was chosen."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from keyclip.errors import KeyclipError
from keyclip.job import JobRecord
from keyclip.options import ClipEdit, Options
from keyclip.summary import clock
from keyclip.video.info import Span
from keyclip_classifier.listening import select_spoken, with_speech
from keyclip_classifier.reasons import reason
from keyclip_classifier.scoring import Scored
from keyclip_classifier.searching import Search
from keyclip_classifier.selection import Selection, select_clips
from keyclip_classifier.sequence import VideoSequence
from keyclip_classifier.talk import Talk

# Times taken from a player overrun the end by a little.
_END_SLACK_S = 2
_ROUNDS = 4


class Chosen(NamedTuple):
    video: int
    span: Span
    """On the video's own timeline."""
    reason: str
    caption: str | None = None


@dataclass(frozen=True)
class Choice:
    scored: Scored
    """With the final scores."""
    clips: list[Chosen]
    warnings: list[str]


def choose(job: JobRecord, sequence: VideoSequence, scored: Scored, talk: Talk | None) -> Choice:
    options = job.options
    if not any(features.video.has_picture for features in sequence.videos):
        scored = replace(scored, scores=np.zeros(len(scored.scores)))
    if talk:
        scored = with_speech(scored, talk)
    if options.clips:
        return Choice(scored, [_edited(clip, number, sequence) for number, clip in enumerate(options.clips, 1)], [])
    is_bounded = options.preset == "highlights" and options.duration != "auto"
    budget_s = options.budget_s(sequence.duration_s) if is_bounded else math.inf
    if options.query:
        return _by_query(Search(job, sequence, scored, talk), sequence, options, budget_s)
    if not talk and not scored.scores.any():
        return Choice(scored, [], ["No speech was heard, and there is no picture, so there are no clips."])

    def select(length_s: float) -> Selection:
        if talk:
            return select_spoken(scored, talk, options, length_s)
        is_resolved = is_bounded and len(sequence.videos) > 1
        return select_clips(
            scored, options.model_copy(update={"duration": f"{length_s:.3f}"}) if is_resolved else options
        )

    def why(span: Span) -> str:
        is_spoken = talk and span[0] in talk.spans_s[:, 0]
        return "says what the talk is about" if is_spoken else reason(scored, span)

    spans, warnings = _filling(select, sequence, budget_s)
    return Choice(scored, [Chosen(*part, why(span)) for span in spans for part in sequence.parts(span)], warnings)


def _filling(select: Callable[[float], Selection], sequence: VideoSequence, budget_s: float) -> Selection:
    """A video shorter than a clip uses up a whole clip's length, so ask for more until the footage fills the budget."""

    def footage_s(selection: Selection) -> float:
        return sum(end - start for span in selection.spans for _, (start, end) in sequence.parts(span))

    best = select(budget_s)
    for _ in range(_ROUNDS if budget_s < math.inf else 0):
        chosen_s, kept_s = sum(end - start for start, end in best.spans), footage_s(best)
        if chosen_s - kept_s < 0.1 or kept_s > 0.95 * budget_s:
            break
        longer = select(math.ceil(chosen_s * budget_s / max(kept_s, 0.1)))
        if not kept_s < footage_s(longer) <= 1.1 * budget_s:
            break
        best = longer
    return best


def _by_query(search: Search, sequence: VideoSequence, options: Options, budget_s: float) -> Choice:
    clips = [
        Chosen(*part, f"matches: {found.text}")
        for found in search.clips(options, budget_s)
        for part in sequence.parts(found.span)
    ]
    unheard = not options.transcribe and any(features.video.sound for features in sequence.videos)
    advice = " What is said is searched only with the `transcribe` option." if unheard else ""
    return Choice(search.scored, clips, [] if clips else [f"Nothing matches the query, so there are no clips.{advice}"])


def _edited(clip: ClipEdit, number: int, sequence: VideoSequence) -> Chosen:
    if clip.video >= len(sequence.videos):
        detail = f"Clip {number} is of video {clip.video}, but videos count from 0 to {len(sequence.videos) - 1}."
        raise KeyclipError("invalid_option", detail)
    duration_s = sequence.videos[clip.video].video.duration_s
    span = round(clip.start_s, 3), round(min(clip.end_s, duration_s), 3)
    if clip.end_s > duration_s + _END_SLACK_S or span[0] >= span[1]:
        detail = f"Clip {number} ends at {clock(clip.end_s)}, but its video lasts {clock(duration_s)}."
        raise KeyclipError("invalid_option", detail)
    return Chosen(clip.video, span, "chosen by you", clip.caption)
