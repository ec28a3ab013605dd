"""Turns a video's packets into frames with their times, and notes where they are damaged."""

import heapq
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, dropwhile
from typing import cast

import av

from keyclip.media.container import with_padding
from keyclip.media.demuxer import TIME_TOLERANCE_S, Demuxer, Packet, VideoFile, decode_time_s, time_s
from keyclip.media.display import Display
from keyclip.media.seek import SeekPoint, picture_packets
from keyclip.media.video_info import Span, VideoInfo

_MAX_B_FRAMES = 16
_CAMERA_CODECS = ("h264", "hevc")
# Both codecs escape any third zero in a row. This many are a lost sector, or a download that never finished.
_LOST_BYTES = bytes(64)

TimedFrame = tuple[float, av.VideoFrame]


@dataclass(frozen=True)
class DecoderTuning:
    """How frames are decoded.

    Attributes:
        unfiltered_from_pixels: From this size, frames that are only measured skip the deblocking filter, which saves a
            sixth of the decoding. Shrinking such a picture averages its blocks away.
        longest_smear_s: An error smears the picture until the next keyframe. Where none comes, motion washes it out in
            this time.
    """

    unfiltered_from_pixels: int = 1280 * 720
    longest_smear_s: float = 10


TUNING = DecoderTuning()


class PictureDecoder:
    def __init__(self, demuxer: Demuxer, video: VideoInfo, damaged_s: list[Span]) -> None:
        """It adds to `damaged_s` the stretches that do not decode cleanly."""
        self._demuxer, self._video, self._damaged_s = demuxer, video, damaged_s
        stream = cast(av.VideoStream, demuxer.container.streams[video.stream_index])
        self.codec, self.display = stream.codec_context, Display(stream)
        self._tick_s = float(stream.time_base or 1)
        self._packets = picture_packets(demuxer, video, None)
        # Skipping needs to know each packet's time, and must not part the two fields of a frame.
        self._may_skip = not (video.decode_order_timestamps or video.interlaced)

    @property
    def can_skim(self) -> bool:
        return self._may_skip and self.codec.name in _CAMERA_CODECS

    def time_s(self, packet: Packet) -> float:
        return time_s(packet) - self._video.origin_s

    def read_headers(self) -> None:
        """Some files state only in their first keyframe how the rest is to be decoded."""
        self.skim(next(([packet] for packet in self._packets if packet.is_keyframe), []))

    def packets_from(self, seek_point: SeekPoint) -> Iterator[Packet]:
        packets = (
            picture_packets(self._demuxer, self._video, seek_point.seek_s) if seek_point.is_seek else self._packets
        )
        return dropwhile(lambda packet: not packet.is_keyframe or self.time_s(packet) < seek_point.first_s, packets)

    def before_keyframe_after(self, packets: Iterator[Packet], last_s: float) -> Iterator[Packet]:
        """Decoder threads read ahead, and would spend long on a keyframe that no frame up to `last_s` needs."""
        for number, packet in enumerate(packets):
            decoded_s = decode_time_s(packet) - self._video.origin_s
            if number and packet.is_keyframe and min(decoded_s, self.time_s(packet)) > last_s + TIME_TOLERANCE_S:
                return
            yield packet

    def skim(self, packets: Iterable[Packet]) -> bool:
        """Has the decoder read only their headers. False if that shows damage."""
        self.codec.skip_frame, is_intact = "ALL", False
        with suppress(av.FFmpegError):
            is_intact = all(self._skim_one(packet) for packet in packets)
        self.codec.skip_frame = "DEFAULT"
        return is_intact

    def frames(
        self, packets: Iterable[Packet], first_s: float, wanted: Callable[[float], bool]
    ) -> Iterator[TimedFrame]:
        """The packets start at a keyframe. A frame that is not `wanted` is left out, unless others depend on it."""
        frames = self._decode(packets, wanted)
        if self._video.decode_order_timestamps:
            frames = _with_times_sorted(frames)
        return ((at_s, frame) for at_s, frame in frames if at_s >= max(first_s, -TIME_TOLERANCE_S))

    def _skim_one(self, packet: Packet) -> bool:
        self.codec.decode(packet)
        return not packet.is_corrupt and _LOST_BYTES not in bytes(packet)

    def _decode(self, packets: Iterable[Packet], wanted: Callable[[float], bool]) -> Iterator[TimedFrame]:
        self.codec.flush_buffers()
        at_s, smeared_until_s = 0.0, -math.inf
        for packet in chain(packets, [None]):  # None makes the decoder give up the frames that it still holds.
            if packet is not None:
                at_s = self.time_s(packet)
                if self._may_skip:
                    self.codec.skip_frame = "DEFAULT" if not packet.is_discard and wanted(at_s) else "NONREF"
                if packet.is_keyframe:
                    smeared_until_s = -math.inf
            try:
                frames = self.codec.decode(packet)
            except av.FFmpegError:
                frames, smeared_until_s = [], at_s + TUNING.longest_smear_s
            if any(frame.is_corrupt for frame in frames):
                smeared_until_s = at_s + TUNING.longest_smear_s
            if at_s < smeared_until_s:
                self._note_damage(at_s)
            for frame in frames:
                yield (at_s if frame.pts is None else frame.pts * self._tick_s - self._video.origin_s), frame
        self.codec.flush_buffers()  # Or it would take no more packets.

    def _note_damage(self, at_s: float) -> None:
        damaged_s = self._damaged_s
        if damaged_s and at_s - damaged_s[-1][0] >= 0 and at_s - damaged_s[-1][1] < 1:
            damaged_s[-1] = (damaged_s[-1][0], max(damaged_s[-1][1], at_s + TIME_TOLERANCE_S))
        else:
            damaged_s.append((at_s, at_s + TIME_TOLERANCE_S))


@contextmanager
def open_decoder(
    file: VideoFile,
    video: VideoInfo,
    seek_point: SeekPoint,
    damaged_s: list[Span],
    *,
    threads: int,
    is_measured: bool,
    threading: str = "AUTO",
) -> Iterator[PictureDecoder]:
    """One that can start at this point. Frames that are only measured need not be of full quality."""
    with file.open(is_quick=is_measured) as demuxer:
        decoder = PictureDecoder(demuxer, video, damaged_s)
        codec = decoder.codec
        codec.options = {"max_pixels": str(with_padding(file.settings.max_pixels))}
        is_large = video.width * video.height >= TUNING.unfiltered_from_pixels
        if is_measured and is_large and codec.name in _CAMERA_CODECS:
            codec.options["skip_loop_filter"] = "all"
        codec.thread_count, codec.thread_type = threads, threading
        if seek_point.keyframe_s > 0:
            decoder.read_headers()
        yield decoder


def _with_times_sorted(frames: Iterator[TimedFrame]) -> Iterator[TimedFrame]:
    """The decoder returns frames in the right order, so their times in ascending order belong to them."""
    waiting: deque[av.VideoFrame] = deque()
    times_s: list[float] = []
    for at_s, frame in frames:
        waiting.append(frame)
        heapq.heappush(times_s, at_s)
        if len(waiting) > _MAX_B_FRAMES:
            yield heapq.heappop(times_s), waiting.popleft()
    yield from zip(sorted(times_s), waiting, strict=True)
