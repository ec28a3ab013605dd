"""Reads a video as groups of pictures (GOPs), each of which is decoded only as far as its reader asks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from av.video.frame import PictureType

from keyclip.arrays import Pixels
from keyclip.media.demuxer import TIME_TOLERANCE_S, Packet
from keyclip.media.display import Size
from keyclip.media.picture_decoder import PictureDecoder
from keyclip.media.samples import Sample, slot
from keyclip.media.seek import SeekPoint
from keyclip.media.video_info import Span


@dataclass(frozen=True)
class GopLimits:
    """A GOP waits in memory until it is known how much of it is needed. Little of a longer one could be passed over.

    Attributes:
        longest_s: Encoders put a keyframe after 250 frames by default.
        most_bytes: Of its packets.
    """

    longest_s: float = 11
    most_bytes: int = 100_000_000


LIMITS = GopLimits()


class CannotSkipError(Exception):
    """From here on, every frame has to be decoded."""


class Gop:
    """A keyframe, and the frames that are shown from then until the next."""

    def __init__(self, reader: GopReader, packets: list[Packet], times_s: list[float], end_s: float) -> None:
        self._reader, self.packets, self.times_s = reader, packets, times_s
        self.start_s, self.end_s = max(times_s[0], 0), end_s
        pairs = zip(times_s, packets, strict=True)
        self._shown_s = [at_s for at_s, packet in pairs if at_s >= -TIME_TOLERANCE_S and not packet.is_discard]
        self.sample_times_s = sorted({slot(at_s): at_s for at_s in sorted(self._shown_s, reverse=True)}.values())
        """The keyframe's, and that of the first frame in each later slot."""
        self._decoded: dict[float, Sample] = {}

    def sample_times_until_s(self, until_s: float) -> list[float]:
        """Up to the first at or after this time."""
        count = 1 + sum(at_s < until_s - TIME_TOLERANCE_S for at_s in self.sample_times_s[:-1])
        return self.sample_times_s[:count]

    def burst_times_s(self, least_s: float) -> list[float]:
        """The keyframe's, and that of the frame that takes the least decoding among those this long after it."""
        first_s = self.sample_times_s[0]
        later_s = [at_s for at_s in self._shown_s if at_s >= first_s + least_s]
        return [first_s, *(later_s or [at_s for at_s in self._shown_s if at_s > first_s])[:1]]

    def samples(self, times_s: list[float]) -> list[Sample]:
        """A time that was not asked for before has it decoded again from its keyframe."""
        if not self._decoded.keys() >= set(times_s):
            self._decoded |= zip(times_s, self._reader.decode(self, times_s), strict=True)
        return [self._decoded[at_s] for at_s in times_s]

    @property
    def keyframe(self) -> Pixels:
        return self.samples(self.sample_times_s[:1])[0].pixels


class GopReader:
    def __init__(self, decoder: PictureDecoder, damaged_s: list[Span], size: Size) -> None:
        """`damaged_s` is the decoder's."""
        self._decoder, self._damaged_s, self._size = decoder, damaged_s, size

    def gops(self, seek_point: SeekPoint) -> Iterator[Gop]:
        """The last one ends at infinity."""
        if not self._decoder.can_skim:
            raise CannotSkipError
        packets: list[Packet] = []
        size_bytes = 0
        for packet in self._decoder.packets_from(seek_point):
            at_s = self._decoder.time_s(packet)
            if packet.is_keyframe and packets:
                yield from self._checked(packets, at_s)
                packets, size_bytes = [], 0
            packets.append(packet)
            size_bytes += packet.size
            if size_bytes > LIMITS.most_bytes or at_s - self._decoder.time_s(packets[0]) > LIMITS.longest_s:
                raise CannotSkipError
        if packets:
            yield from self._checked(packets, math.inf)

    def decode(self, gop: Gop, times_s: list[float]) -> list[Sample]:
        def is_wanted(at_s: float) -> bool:
            return any(abs(wanted_s - at_s) < TIME_TOLERANCE_S for wanted_s in times_s)

        count = 1 + max(index for index, at_s in enumerate(gop.times_s) if is_wanted(at_s))
        samples = []
        for at_s, frame in self._decoder.frames(gop.packets[:count], -math.inf, is_wanted):
            # With intra refresh, a keyframe is only where the picture starts to be built up.
            if abs(at_s - gop.times_s[0]) < TIME_TOLERANCE_S and frame.pict_type != PictureType.I:
                raise CannotSkipError
            if is_wanted(at_s):
                samples.append(Sample(at_s, self._decoder.display.rgb(frame, self._size)))
        if self._damaged_s or len(samples) != len(times_s):
            raise CannotSkipError
        return samples

    def _checked(self, packets: list[Packet], end_s: float) -> Iterator[Gop]:
        """Nothing for a GOP that an edit list hides."""
        if not self._decoder.skim(packets):
            raise CannotSkipError
        # An open GOP has frames that are shown before its keyframe, and need the GOP before.
        own = [packet for packet in packets if (packet.pts or 0) >= (packets[0].pts or 0)]
        gop = Gop(self, own, [self._decoder.time_s(packet) for packet in own], end_s)
        if gop.sample_times_s:
            yield gop
