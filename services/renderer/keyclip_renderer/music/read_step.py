"""The step that reads the user's music. It comes first, so that a bad file is refused before any work."""

import os

import numpy as np

from keyclip.errors import KeyclipError
from keyclip.media.audio_reader import AudioReader
from keyclip.media.audio_to_pcm import ANALYSED
from keyclip.media.deadline import OpenVideo
from keyclip.media.demuxer import VideoFile
from keyclip.media.probe import probe
from keyclip.media.video_info import SAMPLE_RATE_HZ
from keyclip.options import Options
from keyclip.schemas.music import Music, unusable_music
from keyclip.schemas.source import display_name
from keyclip_renderer.clip_sound import read_blocks
from keyclip_renderer.music.beats import find_beats_s
from keyclip_renderer.sound_filters import SILENCE_LUFS, SOUND, measure_loudness

_LONGEST_S = 20 * 60
_SHORTEST_S = 1
# Of the track's peak. What is quieter at its ends is left out.
_SILENT_SHARE = 0.003
_STORE_FAULTS = ("video_missing", "source_changed", "store_refused", "unavailable")


def read_music(open_music: OpenVideo, *, options: Options) -> Music:
    name = display_name(options.music or "")
    try:
        with open_music() as file:
            music = _read(file)
    except KeyclipError as error:
        if error.code in _STORE_FAULTS:
            raise
        raise unusable_music(name, "has no sound that can be read") from None
    if music is None:
        raise unusable_music(name, "has less than a second of sound")
    return music


def _read(file: VideoFile) -> Music | None:
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        info = probe(file, nowhere, allow_audio_only=True)
    if info.audio_s < _SHORTEST_S:
        return None
    with AudioReader(file, info, ANALYSED) as reader:
        samples = round(min(info.audio_s, _LONGEST_S) * SAMPLE_RATE_HZ)
        mono = np.concatenate(list(read_blocks(reader, 0, samples)))[:, 0]
    is_sounding = np.abs(mono) > _SILENT_SHARE * np.abs(mono).max()
    first, end = int(is_sounding.argmax()), len(mono) - int(is_sounding[::-1].argmax())
    start_s, end_s = first / SAMPLE_RATE_HZ, end / SAMPLE_RATE_HZ
    with AudioReader(file, info, SOUND) as reader:
        loudness = measure_loudness(read_blocks(reader, start_s, round((end_s - start_s) * SOUND.rate_hz)))
    if end_s - start_s < _SHORTEST_S or loudness.integrated_lufs <= SILENCE_LUFS:
        return None
    beats_s = find_beats_s(mono[first:end])
    return Music(file=info, span_s=(start_s, end_s), loudness_lufs=loudness.integrated_lufs, beats_s=beats_s)
