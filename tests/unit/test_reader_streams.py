"""The right picture and sound are found among a file's streams."""

import av
import numpy as np
import pytest

from tests.support.reader_shortcuts import Reading
from tests.support.synthetic_videos import RATE_HZ, encode_sound, flat, stamp_of, stamped, tone, write_video

DEFAULT, COVER = av.stream.Disposition.default, av.stream.Disposition.attached_pic


def pitch_hz(samples):
    return np.abs(np.fft.rfft(samples[RATE_HZ : 2 * RATE_HZ])).argmax()


def with_streams(path, add):
    """A 3 s video whose other streams come first in the file. `add` makes them and returns their packets."""
    with av.open(write_video(path.with_name("plain.mp4"), stamped, 3)) as source, av.open(path, "w") as target:
        others = add(target)
        picture = target.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux() if packet.size]
        for packet in packets:
            packet.stream = picture
        target.mux([*others, *packets])
    return path


def stills(container, count, codec, pix_fmt):
    stream = container.add_stream(codec, 1, width=640, height=640, pix_fmt=pix_fmt)
    frames = [av.VideoFrame.from_ndarray(flat(200, (640, 640)), "rgb24") for _ in range(count)]
    return stream, lambda: [packet for frame in [*frames, None] for packet in stream.encode(frame)]


def test_the_centre_channel_of_surround_sound_is_heard(tmp_path):
    channels = np.zeros((6, 3 * RATE_HZ))
    channels[2] = tone(3, hz=700)
    assert pitch_hz(Reading(write_video(tmp_path / "5.1.mp4", stamped, 3, sound=channels, layout="5.1")).sound) == 700


def test_of_two_languages_the_default_is_used(tmp_path):
    def add(container):
        packets = [*encode_sound(container, tone(3, hz=300)), *encode_sound(container, tone(3, hz=900))]
        container.streams[0].metadata["language"], container.streams[1].metadata["language"] = "fra", "eng"
        container.streams[1].disposition = DEFAULT
        return packets

    assert pitch_hz(Reading(with_streams(tmp_path / "two.mkv", add)).sound) == 900


@pytest.mark.parametrize("fault", ["unknown codec", "garbage"])
def test_a_good_track_is_used_beside_an_undecodable_one(tmp_path, fault):
    def add(container):
        bad = encode_sound(container, tone(3, hz=300), "mp2")
        for packet in bad if fault == "garbage" else ():
            packet.update(bytes(packet.size))
        return [*bad, *encode_sound(container, tone(3, hz=900))]

    path = with_streams(tmp_path / "two.mkv", add)
    if fault == "unknown codec":
        path.write_bytes(path.read_bytes().replace(b"A_MPEG/L2", b"A_NOTHING"))
    assert pitch_hz(Reading(path).sound) == 900


def test_an_undecodable_only_track_is_named_in_a_warning(tmp_path):
    path = write_video(tmp_path / "one.mkv", stamped, 3, sound=tone(3), sound_codec="mp2")
    path.write_bytes(path.read_bytes().replace(b"A_MPEG/L2", b"A_NOTHING"))
    assert Reading(path).video.warnings == ["No sound track could be decoded, so only the picture is used."]


def test_cover_art_is_not_the_picture(tmp_path):
    def add(container):
        stream, encode = stills(container, 1, "mjpeg", "yuvj420p")
        stream.disposition = COVER
        return encode()

    assert stamp_of(*Reading(with_streams(tmp_path / "cover.mp4", add)).pictures(2)) == 2


def test_a_larger_track_of_a_few_stills_is_not_the_picture(tmp_path):
    path = with_streams(
        tmp_path / "motion photo.mp4", lambda container: stills(container, 2, "libx264", "yuv420p")[1]()
    )
    assert stamp_of(*Reading(path).pictures(2)) == 2


def test_a_data_track_is_passed_over(tmp_path):
    path = write_video(
        tmp_path / "action.mov",
        stamped,
        3,
        fps=25,
        sound=tone(3),
        configure=lambda _, stream: stream.metadata.update(timecode="01:00:00:00"),
    )
    with av.open(path) as container:
        assert len(container.streams.data) == 1
    reading = Reading(path)
    assert (reading.video.duration_s, pitch_hz(reading.sound)) == (3, 440)


def test_sound_beyond_the_picture_is_named_in_a_warning(tmp_path):
    (warning,) = Reading(
        write_video(tmp_path / "long.mkv", stamped, 2, sound=tone(9), sound_codec="flac")
    ).video.warnings
    assert warning == "The picture ends at 0:02.0. The sound from there to 0:09.0 is not summarised."
