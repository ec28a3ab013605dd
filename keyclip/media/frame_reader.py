"""Decodes the frames that are asked for, and as few others as the codec allows."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from itertools import islice
from typing import NamedTuple

import av
import numpy as np

from keyclip.arrays import Pixels
from keyclip.media.demuxer import TIME_TOLERANCE_S, VideoFile
from keyclip.media.display import Display, Size
from keyclip.media.gop_reader import Gop, GopReader
from keyclip.media.picture_decoder import PictureDecoder, open_decoder
from keyclip.media.samples import SAMPLES_PER_S, Sample, slot
from keyclip.media.seek import SeekPoint, find_seek_points
from keyclip.media.video_info import Span, VideoInfo

_LOOK_AHEAD_S = 0.1


class Moment(NamedTuple):
    """Asks for the frame that a player shows at a time."""

    time_s: float
    not_before_s: float = -math.inf
    """A frame from before this gives way to the next one, if that follows within a tenth of a second."""


class FrameReader:
    def __init__(self, file: VideoFile, video: VideoInfo, threads: int = 1, *, is_draft: bool = False) -> None:
        """Frames of a draft come sooner, and are good enough only once they are made small."""
        self._file, self._video, self._threads, self._is_draft = file, video, threads, is_draft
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

        seek_point = self._seek_point_before(start_s)
        with self._open_decoder(seek_point, is_measured=True) as decoder:
            frames = decoder.frames(decoder.packets_from(seek_point), seek_point.first_s, may_be_sample)
            display = decoder.display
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

    @contextmanager
    def gops(self, start_s: float, size: Size) -> Iterator[Iterator[Gop]]:
        """From the one that holds the last sample before `start_s`. At any damage they raise `CannotSkipError`."""
        seek_point, damaged_s = self._seek_point_before(start_s), list[Span]()
        with open_decoder(self._file, self._video, seek_point, damaged_s, threads=1, is_measured=True) as decoder:
            yield GopReader(decoder, damaged_s, size).gops(seek_point)

    def pictures(self, times_s: Sequence[float]) -> Iterator[Pixels]:
        """What a player shows at each of these times, at full size and quality."""
        return (display.rgb(frame) for frame, display in self.frames([[Moment(at_s)] for at_s in times_s]))

    def picture_near(self, time_s: float, leeway_s: float, size: Size) -> Pixels:
        """That of the keyframe before this time if it is within the leeway, as no other frame is then decoded."""
        (seek_point,) = find_seek_points(self._file, self._video, [time_s])
        if time_s - seek_point.keyframe_s <= leeway_s and not self._video.recovery_s:
            # Threads that each take a frame would leave one frame to one of them.
            with self._open_decoder(seek_point, is_measured=self._is_draft, threading="SLICE") as decoder:
                keyframe = islice(decoder.packets_from(seek_point), 1)
                for _, frame in decoder.frames(keyframe, seek_point.first_s, lambda _at_s: True):
                    return decoder.display.rgb(frame, size)
        ((frame, display),) = self.frames([[Moment(time_s)]])
        return display.rgb(frame, size)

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
                    decoder = opened.enter_context(self._open_decoder(seek_point, is_measured=self._is_draft))
                yield from ((frame, decoder.display) for frame in self._frames_after(decoder, seek_point, moments))
                last_s = seek_point.keyframe_s

    def _frames_after(
        self, decoder: PictureDecoder, seek_point: SeekPoint, moments: list[Moment]
    ) -> Iterator[av.VideoFrame]:
        latest_s = [-math.inf] * len(moments)

        def may_be_shown(at_s: float) -> bool:
            index = bisect_left(moments, (at_s - TIME_TOLERANCE_S,))
            if index == len(moments) or at_s < latest_s[index]:
                return False
            latest_s[index] = at_s
            return True

        waiting = deque(moments)
        shown_s, shown = -math.inf, None
        packets = decoder.packets_from(seek_point)
        if self._is_draft:
            packets = decoder.before_keyframe_after(packets, moments[-1].time_s)
        for at_s, frame in decoder.frames(packets, seek_point.first_s, may_be_shown):
            while waiting and at_s > waiting[0].time_s + TIME_TOLERANCE_S:
                from_s = waiting.popleft().not_before_s
                gives_way = shown_s < from_s - TIME_TOLERANCE_S and at_s <= from_s + _LOOK_AHEAD_S
                yield frame if gives_way or shown is None else shown
            if not waiting:
                return
            shown_s, shown = at_s, frame
        if shown is None:
            raise EOFError("No frame decodes where an earlier reading found one.")
        for _ in waiting:
            yield shown

    def _seek_point_before(self, start_s: float) -> SeekPoint:
        return find_seek_points(self._file, self._video, [start_s - 1 / SAMPLES_PER_S])[0]

    def _open_decoder(
        self, seek_point: SeekPoint, *, is_measured: bool, threading: str = "AUTO"
    ) -> AbstractContextManager[PictureDecoder]:
        return open_decoder(
            self._file,
            self._video,
            seek_point,
            self.damaged_s,
            threads=self._threads,
            is_measured=is_measured,
            threading=threading,
        )
