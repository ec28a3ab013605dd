"""Lays the music under the reel's own sound: low under speech, and fading out at the end."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from keyclip.arrays import Floats, Mask
from keyclip.media.audio_reader import AudioReader
from keyclip.media.deadline import OpenVideo
from keyclip.media.video_info import Span
from keyclip.schemas.music import Music
from keyclip.spans import joined_spans
from keyclip_renderer.clip_sound import read_blocks
from keyclip_renderer.sound_filters import SOUND

_STEPS_PER_S = 20


@dataclass(frozen=True)
class MixTuning:
    """The levels are those of two sounds that were each as loud as the reel should be.

    Attributes:
        under_speech_db: Of the music while someone speaks.
        beside_sound_db: Of the music where a clip has other sound.
        own_sound_db: Of that other sound. The two add up to the reel's loudness.
        longest_pause_s: The music stays low through a pause this long.
        ramp_s: A level takes this long to change, and has done so when the speech starts.
        fade_out_s: At the reel's end, or a quarter of a shorter reel.
    """

    under_speech_db: float = -15
    beside_sound_db: float = -1
    own_sound_db: float = -7
    longest_pause_s: float = 1.2
    ramp_s: float = 0.3
    fade_out_s: float = 2.5


TUNING = MixTuning()


class Soundtrack(NamedTuple):
    music: Music
    open_file: OpenVideo


class MixLevels(NamedTuple):
    """Gains, at each of these times in the reel."""

    times_s: Floats
    own: Floats
    music: Floats


def levels_of(length_s: float, voiced_s: Sequence[Span], audible_s: Sequence[Span], music_db: float) -> MixLevels:
    """`audible_s` is where the reel's own sound was levelled, and `music_db` the gain that levels the music."""
    times_s = np.linspace(0, length_s, round(length_s * _STEPS_PER_S) + 2)
    speaks = _within(times_s, joined_spans(voiced_s, TUNING.longest_pause_s), margin_s=TUNING.ramp_s / 2)
    is_audible = _within(times_s, audible_s, margin_s=0)
    own_db = np.where(speaks | ~is_audible, 0, TUNING.own_sound_db)
    lowered_db = np.where(speaks, TUNING.under_speech_db, is_audible * TUNING.beside_sound_db)
    fade = ((length_s - times_s) / min(TUNING.fade_out_s, length_s / 4)).clip(max=1) ** 2
    return MixLevels(times_s, _ramped(own_db), _ramped(music_db + lowered_db) * fade)


def with_music(blocks: Iterable[Floats], soundtrack: Soundtrack, levels: MixLevels) -> Iterator[Floats]:
    with soundtrack.open_file() as file, AudioReader(file, soundtrack.music.file, SOUND) as reader:
        played, waiting, done = _repeated(reader, soundtrack.music), np.zeros((0, SOUND.channels), np.float32), 0
        for block in blocks:
            while len(waiting) < len(block):
                waiting = np.concatenate([waiting, next(played)])
            times_s = np.arange(done, done := done + len(block)) / SOUND.rate_hz
            own, music = (np.interp(times_s, levels.times_s, gain)[:, None] for gain in (levels.own, levels.music))
            yield block * own + waiting[: len(block)] * music
            waiting = waiting[len(block) :]


def _repeated(reader: AudioReader, music: Music) -> Iterator[Floats]:
    while True:
        yield from read_blocks(reader, music.span_s[0], round(music.length_s * SOUND.rate_hz))


def _within(times_s: Floats, spans_s: Sequence[Span], margin_s: float) -> Mask:
    inside = np.zeros(len(times_s), bool)
    for start_s, end_s in spans_s:
        inside[np.searchsorted(times_s, start_s - margin_s) : np.searchsorted(times_s, end_s + margin_s, "right")] = 1
    return inside


def _ramped(levels_db: Floats) -> Floats:
    reach = round(TUNING.ramp_s / 2 * _STEPS_PER_S)
    smooth_db = np.convolve(np.pad(levels_db, reach, "edge"), np.ones(2 * reach + 1) / (2 * reach + 1), "valid")
    return 10 ** (smooth_db / 20)
