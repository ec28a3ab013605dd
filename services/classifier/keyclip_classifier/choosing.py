"""Chooses a job's clips in the way that its options ask for, and says why each was chosen."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from keyclip.errors import KeyclipError
from keyclip.job import JobRecord
from keyclip.options import ClipEdit, Options
from keyclip.summary import clock
from keyclip.video.info import Span
from keyclip_classifier.filling import fill
from keyclip_classifier.listening import select_spoken, with_speech
from keyclip_classifier.reasons import reason
from keyclip_classifier.scoring import Scored
from keyclip_classifier.searching import Search
from keyclip_classifier.selection import Selection, select_clips
from keyclip_classifier.sequence import VideoSequence
from keyclip_classifier.talk import Talk

# Times taken from a player overrun the end by a little.
_END_SLACK_S = 2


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

    spans, warnings = _select(sequence, scored, talk, options, budget_s)
    clips = [
        Chosen(*part, "says what the talk is about" if talk and span[0] in talk.spans_s[:, 0] else reason(scored, span))
        for span in spans
        for part in sequence.parts(span)
    ]
    return Choice(scored, clips, warnings)


def _select(sequence: VideoSequence, scored: Scored, talk: Talk | None, options: Options, budget_s: float) -> Selection:
    if talk:
        return select_spoken(scored, talk, options, budget_s)
    if budget_s == math.inf:
        return select_clips(scored, options)
    if options.duration and options.max_clips and not options.max_clip:
        # The default longest clip gives way to two stated limits.
        longest_s = max(options.clip_range_s[1], math.ceil(budget_s / options.max_clips))
        options = options.model_copy(update={"max_clip": longest_s})
    if len(sequence.videos) == 1:
        return select_clips(scored, options)

    def select(length_s: float) -> Selection:
        return select_clips(scored, options.model_copy(update={"duration": f"{length_s:.3f}"}))

    return fill(select, sequence, scored, options, budget_s)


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
