"""Finds the runs of sentences that could be clips, and rates how well each stands alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from keyclip.transcripts import discourse_cues as cues
from keyclip.transcripts.continuations import last_needed
from keyclip.transcripts.sentence_boundaries import has_full_stop
from keyclip_classifier.recording import Recording
from keyclip_classifier.selection.clip_spans import ClipSpan
from keyclip_classifier.selection.sentence_timeline import SentenceTimeline


@dataclass(frozen=True)
class PassageTuning:
    """Where a passage may start and end. A share is what a passage with that fault keeps of its value.

    Attributes:
        broken_share: It opens on the rest of a sentence, or ends before a question's answer or a list's last item.
        joined_share: It opens with "and", "but" or "for example".
        referring_share: It opens with "it" or "that".
        unfinished_share: It ends without a full stop, or before a "because" or a "which".
        agenda_share: Above 1, for the whole of a list that the speaker announces as the main topics or points.
        overlap_s: A cut may take this much off another speaker's sentence.
        aside_s: A cut may fall anywhere in a sentence of another speaker that is this short and says nothing.
        longest_overlapping_s: Speakers who talk over each other for longer are cut all the same.
        punctuated_share: Full stops and capitals are trusted if this share of the sentences have them.
    """

    broken_share: float = 0.02
    joined_share: float = 0.8
    referring_share: float = 0.85
    unfinished_share: float = 0.8
    agenda_share: float = 5
    overlap_s: float = 0.5
    aside_s: float = 2
    longest_overlapping_s: float = 30
    punctuated_share: float = 0.3


TUNING = PassageTuning()


class Utterance(NamedTuple):
    """What no clip divides: a sentence, with those that others speak over it."""

    span: ClipSpan
    sentences: range
    follows_on: bool
    opening: float
    """The share of its value that a passage keeps if it starts here."""
    closing: float
    """The same, if it ends here."""
    needs: int
    """The last sentence that must be heard with it, such as its answer."""


def find_utterances(recording: Recording, timeline: SentenceTimeline) -> list[Utterance]:
    """Both number the same sentences."""
    texts = recording.texts
    is_finished = np.array([has_full_stop(text) for text in texts])
    is_lower_case = np.array([text[:1].islower() and text.partition(" ")[0].islower() for text in texts])
    is_finished |= is_finished.mean() < TUNING.punctuated_share
    is_lower_case &= 1 - is_lower_case.mean() > TUNING.punctuated_share
    completes = cues.has_cue(cues.COMPLETES_A_SENTENCE, texts) | is_lower_case
    openings = np.select(
        [completes, cues.has_cue(cues.JOINS_ON, texts), cues.has_cue(cues.REFERS_BACK, texts)],
        [TUNING.broken_share, TUNING.joined_share, TUNING.referring_share],
        1,
    )
    needs, asks = (
        last_needed(texts, np.array([recording.starts_s, recording.ends_s]), recording.content),
        cues.has_cue(cues.ASKS, texts),
    )
    is_agenda = cues.has_cue(cues.ANNOUNCES_LIST, texts) & cues.has_cue(cues.SIGNPOSTS, texts)
    is_agenda &= ~asks & (needs > np.arange(len(texts)))

    utterances: list[Utterance] = []
    for own in _overlapping_runs(recording, timeline):
        span, last = timeline.span_of(own), max(own, key=lambda number: timeline.spans[number].end_s)
        is_cut_off = not is_finished[last] or (timeline.follows_on(own.stop) and completes[own.stop])
        ends_asking = asks[last] or asks[own[-1]] or texts[own[-1]].endswith("?")
        closing = TUNING.broken_share if ends_asking else TUNING.unfinished_share if is_cut_off else 1
        opening = openings[own[0]] * (TUNING.agenda_share if is_agenda[own].any() else 1)
        utterances.append(Utterance(span, own, timeline.follows_on(own[0]), opening, closing, int(needs[own].max())))
    return utterances


def passages_from(
    utterances: Sequence[Utterance], first: int, stop: int, longest_s: float
) -> Iterator[tuple[int, float]]:
    """Each last utterance before `stop`, with the share of its value that the passage keeps.

    A passage is longer than `longest_s` only if it is one utterance, or to reach what it needs.
    """
    start_s, needs = utterances[first].span.start_s, 0
    for last in range(first, stop):
        utterance = utterances[last]
        is_needed = needs >= utterance.sentences[0]
        if last > first and not utterance.follows_on:
            return
        if utterance.span.end_s - start_s > (3 * longest_s if is_needed else longest_s) and last > first:
            return
        needs = max(needs, utterance.needs)
        closing = utterance.closing if needs < utterance.sentences.stop else TUNING.broken_share
        yield last, utterances[first].opening * closing


def is_broken(share: float) -> bool:
    return share <= TUNING.broken_share * TUNING.agenda_share


def _overlapping_runs(recording: Recording, timeline: SentenceTimeline) -> Iterator[range]:
    first, until_s = 0, timeline.spans[0].end_s
    for number, span in enumerate(timeline.spans[1:], 1):
        outlasts = span.end_s > until_s
        is_aside = span.length_s <= TUNING.aside_s and not recording.content[number]
        may_cut = span.start_s >= until_s - (TUNING.overlap_s if outlasts else 0) or (outlasts and is_aside)
        is_too_long = outlasts and span.end_s - timeline.spans[first].start_s > TUNING.longest_overlapping_s
        if span.video != timeline.spans[first].video or may_cut or is_too_long:
            yield range(first, number)
            first, until_s = number, span.end_s
        until_s = max(until_s, span.end_s)
    yield range(first, len(timeline.spans))
