"""Segments become one track, whichever encoders wrote them."""

import io
from fractions import Fraction
from functools import partial

import av
import pytest

from keyclip.media.frame_reader import FrameReader
from keyclip.media.hardware_decoding import with_hardware_decoding
from keyclip_renderer import segments
from keyclip_renderer.segment_joining import JoinedSegments
from tests.support.reader_shortcuts import Reading
from tests.support.synthetic_videos import SIZE, stamp_of, stamped, write_video

RATE = Fraction(30_000, 1001)


def segment(times_s, hardware=None):
    frames = (av.VideoFrame.from_ndarray(stamped(t), "rgb24").reformat(format="yuv420p") for t in times_s)
    segments.write_segment(file := io.BytesIO(), frames, SIZE, RATE, hardware)
    return partial(io.BytesIO, file.getvalue())


def joined(*parts):
    with av.open(reel := io.BytesIO(), "w", format="mp4") as container:  # noqa: SIM117
        with JoinedSegments(container, parts, SIZE, RATE) as picture:
            container.mux(list(picture.packets))
    with av.open(io.BytesIO(reel.getvalue())) as container:
        return [(frame.pts * frame.time_base, frame.to_ndarray(format="rgb24")) for frame in container.decode()]


def test_joining_changes_no_pixel():
    first, second, third = segment(range(12)), segment([30]), segment(range(40, 47))
    frames, alone = joined(first, second, third), [*joined(first), *joined(second), *joined(third)]
    assert [at_s for at_s, _ in frames] == [number / RATE for number in range(20)]
    assert all((pixels == own).all() for (_, pixels), (_, own) in zip(frames, alone, strict=True))


def test_segments_of_unlike_encoders_are_encoded_again(monkeypatch):
    first = segment(range(9))
    with monkeypatch.context() as patch:
        patch.setitem(segments.X264_OPTIONS, "preset", "ultrafast")  # It has other headers, as a GPU's encoder has.
        second = segment(range(20, 29))
    frames = joined(first, second)
    assert [stamp_of(pixels) for _, pixels in frames] == [*range(9), *range(20, 29)]
    assert [at_s for at_s, _ in frames] == [number / RATE for number in range(18)]


@pytest.mark.parametrize("hardware", ["cuda", "videotoolbox"])
def test_hardware_that_is_missing_or_works_gives_the_same_frames(tmp_path, hardware):
    assert [stamp_of(pixels) for _, pixels in joined(segment(range(5), hardware))] == list(range(5))
    reading = Reading(write_video(tmp_path / "ride.mp4", stamped, 2))
    file = with_hardware_decoding(reading.file, reading.video, hardware, 1)
    assert stamp_of(next(FrameReader(file, reading.video).pictures([1.5]))) == 1.5
