"""Levelling, music and beats, on sound alone."""

import io
from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import resample_poly

from keyclip.clip_timing import plan_cuts
from keyclip.errors import KeyclipError
from keyclip.media.demuxer import VideoFile
from keyclip.media.probe import probe
from keyclip.options import Options
from keyclip.schemas.summary import Clip
from keyclip.settings import Settings
from keyclip_renderer.music.beats import find_beats_s
from keyclip_renderer.music.mix import Soundtrack
from keyclip_renderer.music.read_step import read_music
from keyclip_renderer.reel_sound import ReelSound
from keyclip_renderer.sound_filters import SOUND, measure_loudness
from tests.support.synthetic_videos import RATE_HZ, drums, hiss, speech, tone


def opener(samples):
    wavfile.write(stored := io.BytesIO(), RATE_HZ, (samples * 32_767).astype(np.int16))
    return partial(nullcontext, VideoFile(lambda: io.BytesIO(stored.getvalue()), Settings()))


def reel_of(*sounds, music=None, voiced_s=(), continues=False, **options):
    """Each sound is one clip. Returns each clip's samples in the reel."""
    openers = [opener(sound) for sound in sounds]
    videos = [probe(own().enter_result, io.BytesIO(), allow_audio_only=True) for own in openers]
    clips = [
        Clip(video=index, start_s=0, end_s=video.duration_s, score=0, reason="", keyframe=None, continues=continues)
        for index, video in enumerate(videos)
    ]
    track = None if music is None else Soundtrack(read_music(opener(music), options=Options()), opener(music))
    sound = ReelSound(Options(**options), lambda video: openers[video](), track, lambda cut: voiced_s)
    blocks = sound.blocks(plan_cuts(clips, videos))
    return blocks and np.array_split(np.concatenate(list(blocks)), len(sounds))


def lufs(samples):
    return measure_loudness([samples]).integrated_lufs


def level_db(samples, start_s, end_s, hz):
    part = samples[round(start_s * SOUND.rate_hz) : round(end_s * SOUND.rate_hz), 0]
    return 20 * np.log10(abs(part @ np.exp(2j * np.pi * hz * np.arange(len(part)) / SOUND.rate_hz)) / len(part))


def test_clips_of_any_level_end_up_alike_and_below_full_scale():
    claps = hiss(4, 0.003) + hiss(4, 0.25, seed=1) * (np.arange(4 * RATE_HZ) % RATE_HZ < 60)
    clips = reel_of(speech(4, 0.012), tone(4, 0.9), tone(4, 0.009), claps.clip(-1, 1))
    assert [lufs(clip) for clip in clips[:3]] == pytest.approx([-16] * 3, abs=0.5)
    assert -19 < lufs(clips[3]) < -15
    assert [len(clip) for clip in clips] == [4 * SOUND.rate_hz] * 4
    assert np.abs(resample_poly(np.concatenate(clips), 4, 1)).max() < 10 ** (-2 / 20)


@pytest.mark.parametrize("level", [0, 0.0003, 0.002])
def test_near_silence_is_not_raised(level):
    (levelled, _), (plain, _) = (reel_of(hiss(3, level), speech(3), level=own) for own in (True, False))
    assert levelled[:-4800].std() == pytest.approx(plain[:-4800].std(), rel=0.05, abs=1e-6)


def test_no_level_keeps_the_levels_and_mute_leaves_no_sound():
    quiet, loud = reel_of(tone(2, 0.01), tone(2, 0.1), level=False)
    assert lufs(loud) - lufs(quiet) == pytest.approx(20, abs=0.2)
    assert reel_of(tone(2), mute=True) is None


def test_a_clip_that_crosses_files_has_one_gain_and_no_fade():
    quiet, loud = reel_of(tone(2, 0.05, 500), tone(2, 0.1, 500), continues=True)
    assert lufs(loud) - lufs(quiet) == pytest.approx(6, abs=0.3)
    assert np.abs(loud[:96]).max() > 0.9 * np.abs(loud).max()


def test_music_repeats_is_low_under_speech_and_fades_out():
    (reel,) = reel_of(tone(12, 0.02, 200), music=tone(3, 0.9, 1000), voiced_s=[(4, 5), (5.8, 7)])
    usual_db = level_db(reel, 1, 2, 1000)
    assert lufs(reel[: 3 * SOUND.rate_hz]) == pytest.approx(-16, abs=1)
    assert level_db(reel, 8, 9, 1000) == pytest.approx(usual_db, abs=0.5)
    assert max(level_db(reel, 4.05, 4.3, 1000), level_db(reel, 5.2, 5.6, 1000)) < usual_db - 12
    assert level_db(reel, 4.2, 5, 200) > level_db(reel, 4.2, 5, 1000) + 10
    assert level_db(reel, 11.8, 12, 1000) < usual_db - 35


def test_muted_clips_leave_the_music_alone():
    (reel,) = reel_of(tone(8, 0.3, 200), music=tone(9, 0.02, 1000), mute=True)
    assert lufs(reel[: 4 * SOUND.rate_hz]) == pytest.approx(-16, abs=0.5)
    assert level_db(reel, 1, 2, 200) < -80


@pytest.mark.parametrize("per_minute", [72, 97, 128, 150])
def test_beats_are_found_on_the_drum(per_minute):
    period_s = 60 / per_minute
    beats_s = np.array(find_beats_s(drums(20, per_minute)))
    assert len(beats_s) > 0.45 * 20 / period_s
    assert np.abs((beats_s + period_s / 2) % period_s - period_s / 2).max() < 0.025


@pytest.mark.parametrize("sound", [tone(10), hiss(10, 0.1)], ids=["chord", "rain"])
def test_a_track_without_a_pulse_has_no_beats(sound):
    assert find_beats_s(sound) == []


@pytest.mark.parametrize("sound", [np.zeros(3 * RATE_HZ), tone(0.3)], ids=["silent", "short"])
def test_music_without_sound_is_refused_by_name(sound):
    with pytest.raises(KeyclipError, match=r"music: song\.wav has less than a second"):
        read_music(opener(sound), options=Options(music="/home/me/song.wav"))
