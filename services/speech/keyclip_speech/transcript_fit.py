"""Judges whether a transcript holds a video's speech, by its length, its words and where the voice is. No Whisper."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keyclip.arrays import Floats, Mask
from keyclip.media.video_info import Span, VideoInfo
from keyclip.schemas.summary import clock
from keyclip.schemas.transcript import Transcript
from keyclip_speech.voice_sampling import SLOTS_PER_S, HeardStretch, voice_s

# How a captioning model opens its sentences, and few people do, time after time.
_DESCRIBES_A_PICTURE = re.compile(
    r"(An?|Two|Three|Four|Several|Some|People|There (is|are) an?|(In )?[Tt]h(e|is) (image|picture|photo|video))\b"
)


@dataclass(frozen=True)
class FitTuning:
    """What a transcript must do. The first four can refuse a given one, and the rest only raise a doubt.

    Attributes:
        late_s: A sentence that ends this long after the video is not in it.
        most_late_share: Of a given transcript's sentences. A found one may have none.
        least_missed_s: A given transcript that leaves out less speech than this is never refused for it.
        least_given_coverage: The share of the voice that must lie within a given transcript's first and last word.
        least_coverage: The share of the voice that must lie near its sentences.
        slack_s: How near. Subtitles come a little early or late.
        least_voiced_share: Of its sentences' time.
        least_gaps_s: With this much time between its sentences, beyond the slack, those gaps are evidence.
        most_voice_in_gaps: The voice must be rarer there than under its sentences, by this factor.
        least_bytes_per_s: Of text, for each second of voice under it. Speech has 15 to 25.
        most_described_share: Of its sentences, those that open as a picture's caption does.
        least_unheard_sentences: Where the video has no sound, a found transcript needs this many.
        least_unheard_share: And they must fill this share of its length.
    """

    late_s: float = 5
    most_late_share: float = 0.1
    least_missed_s: float = 60
    least_given_coverage: float = 0.2
    least_coverage: float = 0.5
    slack_s: float = 0.6
    least_voiced_share: float = 0.25
    least_gaps_s: float = 6
    most_voice_in_gaps: float = 0.7
    least_bytes_per_s: float = 6
    most_described_share: float = 0.7
    least_unheard_sentences: int = 3
    least_unheard_share: float = 0.4


TUNING = FitTuning()


def plain_misfit(transcript: Transcript, video: VideoInfo, heard: Sequence[HeardStretch]) -> str | None:
    """Why it cannot be this video's, whoever says that it is. `heard` is spread evenly over the video."""
    spans_s = _spans_s(transcript)
    first_s, last_s = spans_s[0, 0], float(spans_s[:, 1].max())
    if first_s >= video.duration_s or _late_share(transcript, video) > TUNING.most_late_share:
        return _ends_apart(transcript, video)
    voiced = _voiced(heard)
    missed = voiced & ~_within(heard, [(first_s, last_s)])
    leaves_much = missed.any() and missed.mean() * video.duration_s > TUNING.least_missed_s
    if leaves_much and 1 - missed.sum() / voiced.sum() < TUNING.least_given_coverage:
        length = clock(video.duration_s)
        return f"it runs only from {clock(first_s)} to {clock(last_s)}, and speech goes on through the video's {length}"
    return None


def overrun(transcript: Transcript, video: VideoInfo) -> str | None:
    """Says so if it goes on after the video's end. Alone, that could be a video whose end was trimmed."""
    return _ends_apart(transcript, video) if _late_share(transcript, video) else None


def doubt(transcript: Transcript, heard: Sequence[HeardStretch], at_sentences: Sequence[HeardStretch]) -> str | None:
    """Why it seems not to be this video's speech. `at_sentences` was heard where the transcript has words."""
    spans_s, everywhere = _spans_s(transcript), [*heard, *at_sentences]
    widened_s = spans_s + np.array([-TUNING.slack_s, TUNING.slack_s])
    voiced, said, gaps = _voiced(everywhere), _within(everywhere, spans_s), ~_within(everywhere, widened_s)
    if not said.any() or (voiced_share := voiced[said].mean()) < TUNING.least_voiced_share:
        return "little or no voice is heard at its times"
    if (
        voice_s(heard) > TUNING.least_gaps_s
        and _within(heard, widened_s)[_voiced(heard)].mean() < TUNING.least_coverage
    ):
        return "it leaves out most of the speech"
    # Before its first word and after its last, a true transcript may only be incomplete.
    gaps &= _within(everywhere, [(spans_s[0, 0], float(spans_s[:, 1].max()))])
    if (
        gaps.sum() >= TUNING.least_gaps_s * SLOTS_PER_S
        and voiced[gaps].mean() > TUNING.most_voice_in_gaps * voiced_share
    ):
        return "its pauses are not where the voice pauses"
    if _bytes_per_s(transcript) / voiced_share < TUNING.least_bytes_per_s:
        return "it has far too few words for the speech"
    return None


def doubt_without_sound(transcript: Transcript, video: VideoInfo) -> str | None:
    """A recording whose sound was removed may still have its transcript."""
    is_full = np.diff(_spans_s(transcript)).sum() >= TUNING.least_unheard_share * video.duration_s
    is_fluent = _bytes_per_s(transcript) >= TUNING.least_bytes_per_s
    if is_full and is_fluent and len(transcript.sentences) >= TUNING.least_unheard_sentences:
        return None
    return "the video has no sound, and these few lines are no talk"


def describes_pictures(transcript: Transcript) -> bool:
    described = sum(bool(_DESCRIBES_A_PICTURE.match(sentence.text)) for sentence in transcript.sentences)
    return described >= TUNING.most_described_share * len(transcript.sentences)


def _late_share(transcript: Transcript, video: VideoInfo) -> float:
    """A recording that broke off has lost what its transcript goes on to say."""
    return 0 if video.cut_short else float((_spans_s(transcript)[:, 1] > video.duration_s + TUNING.late_s).mean())


def _ends_apart(transcript: Transcript, video: VideoInfo) -> str:
    spans_s, end = _spans_s(transcript), clock(video.duration_s)
    return f"it runs from {clock(spans_s[0, 0])} to {clock(float(spans_s[:, 1].max()))}, and the video ends at {end}"


def _spans_s(transcript: Transcript) -> Floats:
    return np.array([(sentence.start_s, sentence.end_s) for sentence in transcript.sentences])


def _bytes_per_s(transcript: Transcript) -> float:
    size_bytes = sum(len(sentence.text.encode()) for sentence in transcript.sentences)
    return float(size_bytes / np.diff(_spans_s(transcript)).sum())


def _voiced(heard: Sequence[HeardStretch]) -> Mask:
    return np.concatenate([np.zeros(0, bool), *(stretch.mask(stretch.voiced_s) for stretch in heard)])


def _within(heard: Sequence[HeardStretch], spans_s: Sequence[Span] | Floats) -> Mask:
    return np.concatenate([np.zeros(0, bool), *(stretch.mask(spans_s) for stretch in heard)])
