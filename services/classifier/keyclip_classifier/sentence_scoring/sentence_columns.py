"""What the sentence model reads. No column needs speakers, or depends on the sentence encoder's own axes."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from keyclip.arrays import Floats, unit_rows
from keyclip.schemas.transcript import Sentence, Transcript, joined
from keyclip.transcripts import discourse_cues as cues
from keyclip.transcripts.sentence_boundaries import has_full_stop
from keyclip.word_rarity import term_weights, words_of
from keyclip_classifier.recording import Recording, local_mean
from keyclip_classifier.sentence_scoring.wording_columns import wording_columns

_BLOCK = 2048
_PRONOUNS = frozenset(("it", "that", "they", "this", "those", "there"))


@dataclass(frozen=True)
class ColumnTuning:
    """The stretches over which a sentence is compared with those around it.

    Attributes:
        echo_windows_s: Before it and after it, for how far their meaning is the sentence's own.
        context_sigmas_s: For the means of its neighbours' columns.
        content_windows_s: Before it and after it, for how much is said there.
        memory_s: A word is new if it was not said for this long.
        closing_s: A recording's closing remarks last about this long.
        longest_s: A longer sentence counts as this long.
        subtitle_letters: Cues that are never longer than this were broken to fit the screen, and not by their sense.
    """

    echo_windows_s: tuple[int, ...] = (30, 120)
    context_sigmas_s: tuple[int, ...] = (10, 45)
    content_windows_s: tuple[int, ...] = (20, 90)
    memory_s: float = 60
    closing_s: float = 120
    longest_s: float = 25
    subtitle_letters: int = 130


TUNING = ColumnTuning()


def sentence_columns(recording: Recording) -> dict[str, Floats]:
    """A value of each for every sentence. The recording has one or more."""
    starts_s, ends_s, content = recording.starts_s, recording.ends_s, recording.content
    lengths_s = (ends_s - starts_s).clip(0.01)
    words = [
        words_of(text.lower(), language) for text, language in zip(recording.texts, recording.languages, strict=True)
    ]
    counts = np.array([len(own) for own in words])
    pronouns = np.array([sum(word.partition("'")[0] in _PRONOUNS for word in own) for own in words])
    phrases = [row for part in recording.parts if part.speech for row in _phrase_sizes(part.speech.transcript)]
    columns: dict[str, Floats] = {
        "length": np.log(lengths_s + 0.5),
        "pace": np.log((counts + 0.5) / (lengths_s + 0.5)),
        "content": np.log1p(content),
        "density": content / (counts + 3),
        **dict(zip(("phrase_s", "phrase_words", "phrase_content"), np.array(phrases).T, strict=True)),
        "no_filler": recording.informativeness,
        "new_share": recording.new_content(TUNING.memory_s) / (content + 1),
        **_word_use(recording),
        **_echoes(recording),
        "position": starts_s / recording.duration_s,
        "closing": np.exp((starts_s - ends_s.max()) / TUNING.closing_s),
        "pronouns": pronouns / (counts + 3),
        "asks": 1.0 * cues.has_cue(cues.ASKS, recording.texts),
        "refers_back": 1.0 * cues.has_cue(cues.REFERS_BACK, recording.texts),
        "completes": 1.0 * cues.has_cue(cues.COMPLETES_A_SENTENCE, recording.texts),
        "finished": np.array([has_full_stop(text) for text in recording.texts], float),
        **wording_columns(recording),
        **_content_beside(recording),
    }
    for name in ("phrase_words", "new_share", "no_filler", "density"):
        for sigma_s in TUNING.context_sigmas_s:
            around = local_mean(columns[name], starts_s, sigma_s, lengths_s)
            columns[f"{name}_around_{sigma_s}"] = around - np.average(around, weights=lengths_s)
    return columns


def _phrase_sizes(transcript: Transcript) -> list[Floats]:
    """For each sentence, the mean size of the phrases in which it was written down.

    Many short cues in one sentence are false starts and afterthoughts, where one long cue is a thought.
    """
    by_cues = [_phrases(sentence) for sentence in transcript.sentences]
    are_lines = max((len(text) for own in by_cues for text, _ in own), default=0) <= TUNING.subtitle_letters
    sizes: list[Floats] = []
    for sentence, phrases in zip(transcript.sentences, by_cues, strict=True):
        language = sentence.language or transcript.language
        own = [(sentence.text, sentence.end_s - sentence.start_s)] if are_lines else phrases
        rows = [
            (
                min(length_s, TUNING.longest_s),
                math.log1p(len(words_of(text, language))),
                math.log1p(sum(term_weights(text, language).values())),
            )
            for text, length_s in own
        ]
        sizes.append(np.average(rows, axis=0, weights=[length_s + 0.01 for _, length_s in own]))
    return sizes


def _phrases(sentence: Sentence) -> list[tuple[str, float]]:
    """The words of each of its cues, and how long they last."""
    words = sentence.words
    if not (starts := [index for index, word in enumerate(words) if index and word.opens_cue]):
        return [(sentence.text, sentence.end_s - sentence.start_s)]
    return [
        (joined(words[first:end]), words[end - 1].end_s - words[first].start_s)
        for first, end in pairwise([0, *starts, len(words)])
    ]


def _word_use(recording: Recording) -> dict[str, Floats]:
    """The content of a sentence's words that nobody says again, and of those that it brings up for others to use."""
    counts, said, rows = recording.term_counts, set[str](), []
    for terms in recording.terms:
        once = sum(rarity for term, rarity in terms.items() if counts[term] == 1)
        brought_up = sum(rarity * math.log(counts[term]) for term, rarity in terms.items() if term not in said)
        rows.append((once, brought_up))
        said.update(terms)
    return dict(zip(("said_once", "brings_up"), np.log1p(rows).T, strict=True))


def _content_beside(recording: Recording) -> dict[str, Floats]:
    """Against the recording's usual. What opens a subject has little before it, and much after."""
    starts_s, totals, columns = recording.starts_s, np.append(0, recording.content.cumsum()), {}
    for window_s in TUNING.content_windows_s:
        usual = totals[-1] / recording.duration_s * window_s + 1e-9
        before = totals[:-1] - totals[np.searchsorted(starts_s, starts_s - window_s)]
        after = totals[np.searchsorted(starts_s, recording.ends_s + window_s)] - totals[1:]
        columns[f"content_before_{window_s}"] = np.log(0.2 + before / usual)
        columns[f"content_after_{window_s}"] = np.log(0.2 + after / usual)
    return columns


def _echoes(recording: Recording) -> dict[str, Floats]:
    """How like the sentence is to all that is said, and to what is said just before it and just after it."""
    embeddings, starts_s = recording.embeddings, recording.starts_s
    weights = (np.sqrt(recording.content) * recording.informativeness).astype(np.float32)
    totals = np.zeros((len(weights) + 1, embeddings.shape[1]), np.float32)
    np.cumsum(embeddings * weights[:, None], axis=0, out=totals[1:])
    numbers = np.arange(len(weights))
    ranges = {"central": (0 * numbers, 0 * numbers + len(numbers))}
    for window_s in TUNING.echo_windows_s:
        ranges[f"echoes_{window_s}"] = (np.searchsorted(starts_s, starts_s - window_s), numbers)
        ranges[f"echoed_{window_s}"] = (numbers + 1, np.searchsorted(starts_s, recording.ends_s + window_s))
    echoes = {}
    for name, (firsts, stops) in ranges.items():
        blocks = (slice(at, at + _BLOCK) for at in range(0, len(numbers), _BLOCK))
        cosines = np.concatenate(
            [(embeddings[own] * unit_rows(totals[stops[own]] - totals[firsts[own]])).sum(axis=1) for own in blocks]
        )
        # Encoders differ in the range of their cosines.
        echoes[name] = (cosines - np.average(cosines, weights=weights + 1e-6)) / (cosines.std() + 0.02)
    return echoes
