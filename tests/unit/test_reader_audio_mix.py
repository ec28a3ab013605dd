"""Whatever belongs to a recording's sound is heard once, at its level, in the analysis and in the reel."""

import numpy as np
import pytest
from av.stream import Disposition

from keyclip.media.video_info import VideoInfo
from tests.support.multitrack_recordings import GAME, OTHER, SECONDS, VOICE, recording, track
from tests.support.reader_shortcuts import Reading
from tests.support.synthetic_videos import RATE_HZ, hiss, tone

# A mono track is spread over two speakers at equal power.
MONO_SPREAD = 0.5**0.5


def delayed(samples, delay_s):
    return np.concatenate([np.zeros(round(delay_s * RATE_HZ)), samples])[: len(samples)]


def gains(heard, *sources):
    """How strongly each source is in what is heard."""
    samples = min(len(heard), len(sources[0]))
    return np.linalg.lstsq(np.array(sources).T[:samples], heard[:samples] / 32_768, rcond=None)[0]


def assert_heard(reading, sources, expected, spread=1):
    """In the analysis, and from the middle on in a reel played on one speaker."""
    assert gains(reading.sound, *sources) == pytest.approx(expected, abs=0.05)
    in_reel = gains(reading.stereo(3, 5).mean(axis=1), *(source[3 * RATE_HZ :] for source in sources))
    assert in_reel / spread == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(("name", "layout"), [("obs.mkv", "stereo"), ("camera.mov", "mono"), ("desk.mka", "stereo")])
def test_tracks_that_belong_together_are_mixed(tmp_path, name, layout):
    tracks = [track(samples, "pcm_s16le", layout) for samples in (GAME, VOICE, 0 * GAME)]
    reading = Reading(recording(tmp_path / name, *tracks), allow_audio_only=True)
    assert_heard(reading, [GAME, VOICE], [1, 1], MONO_SPREAD if layout == "mono" else 1)


def test_a_track_that_starts_late_and_ends_early_keeps_its_place(tmp_path):
    part = VOICE[4 * RATE_HZ : 7 * RATE_HZ]
    reading = Reading(recording(tmp_path / "late.mkv", track(GAME), track(part, start_s=4)))
    assert_heard(reading, [GAME, np.pad(part, (4 * RATE_HZ, RATE_HZ))], [1, 1])


@pytest.mark.parametrize(
    "marks",
    [
        {"language": "fra"},
        {"disposition": Disposition.comment},
        {"disposition": Disposition.visual_impaired},
        {"title": "Director's Commentary"},
        {"title": "Audio description"},
    ],
    ids=str,
)
def test_other_languages_commentary_and_description_are_left_out(tmp_path, marks):
    tracks = track(GAME, language="eng"), track(OTHER, **marks), track(VOICE, language="eng")
    assert_heard(Reading(recording(tmp_path / "film.mkv", *tracks)), [GAME, VOICE, OTHER], [1, 1, 0])


def test_a_dub_without_a_tag_is_left_out(tmp_path):
    tracks = track(GAME + VOICE), track(GAME + OTHER)
    assert_heard(Reading(recording(tmp_path / "film.mkv", *tracks)), [GAME, VOICE, OTHER], [1, 1, 0])


@pytest.mark.parametrize("order", ["mix game voice", "game voice mix", "game mix", "voice mix", "mix voice"])
def test_a_track_that_is_already_the_mix_is_not_doubled(tmp_path, order):
    sounds = {"game": GAME, "voice": VOICE, "mix": GAME + VOICE}
    path = recording(tmp_path / "obs.mkv", *(track(sounds[name]) for name in order.split()))
    assert_heard(Reading(path), [GAME, VOICE], [1, 1])


@pytest.mark.parametrize("gain", [1, -1, 0.1])
def test_the_same_programme_in_another_codec_is_no_echo(tmp_path, gain):
    echo = delayed(GAME, 0.08)
    path = recording(tmp_path / "disc.mkv", track(GAME), track(gain * echo, "aac", "stereo"), track(VOICE))
    expected = np.round((GAME + VOICE) * 32_768)
    assert np.abs(Reading(path).sound[: len(expected)] - expected).max() <= 2


def test_microphones_that_pick_each_other_up_are_both_heard_and_do_not_cancel(tmp_path):
    tracks = track(VOICE + 0.2 * OTHER, layout="mono"), track(-(OTHER + 0.1 * VOICE), layout="mono")
    assert_heard(Reading(recording(tmp_path / "interview.mkv", *tracks)), [VOICE, OTHER], [1.1, 1.2], MONO_SPREAD)


def test_loud_tracks_do_not_clip(tmp_path):
    low, high = tone(SECONDS, 0.95, 300), tone(SECONDS, 0.95, 900)
    reading = Reading(recording(tmp_path / "loud.mkv", track(low), track(high)))
    assert_heard(reading, [low, high], [0.47, 0.47])
    assert max(reading.sound.max(), reading.stereo(0, SECONDS).max()) < 30_000


@pytest.mark.parametrize("codec", ["flac", "pcm_s16le", "pcm_f32le"])
def test_channels_out_of_phase_do_not_cancel(tmp_path, codec):
    path = recording(tmp_path / "cable.mkv", track(np.array([VOICE, -VOICE]), codec, "stereo"))
    assert_heard(Reading(path), [VOICE], [1])


def test_surround_channels_out_of_phase_do_not_cancel(tmp_path):
    def heard(sign):
        channels = np.array([VOICE, sign * VOICE, *[0 * VOICE] * 4])
        return Reading(recording(tmp_path / f"{sign}.mkv", track(channels, layout="5.1"))).sound

    assert np.abs(heard(-1) - heard(1)).max() <= 2


def test_only_the_part_that_is_out_of_phase_is_inverted(tmp_path):
    voice, signs = hiss(12, 0.05), np.repeat([1, -1, 1], 4 * RATE_HZ)
    reading = Reading(
        recording(tmp_path / "edit.mkv", track(np.array([voice, signs * voice]), layout="stereo"), seconds=12)
    )
    for start_s in (1, 5, 9):
        part = slice(start_s * RATE_HZ, (start_s + 2) * RATE_HZ)
        assert gains(reading.sound[part], voice[part]) == pytest.approx([1], abs=0.01)
        assert gains(reading.stereo(start_s, 2).mean(axis=1), voice[part]) == pytest.approx([1], abs=0.01)


def test_wide_stereo_is_left_as_it_is(tmp_path):
    channels = np.round(np.array([GAME + VOICE + OTHER, GAME - VOICE]) * 32_768)
    reading = Reading(recording(tmp_path / "wide.mkv", track(channels / 32_768, "pcm_s16le", "stereo")))
    assert np.array_equal(reading.stereo(0, SECONDS), channels.T)
    assert np.abs(reading.sound - channels.mean(axis=0)).max() <= 0.5


def test_a_video_that_was_stored_without_its_mix_is_read_from_its_one_track(tmp_path):
    reading = Reading(recording(tmp_path / "old.mkv", track(GAME), track(VOICE)))
    reading.video = VideoInfo.model_validate_json(reading.video.model_dump_json(exclude={"mix"}))
    assert gains(reading.stereo(0, SECONDS)[:, 0], GAME, VOICE) == pytest.approx([1, 0], abs=0.01)


@pytest.mark.parametrize("name", ["film.mkv", "film.mka"])
def test_a_chosen_track_is_used_alone(tmp_path, name):
    path = recording(tmp_path / name, track(GAME), track(VOICE), track(OTHER, disposition=Disposition.comment))
    for number, expected in enumerate(np.eye(3), 1):
        assert_heard(Reading(path, audio_track=number, allow_audio_only=True), [GAME, VOICE, OTHER], expected)
