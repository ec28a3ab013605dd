"""Decides where chapters start: where the topic shifts, and best of all where a slide or a file changes with it."""

from bisect import bisect, insort
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit

from keyclip.arrays import Floats, unit_rows
from keyclip.schemas.on_screen_text import TextFrame
from keyclip.transcripts.discourse_cues import OPENS_TOPIC, STARTS_AFRESH, has_cue
from keyclip.word_rarity import term_weights
from keyclip_classifier.chapters.topic_shifts import shift_log_odds, time_scale
from keyclip_classifier.recording import Recording, local_mean


@dataclass(frozen=True)
class BoundaryTuning:
    """Times are for half an hour, and stretch with the recording's time scale.

    Attributes:
        least_probability: Of a shift, for a chapter to start.
        smoothing_s: Of that probability.
        shortest_s: Of a chapter. The first and the last may be half as long.
        least_first_s: The first and the last are no shorter than this, whatever the time scale.
        longest_s: A longer chapter is divided at its likeliest shift, however weak.
        reach_s: How far a start may move, to the sentence that best opens the topic.
        opening_bonus: In log-odds, for a sentence that announces a topic. One that starts with "okay" gets half.
        fit_bonus: In log-odds, for a start that leaves a sentence in the chapter that it is wholly like.
        pause_bonus: In log-odds, for the logarithm of the pause before a sentence.
        slide_bonuses: In log-odds, the least and the most for a slide that has nothing in common with the one before.
        common_slide_s: A change says nothing if slides last only this long, and more the longer they last.
        mid_slide_penalty: In log-odds, for starting while a slide stays on the screen.
        file_bonus: In log-odds, for the start of another file.
        least_slide_change: With no speech, a slide that differs this much from the one before may start a chapter.
        most_slide_chapters: With no speech, no chapter is shorter than one of this many equal parts.
    """

    least_probability: float = 0.28
    smoothing_s: float = 13
    shortest_s: float = 80
    least_first_s: float = 24
    longest_s: float = 720
    reach_s: float = 12
    opening_bonus: float = 1
    fit_bonus: float = 2
    pause_bonus: float = 0.3
    slide_bonuses: tuple[float, float] = (0.5, 2.5)
    common_slide_s: float = 15
    mid_slide_penalty: float = 1
    file_bonus: float = 2
    least_slide_change: float = 0.5
    most_slide_chapters: int = 24


TUNING = BoundaryTuning()


def chapter_starts_s(recording: Recording, weights: Mapping[str, float]) -> list[float]:
    """In order, from 0. `weights` are those of the topic shifts."""
    slide_starts_s = np.array([slide.start_s for slide in recording.slides[1:]])
    changes = np.array([_slide_change(*pair, recording.language) for pair in pairwise(recording.slides)])
    if _is_mostly_slides(recording):
        shortest_s = recording.duration_s / TUNING.most_slide_chapters
        return _strongest(slide_starts_s, changes, TUNING.least_slide_change, shortest_s, (0, recording.duration_s))

    scale, starts_s = time_scale(recording), recording.starts_s
    log_odds = shift_log_odds(recording, weights)
    smoothed = local_mean(expit(log_odds), starts_s, TUNING.smoothing_s * scale).clip(1e-6, 1 - 1e-6)
    strengths = np.log(smoothed / (1 - smoothed))
    # A visible change is as strong as the topic's shift around it, and its own bonus.
    marks_s = np.array([*slide_starts_s, *recording.offsets_s[1:]])
    slide_s = recording.duration_s / max(len(recording.slides), 1)
    slide_bonus = np.clip(np.log(slide_s / (TUNING.common_slide_s * scale)), *TUNING.slide_bonuses)
    bonuses = [*slide_bonus * changes, *[TUNING.file_bonus] * (len(recording.parts) - 1)]
    mark_strengths = strengths[np.searchsorted(starts_s, marks_s - 1).clip(max=len(starts_s) - 1)] + bonuses
    for slide in recording.slides:
        strengths[recording.sentences_in(slide.start_s, slide.end_s)] -= TUNING.mid_slide_penalty

    least = np.log(TUNING.least_probability / (1 - TUNING.least_probability))
    times_s, strengths = np.append(starts_s, marks_s), np.append(strengths, mark_strengths)
    shortest_s = TUNING.shortest_s * scale
    margin_s = max(TUNING.least_first_s - shortest_s / 2, 0)
    spoken_s = (starts_s[0] + margin_s, recording.ends_s.max() - margin_s)
    chosen_s = _strongest(times_s, strengths, least, shortest_s, spoken_s, TUNING.longest_s * scale)

    opening, marked_s = log_odds + _opening_bonuses(recording), set(marks_s.tolist())
    reach_s = min(TUNING.reach_s, shortest_s / 3)
    neighbours_s = zip(chosen_s, chosen_s[1:], [*chosen_s[2:], recording.duration_s], strict=False)
    return [
        0,
        *(own[1] if own[1] in marked_s else _best_start_s(recording, opening, own, reach_s) for own in neighbours_s),
    ]


def _is_mostly_slides(recording: Recording) -> bool:
    """A few stray words do not divide a deck."""
    return len(recording.texts) < max(len(recording.slides), 1)


def _strongest(
    times_s: Floats,
    strengths: Floats,
    least: float,
    shortest_s: float,
    within_s: tuple[float, float],
    longest_s: float = np.inf,
) -> list[float]:
    chosen_s = [within_s[0] - shortest_s / 2, within_s[1] + shortest_s / 2]
    for index in np.argsort(-strengths, kind="stable"):
        time_s = float(times_s[index])
        if not 0 < (place := bisect(chosen_s, time_s)) < len(chosen_s) or time_s <= 0:
            continue
        before_s, after_s = chosen_s[place - 1 : place + 1]
        is_wanted = strengths[index] >= least or after_s - before_s > longest_s
        if is_wanted and min(time_s - before_s, after_s - time_s) >= shortest_s:
            insort(chosen_s, time_s)
    return [0, *chosen_s[1:-1]]


def _opening_bonuses(recording: Recording) -> Floats:
    pauses_s = (recording.starts_s - np.append(0, recording.ends_s[:-1])).clip(0)
    cues = has_cue(OPENS_TOPIC, recording.texts) + has_cue(STARTS_AFRESH, recording.texts) / 2
    bonuses: Floats = TUNING.opening_bonus * cues + TUNING.pause_bonus * np.log1p(pauses_s)
    return bonuses


def _best_start_s(recording: Recording, opening: Floats, starts_s: tuple[float, float, float], reach_s: float) -> float:
    """For the second of three chapters' starts."""
    nearby, vectors = recording.sentences_in(starts_s[1] - reach_s, starts_s[1] + reach_s), recording.topic_vectors
    before, after = (unit_rows(vectors[recording.sentences_in(*span_s)].sum(axis=0)) for span_s in pairwise(starts_s))
    leanings = vectors[nearby] @ (before - after) / np.sqrt(recording.content[nearby].clip(1))
    fits = np.cumsum(leanings) - leanings
    return float(recording.starts_s[nearby][(opening[nearby] + TUNING.fit_bonus * fits).argmax()])


def _slide_change(before: TextFrame, after: TextFrame, language: str | None) -> float:
    """From 0 for the same heading and words to 1 for none in common. The headings count for most."""

    def overlap(first: str, second: str) -> float:
        ours, theirs = term_weights(first, language), term_weights(second, language)
        least = min(sum(ours.values()), sum(theirs.values()))
        return sum(ours[term] for term in ours if term in theirs) / least if least else float(first == second != "")

    return 1 - 0.6 * overlap(before.heading, after.heading) - 0.4 * overlap(before.text, after.text)
