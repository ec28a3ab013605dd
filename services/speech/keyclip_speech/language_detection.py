"""Decides each window's language.

By audio alone, Whisper takes an accent for the speaker's own language, and a word or two for anything. So the windows
around it count too, and so does how sure Whisper is of the words that it writes in each likely language.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from keyclip_speech.transcribed_words import TranscribedWord
from keyclip_speech.whisper import Decoding, EncodedWindow, Whisper


@dataclass(frozen=True)
class LanguageTuning:
    """How the evidence for a window's language is weighed.

    Attributes:
        context_s: The other windows together count as much as this many seconds of a window's own audio.
        sure_from: A decoding with this mean log probability is kept without trying another language.
        least_probability: A language less likely than this is not tried.
        most_rivals: How many other languages are tried.
        audio_weight: Of a language's log probability, beside its words'. Without it, a fluent translation into English
            would win.
        derailed_log_probability: What a loop counts as. Its own figure is high, as each repeat is easy to foresee.
        doubtful_probability: Unsure words in a language that their own audio makes less likely than this may be
            invented.
        least_token_share: Such words count only if they have this share of the tokens of the likeliest language's.
    """

    context_s: float = 3
    sure_from: float = -0.4
    least_probability: float = 0.05
    most_rivals: int = 2
    audio_weight: float = 0.3
    derailed_log_probability: float = -1
    doubtful_probability: float = 0.3
    least_token_share: float = 0.5


TUNING = LanguageTuning()


def decode_in_best_language(
    whisper: Whisper, windows: Sequence[EncodedWindow], around: Sequence[TranscribedWord]
) -> list[Decoding]:
    """`around` is what has been heard so far."""
    if not windows:
        return []
    context = _pooled(
        [(window.languages, window.length_s) for window in windows]
        + [({word.language: 1}, word.end_s - word.start_s) for word in around]
    )
    likely = {window: _pooled([(window.languages, window.length_s), (context, TUNING.context_s)]) for window in windows}
    first_tries = list(whisper.decode([(window, next(iter(likely[window]))) for window in windows]))
    rivals = [
        (decoding.window, language)
        for decoding in first_tries
        if decoding.derailed or decoding.log_probability < TUNING.sure_from
        for language, probability in list(likely[decoding.window].items())[1 : 1 + TUNING.most_rivals]
        if probability >= TUNING.least_probability
    ]
    first_by_window = dict(zip(windows, first_tries, strict=True))
    second_tries = [rival for rival in whisper.decode(rivals) if _can_replace(rival, first_by_window[rival.window])]
    tries = [*first_tries, *second_tries]

    def merit(decoding: Decoding) -> float:
        by_words = TUNING.derailed_log_probability if decoding.derailed else decoding.log_probability
        return by_words + TUNING.audio_weight * math.log(likely[decoding.window][decoding.language])

    return [max((decoding for decoding in tries if decoding.window is window), key=merit) for window in windows]


def is_likely(window: EncodedWindow, language: str) -> bool:
    """By the audio alone."""
    return window.languages[language] >= TUNING.doubtful_probability


def is_language_in_doubt(decoding: Decoding) -> bool:
    """Whether neither the audio nor the words speak for it."""
    return not is_likely(decoding.window, decoding.language) and decoding.log_probability < TUNING.sure_from


def _can_replace(rival: Decoding, first: Decoding) -> bool:
    """A stock phrase such as "Thank you for watching" is fluent, but leaves out most of what is said."""
    is_brief = not first.derailed and len(rival.tokens) < TUNING.least_token_share * len(first.tokens)
    return not rival.derailed and not (is_brief and is_language_in_doubt(rival))


def _pooled(weighted: Sequence[tuple[dict[str, float], float]]) -> dict[str, float]:
    """The weighted mean of several windows' probabilities, the likeliest language first."""
    total, means = sum(weight for _, weight in weighted), defaultdict[str, float](float)
    for languages, weight in weighted:
        for language, probability in languages.items():
            means[language] += probability * weight / total
    return dict(sorted(means.items(), key=lambda pair: -pair[1]))
