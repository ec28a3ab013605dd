"""`auto` sampling passes over what it can, and what it gives is what a full reading gives at those times."""

import numpy as np
import pytest

from keyclip.media.frame_reader import FrameReader
from keyclip_features.sparse_sampling import sparse_samples
from tests.support.reader_shortcuts import Reading
from tests.support.synthetic_videos import SIZE, stamp_of, stamped, texture, write_video, zeroed

FPS = 30
ENCODINGS = {
    "closed": ("libx264", {"x264-params": "keyint=30:scenecut=0"}),
    "no B-frames": ("libx264", {"x264-params": "keyint=60:scenecut=0:bframes=0"}),
    "short": ("libx264", {"x264-params": "keyint=9:scenecut=0"}),
    "open": ("libx264", {"x264-params": "keyint=30:scenecut=0:open-gop=1:b-adapt=0"}),
    "HEVC, open": ("libx265", {"x265-params": "keyint=30:scenecut=0:b-adapt=0:log-level=none"}),
    "long": ("libx264", {"x264-params": "keyint=150:scenecut=0"}),
    "intra refresh": ("libx264", {"x264-params": "keyint=30:intra-refresh=1"}),
    "one keyframe": ("libx264", {"x264-params": "keyint=infinite:scenecut=0"}),
    "MPEG-4": ("mpeg4", {"g": "30", "b": "2M"}),
}
DENSE = ("intra refresh", "one keyframe", "MPEG-4")


def encoded(path, picture, seconds=16, encoding="closed"):
    codec, options = ENCODINGS[encoding]
    options = options if codec == "mpeg4" else {"preset": "veryfast", "crf": "20"} | options
    return Reading(write_video(path, picture, seconds, fps=FPS, codec=codec, options=options))


def sparse(reading, seconds=None, energy=None):
    """The samples, and the damage that was met."""
    seconds, reader = seconds or range(reading.video.seconds), FrameReader(reading.file, reading.video)
    energy = np.ones(10 * len(seconds)) if energy is None else energy
    return list(sparse_samples(reader, reading.video, seconds, SIZE, energy)), reader.damaged_s


def sampled_seconds(reading, **arguments):
    return {int(sample.time_s + 0.001) for sample in sparse(reading, **arguments)[0]}


def visited(start_s, end_s):
    def picture(t):
        pixels = texture().copy()
        if start_s <= t < end_s:
            pixels[60:120, int(40 * (t - start_s)) :][:, :40] = texture(1)[:60, :40]
        return pixels

    return picture


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_each_sample_is_the_picture_of_its_time_and_no_gap_is_long(tmp_path, encoding, suffix):
    reading = encoded(tmp_path / f"ride.{suffix}", stamped, encoding=encoding)
    for seconds in (range(16), range(7, 13)):
        samples, damaged_s = sparse(reading, seconds)
        times_s = np.array([sample.time_s for sample in samples])
        assert [stamp_of(sample.pixels) for sample in samples] == pytest.approx(times_s, abs=0.011)
        assert max(np.abs(sample.pixels - stamped(sample.time_s).astype(int)).mean() for sample in samples) < 12
        assert times_s[0] <= seconds.start
        assert 0 < np.diff(times_s).min() <= np.diff([*times_s, seconds.stop]).max() <= 2.25
        assert damaged_s == []
        is_far = np.diff(times_s) > 0.45
        assert all(sample.precedes_gap for sample, far in zip(samples, is_far, strict=False) if far)
        assert is_far.any() == (encoding not in DENSE)


@pytest.mark.parametrize("encoding", ["open", "HEVC, open", "intra refresh"])
def test_a_frame_that_is_sought_is_whole_wherever_it_lies_in_its_gop(tmp_path, encoding):
    reading = encoded(tmp_path / "ride.mp4", stamped, 8, encoding)
    for at_s in (3, 4.1, 4.5, 4.9, 5.9667):
        (pixels,) = FrameReader(reading.file, reading.video).pictures([at_s])
        assert stamp_of(pixels) == pytest.approx(at_s, abs=0.011)
        assert np.abs(pixels - stamped(at_s).astype(int)).mean() < 12


def test_a_moving_picture_has_a_burst_at_each_keyframe_and_a_still_one_only_at_first(tmp_path):
    moving, still = (
        [sample.time_s for sample in sparse(encoded(tmp_path / f"{name}.mp4", picture), range(12))[0]]
        for name, picture in {"moving": stamped, "still": lambda t: texture()}.items()
    )
    assert moving[::2] == pytest.approx(range(0, 12, 2))
    assert all(0.1 < after - before < 0.3 for before, after in zip(moving[::2], moving[1::2], strict=True))
    assert still[:1] + still[2:] == pytest.approx(range(0, 12, 2))


@pytest.mark.parametrize("encoding", ["closed", "no B-frames"])
def test_a_fixed_camera_is_sampled_each_second_while_its_picture_changes(tmp_path, encoding):
    seconds = sampled_seconds(encoded(tmp_path / "yard.mp4", visited(7.3, 11.5), 20, encoding))
    assert seconds >= set(range(6, 12))
    assert seconds.isdisjoint({3, 5, 15})


def test_what_comes_and_goes_between_two_keyframes_is_found_by_its_bytes(tmp_path):
    assert 9 in sampled_seconds(encoded(tmp_path / "yard.mp4", visited(8.4, 9.6), encoding="no B-frames"))


def test_a_fixed_camera_is_sampled_each_second_at_a_loud_sound(tmp_path):
    energy = np.ones(160)
    energy[92] = 100
    reading = encoded(tmp_path / "yard.mp4", lambda t: texture())
    assert sampled_seconds(reading, energy=energy) - sampled_seconds(reading) == {9}


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
@pytest.mark.parametrize(("start_share", "length_share"), [(0.33, 0.002), (0.4, 0.02), (0.52, 0.01), (0.6, 0.15)])
def test_damage_is_met_as_by_a_full_reading(tmp_path, suffix, start_share, length_share):
    encoded(whole := tmp_path / f"whole.{suffix}", stamped)
    reading = Reading(zeroed(whole, tmp_path / f"damaged.{suffix}", start_share, start_share + length_share))
    reader = FrameReader(reading.file, reading.video)
    full = list(reader.samples(0, 16, SIZE))
    samples, damaged_s = sparse(reading)
    assert damaged_s == reader.damaged_s
    assert samples[-1].time_s == full[-1].time_s
