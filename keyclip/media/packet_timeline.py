"""Follows a picture's packets, to learn its length, keyframes and gaps without decoding it."""

import math

from keyclip.media.demuxer import BROADCAST_FORMATS, TIME_TOLERANCE_S, Packet, time_s
from keyclip.media.video_info import Landmark, Span

_STEADY_RATE_FORMATS = (*BROADCAST_FORMATS, "mxf")
# A shorter gap between frames loses nothing.
_LEAST_GAP_S = 0.3
_LANDMARK_EVERY_S = 20


class PacketTimeline:
    """A gap is a still screen, unless the file is broken at that place or its format has no gaps."""

    def __init__(self, origin_s: float, format_name: str) -> None:
        self._origin_s, self._steady_rate = origin_s, format_name in _STEADY_RATE_FORMATS
        self.frames = 0
        self.latest_s = -math.inf
        self.reordered = False
        self.keyframes_s: list[float] = []
        self.landmarks: list[Landmark] = []
        self.lost_s: list[Span] = []
        self._last_frame_s = 0.0
        self._suspect_until_frame = -1

    @property
    def end_s(self) -> float:
        return max(self.latest_s, 0) + max(self._last_frame_s or min(self.spacing_s, 1), 0.001)

    @property
    def troubled(self) -> bool:
        return self.frames <= self._suspect_until_frame

    def note_trouble(self) -> None:
        # Parsers hold a few packets back, so the gap shows a little after the error.
        self._suspect_until_frame = self.frames + 4

    def add(self, packet: Packet) -> None:
        at_s = time_s(packet) - self._origin_s
        if packet.is_discard or at_s < -TIME_TOLERANCE_S:
            return
        if self.frames and (gap_s := at_s - self.end_s) > _LEAST_GAP_S:
            dropout = self._steady_rate and self.frames > 10 and gap_s > max(1, 20 * self.spacing_s)
            if self.troubled or dropout:
                self.lost_s.append((self.end_s, at_s))
        self.frames += 1
        self.reordered |= at_s < self.latest_s
        if at_s >= self.latest_s:
            self.latest_s, self._last_frame_s = at_s, (packet.duration or 0) * float(packet.time_base)
        if packet.is_keyframe and (not self.keyframes_s or at_s - self.keyframes_s[-1] > 0.5):
            self.keyframes_s.append(at_s)
            if packet.pos and at_s - (self.landmarks[-1].time_s if self.landmarks else 0) >= _LANDMARK_EVERY_S:
                self.landmarks.append(Landmark(at_s, packet.pos))

    @property
    def spacing_s(self) -> float:
        return self.latest_s / (self.frames - 1) if self.frames > 1 else 1 / 25
