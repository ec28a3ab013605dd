"""Makes one picture track of encoded segments, as a rule without encoding them again."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from tempfile import TemporaryFile
from typing import BinaryIO

import av
from av.container import InputContainer, OutputContainer

from keyclip.media.demuxer import Packet
from keyclip.media.display import Size
from keyclip_renderer.segments import SEGMENT_FORMAT, write_segment

OpenSegment = Callable[[], BinaryIO]

# x264 decodes a frame at most this many before it is shown.
_REORDERED_FRAMES = 2


class JoinedSegments(ExitStack):
    def __init__(self, reel: OutputContainer, segments: Sequence[OpenSegment], canvas: Size, rate: Fraction) -> None:
        super().__init__()
        self._rate = rate
        if len({_headers(segment) for segment in segments}) > 1:
            segments = [self._encoded_again(segments, canvas)]
        with _opened(segments[0]) as first:
            self._stream = reel.add_stream_from_template(first.streams.video[0], opaque=True)
        self._stream.time_base = 1 / rate
        self.packets = self._packets(segments)
        """One for each of the reel's frames."""

    def _packets(self, segments: Sequence[OpenSegment]) -> Iterator[Packet]:
        count = 0
        for segment in segments:
            with _opened(segment) as container:
                shift = None
                for packet in (packet for packet in container.demux() if packet.size):
                    number = round((packet.pts or 0) * packet.time_base * self._rate)
                    shift = count - number if shift is None else shift
                    packet.stream, packet.time_base, packet.duration = self._stream, 1 / self._rate, 1
                    packet.pts, packet.dts = number + shift, count - _REORDERED_FRAMES
                    count += 1
                    yield packet

    def _encoded_again(self, segments: Sequence[OpenSegment], canvas: Size) -> OpenSegment:
        """A track has one set of headers, and workers with different encoders write different ones."""

        def frames() -> Iterator[av.VideoFrame]:
            for segment in segments:
                with _opened(segment) as container:
                    yield from container.decode(video=0)

        file = self.enter_context(TemporaryFile())  # noqa: SIM115
        write_segment(file, frames(), canvas, self._rate)

        def reopen() -> BinaryIO:
            file.seek(0)
            return open(file.fileno(), "rb", closefd=False)

        return reopen


@contextmanager
def _opened(segment: OpenSegment) -> Iterator[InputContainer]:
    with segment() as file, av.open(file, "r", format=SEGMENT_FORMAT) as container:
        yield container


def _headers(segment: OpenSegment) -> bytes | None:
    with _opened(segment) as container:
        return container.streams.video[0].codec_context.extradata
