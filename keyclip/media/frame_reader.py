"""Decodes the frames that are asked for, and as few others as the codec allows."""

import heapq
import math
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import dropwhile
from typing import NamedTuple, cast

import av
import numpy as np

from keyclip.arrays import Pixels
from keyclip.media.container import with_padding
from keyclip.media.demuxer import TIME_TOLERANCE_S, Demuxer, Packet, VideoFile, time_s
from keyclip.media.display import Display, Size
from keyclip.media.seek import SeekPoint, find_seek_points, picture_packets
from keyclip.media.video_info import Span, VideoInfo

SAMPLES_PER_S = 5
_MAX_B_FRAMES = 16


@dataclass(frozen=True)
class FrameReaderTuning:
    """How frames are decoded and chosen.

    Attributes:
        unfiltered_from_pixels: From this size the deblocking filter is skipped, which saves a sixth of the decoding.
            Shrinking such a picture averages its blocks away.
        longest_smear_s: An error smears the picture until the next keyframe. Where none comes, motion washes it out in
            this time.
        look_ahead_s: A frame that began before the time allowed gives way to one that follows within this.
    """

    unfiltered_from_pixels: int = 1280 * 720
    longest_smear_s: float = 10
    look_ahead_s: float = 0.1


TUNING = FrameReaderTuning()


class Sample(NamedTuple):
    time_s: float
    pixels: Pixels


class Moment(NamedTuple):
    """Asks for the frame that a player shows at a time."""

    time_s: float
    not_before_s: float = -math.inf
    """A frame from before this gives way to the next one, if that follows within a tenth of a second."""


def slot(at_s: float) -> int:
    """Which of the video's 0.2 s stretches a time falls in."""
    return math.floor((at_s + TIME_TOLERANCE_S) * SAMPLES_PER_S)


class _Decoder(NamedTuple):
    demuxer: Demuxer
    stream: av.VideoStream
    packets: Iterator[Packet]
    """From the start of the file, for a pass that does not seek."""
    display: Display


class FrameReader:
    def __init__(self, file: VideoFile, video: VideoInfo, threads: int = 1) -> None:
        self._file, self._video, self._threads = file, video, threads
        self.damaged_s: list[Span] = []
        """Stretches that did not decode cleanly, among those read so far."""

    def keep_alive(self) -> None:
        """Hours can pass between two frames. Work on them reads no packet, and is still no hang."""
        self._file.on_packet()

    def samples(self, start_s: float, end_s: float, size: Size) -> Iterator[Sample]:
        """The first frame of each slot, small and of a quality fit for measuring only.

        It begins with the last sample before `start_s`, if there is one, which motion is measured against.
        """
        if not self._video.has_picture:
            yield Sample(start_s, np.zeros((size[1], size[0], 3), np.uint8))
            return
        earliest_s: dict[int, float] = {}

        def may_be_sample(at_s: float) -> bool:
            # Frames arrive out of order. One is surely no sample once an earlier one of its slot has been seen.
            if at_s > earliest_s.get(slot(at_s), math.inf):
                return False
            earliest_s[slot(at_s)] = at_s
            earliest_s.pop(slot(at_s) - 100, None)
            return slot(at_s) >= slot(start_s) - 2 * SAMPLES_PER_S

        unfiltered = self._video.width * self._video.height >= TUNING.unfiltered_from_pixels
        (seek_point,) = find_seek_points(self._file, self._video, [start_s - 1 / SAMPLES_PER_S])
        with self._open_decoder(seek_point, unfiltered=unfiltered) as decoder:
            frames, display = self._frames_from(decoder, seek_point, may_be_sample), decoder.display
            before, last_slot = None, -math.inf
            for at_s, frame in frames:
                if slot(at_s) <= last_slot:
                    continue
                last_slot = slot(at_s)
                if last_slot < slot(start_s):
                    before = (at_s, frame)
                    continue
                if before:
                    yield Sample(before[0], display.rgb(before[1], size))
                    before = None
                if last_slot >= slot(end_s):
                    return
                yield Sample(at_s, display.rgb(frame, size))
            if before:
                yield Sample(before[0], display.rgb(before[1], size))

    def pictures(self, times_s: Sequence[float]) -> Iterator[Pixels]:
        """What a player shows at each of these times, at full size and quality."""
        return (display.rgb(frame) for frame, display in self.frames([[Moment(at_s)] for at_s in times_s]))

    def frames(self, runs: Sequence[Sequence[Moment]]) -> Iterator[tuple[av.VideoFrame, Display]]:
        """A frame for each moment. A run's moments ascend and are decoded through. Between runs it seeks."""
        passes: list[tuple[SeekPoint, list[Moment]]] = []
        seek_points = find_seek_points(self._file, self._video, [run[0].time_s for run in runs])
        for seek_point, run in zip(seek_points, runs, strict=True):
            if passes and seek_point.keyframe_s <= passes[-1][1][-1].time_s <= run[0].time_s:
                passes[-1][1].extend(run)
            else:
                passes.append((seek_point, list(run)))
        # Opening a long file costs more than decoding a frame of it, so passes that go forward share one decoder.
        with ExitStack() as opened:
            decoder, last_s = None, 0.0
            for seek_point, moments in passes:
                if decoder is None or not seek_point.is_seek or seek_point.keyframe_s < last_s:
                    opened.close()
                    decoder = opened.enter_context(self._open_decoder(seek_point, unfiltered=False))
                yield from ((frame, decoder.display) for frame in self._frames_after(decoder, seek_point, moments))
                last_s = seek_point.keyframe_s

    def _frames_after(self, decoder: _Decoder, seek_point: SeekPoint, moments: list[Moment]) -> Iterator[av.VideoFrame]:
        latest_s = [-math.inf] * len(moments)

        def may_be_shown(at_s: float) -> bool:
            index = bisect_left(moments, (at_s - TIME_TOLERANCE_S,))
            if index == len(moments) or at_s < latest_s[index]:
                return False
            latest_s[index] = at_s
            return True

        waiting = deque(moments)
        shown_s, shown = -math.inf, None
        for at_s, frame in self._frames_from(decoder, seek_point, may_be_shown):
            while waiting and at_s > waiting[0].time_s + TIME_TOLERANCE_S:
                from_s = waiting.popleft().not_before_s
                gives_way = shown_s < from_s - TIME_TOLERANCE_S and at_s <= from_s + TUNING.look_ahead_s
                yield frame if gives_way or shown is None else shown
            if not waiting:
                return
            shown_s, shown = at_s, frame
        if shown is None:
            raise EOFError("No frame decodes where an earlier reading found one.")
        for _ in waiting:
            yield shown

    def _time_s(self, packet: Packet) -> float:
        return time_s(packet) - self._video.origin_s

    @contextmanager
    def _open_decoder(self, seek_point: SeekPoint, *, unfiltered: bool) -> Iterator[_Decoder]:
        with self._file.open() as demuxer:
            stream = cast(av.VideoStream, demuxer.container.streams[self._video.stream_index])
            codec = stream.codec_context
            codec.options = {"max_pixels": str(with_padding(self._file.settings.max_pixels))}
            if unfiltered and codec.name in ("h264", "hevc"):
                codec.options["skip_loop_filter"] = "all"
            codec.thread_count, codec.thread_type = self._threads, "AUTO"
            packets = picture_packets(demuxer, self._video, None)
            if seek_point.keyframe_s > 0:
                _read_headers(stream, packets)
            yield _Decoder(demuxer, stream, packets, Display(stream))

    def _frames_from(
        self, decoder: _Decoder, seek_point: SeekPoint, wanted: Callable[[float], bool]
    ) -> Iterator[tuple[float, av.VideoFrame]]:
        packets = decoder.packets
        if seek_point.is_seek:
            decoder.stream.codec_context.flush_buffers()
            packets = picture_packets(decoder.demuxer, self._video, seek_point.seek_s)
        # The first keyframe can lie before time zero, where an edit list hides it.
        first_s = seek_point.keyframe_s - TIME_TOLERANCE_S if seek_point.keyframe_s > 0 else -math.inf
        packets = dropwhile(lambda packet: not packet.is_keyframe or self._time_s(packet) < first_s, packets)
        frames = self._decode(decoder.stream, packets, wanted)
        if self._video.decode_order_timestamps:
            frames = _with_times_sorted(frames)
        return ((at_s, frame) for at_s, frame in frames if at_s >= max(first_s, 0) - TIME_TOLERANCE_S)

    def _decode(
        self, stream: av.VideoStream, packets: Iterator[Packet], wanted: Callable[[float], bool]
    ) -> Iterator[tuple[float, av.VideoFrame]]:
        codec, tick_s = stream.codec_context, float(stream.time_base or 1)
        # Skipping needs to know each packet's time, and must not part the two fields of a frame.
        may_skip = not (self._video.decode_order_timestamps or self._video.interlaced)
        at_s, smeared_until_s = 0.0, -math.inf
        for packet in _then_none(packets):
            if packet is not None:
                at_s = self._time_s(packet)
                if may_skip:
                    codec.skip_frame = "DEFAULT" if not packet.is_discard and wanted(at_s) else "NONREF"
                if packet.is_keyframe:
                    smeared_until_s = -math.inf
            try:
                frames = codec.decode(packet)
            except av.FFmpegError:
                frames, smeared_until_s = [], at_s + TUNING.longest_smear_s
            if any(frame.is_corrupt for frame in frames):
                smeared_until_s = at_s + TUNING.longest_smear_s
            if at_s < smeared_until_s:
                self._note_damage(at_s)
            for frame in frames:
                yield (at_s if frame.pts is None else frame.pts * tick_s - self._video.origin_s), frame

    def _note_damage(self, at_s: float) -> None:
        if self.damaged_s and at_s - self.damaged_s[-1][0] >= 0 and at_s - self.damaged_s[-1][1] < 1:
            self.damaged_s[-1] = (self.damaged_s[-1][0], max(self.damaged_s[-1][1], at_s + TIME_TOLERANCE_S))
        else:
            self.damaged_s.append((at_s, at_s + TIME_TOLERANCE_S))


def _read_headers(stream: av.VideoStream, packets: Iterator[Packet]) -> None:
    """Show the decoder the first keyframe. Some files state only there how the rest is to be decoded."""
    codec = stream.codec_context
    codec.skip_frame = "ALL"
    with suppress(av.FFmpegError):
        codec.decode(next((packet for packet in packets if packet.is_keyframe), None))
    codec.flush_buffers()
    codec.skip_frame = "DEFAULT"


def _then_none(packets: Iterable[Packet]) -> Iterator[Packet | None]:
    """A last None makes the decoder give up the frames that it still holds."""
    yield from packets
    yield None


def _with_times_sorted(frames: Iterator[tuple[float, av.VideoFrame]]) -> Iterator[tuple[float, av.VideoFrame]]:
    """The decoder returns frames in the right order, so their times in ascending order belong to them."""
    waiting: deque[av.VideoFrame] = deque()
    times_s: list[float] = []
    for at_s, frame in frames:
        waiting.append(frame)
        heapq.heappush(times_s, at_s)
        if len(waiting) > _MAX_B_FRAMES:
            yield heapq.heappop(times_s), waiting.popleft()
    yield from zip(sorted(times_s), waiting, strict=True)
