"""Whole jobs on files with several sound tracks, sound out of phase, or a picture that changes size."""

import av
import cv2
import numpy as np
import pytest

from keyclip.errors import KeyclipError
from tests.support import synthetic_talks
from tests.support.multitrack_recordings import GAME, SECONDS, VOICE, recording, track
from tests.support.reader_shortcuts import Reading
from tests.support.synthetic_videos import RATE_HZ, hiss, stamp_of, stamped, write_video


def test_a_track_that_is_missing_or_undecodable_is_refused_with_a_list(tmp_path, summarize):
    path = recording(
        tmp_path / "two.mkv", track(GAME, "aac", "stereo", title="Game", language="eng"), track(VOICE, "mp2")
    )
    path.write_bytes(path.read_bytes().replace(b"A_MPEG/L2", b"A_NOTHING"))
    listing = "The file's audio tracks: 1 ('Game', eng, aac, stereo), 2 (unknown codec)."
    for video, number, code, detail in [
        (path, 3, "no_such_track", f"There is no audio track 3. {listing}"),
        (path, 2, "undecodable", f"Audio track 2 cannot be decoded. {listing}"),
        (path.with_name("plain.mp4"), 1, "no_such_track", "There is no audio track 1. The file has no sound."),
    ]:
        with pytest.raises(KeyclipError) as refusal:
            summarize(video, audio_track=number)
        assert (refusal.value.code, refusal.value.detail) == (code, detail)


def reel_level(folder):
    """On one speaker."""
    with av.open(folder / "reel.mp4") as reel:
        return np.concatenate([frame.to_ndarray().mean(axis=0) for frame in reel.decode(audio=0)]).std()


@synthetic_talks.needs_espeak
@pytest.mark.parametrize("kind", ["second track", "out of phase"])
def test_the_speech_is_transcribed_and_heard_in_the_reel(tmp_path, produce, kind):
    said = np.pad(synthetic_talks.spoken("The bread should stay in a hot oven for forty minutes."), RATE_HZ)
    # Lossless, as FFmpeg's AAC encoder hangs on speech after silence at this rate.
    tracks = {
        "second track": [track(hiss(SECONDS)), track(said)],
        "out of phase": [track(np.array([said, -said]))],
    }
    path = recording(tmp_path / "talk.mkv", *tracks[kind])
    summary, folder = produce(path, transcribe=True)
    assert "oven" in (summary.clips[0].speech or "")
    assert reel_level(folder) > 0.02
    if kind == "second track":
        assert "No speech was heard" in "".join(produce(path, transcribe=True, audio_track=1)[0].warnings)


def test_the_size_may_change_midway(tmp_path, extract):
    small = write_video(tmp_path / "small.ts", stamped, 3)
    large = write_video(tmp_path / "large.ts", lambda t: cv2.resize(stamped(t + 3), (640, 480)), 3, start_s=3.2)
    (path := tmp_path / "both.ts").write_bytes(small.read_bytes() + large.read_bytes())
    pictures = Reading(path).pictures(1, 5)
    assert [picture.shape for picture in pictures] == [(180, 320, 3), (480, 640, 3)]
    assert [stamp_of(picture) for picture in pictures] == pytest.approx([1, 5], abs=0.21)
    assert np.isfinite(extract(path).matrix).all()
