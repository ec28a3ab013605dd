"""Reads a file once, without decoding its picture: true duration, keyframes, missing stretches and the sound."""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import cast

import av
from av.container import InputContainer

from keyclip.stores import Writable
from keyclip.summary import clock
from keyclip.video.container import STILL_IMAGE, ffmpeg_errors
from keyclip.video.frames import SAMPLES_PER_S, TIME_TOLERANCE_S
from keyclip.video.info import Sound, Span, VideoInfo
from keyclip.video.packets import BROADCAST_FORMATS, Packet, VideoFile, time_s
from keyclip.video.sound import SAMPLE_RATE_HZ, SoundWriter
from keyclip.video.streams import inspect, sound_streams, too_long

_CHUNK_RANGE_S = (5, 60)
_CHUNK_SHARE_OF_REST = 1 / 6
# Headers and tracks disagree by less than this in healthy files.
_HEADER_SLACK_S = 1.0
_LEAST_GAP_S = 0.3
_TRANSPORT_PACKET_BYTES = (188, 192, 204)


def probe(file: VideoFile, pcm: Writable) -> VideoInfo:
    """Describe a video, and write its sound to `pcm`."""
    video = inspect(file)
    limit_s = file.settings.max_duration_hours * 3600
    with file.open() as demuxer, ffmpeg_errors() as errors:
        container = demuxer.container
        picture = cast(av.VideoStream, container.streams[video.stream_index])
        tracks = sound_streams(container)
        timeline = _Timeline(video.origin_s, broadcast=container.format.name in BROADCAST_FORMATS)
        writer = SoundWriter(pcm, video.origin_s, limit_s)
        read_errors = 0
        for packet in demuxer.packets(picture, *tracks[:1]):
            logged = any(component == container.format.name for _, component, _ in errors)
            if logged or packet.is_corrupt or demuxer.read_errors > read_errors:
                timeline.note_trouble()
            errors.clear()
            read_errors = demuxer.read_errors
            if packet.stream_index == picture.index:
                timeline.add(packet)
                if timeline.latest_s > limit_s:
                    raise too_long(file.settings)
            else:
                writer.feed(packet)
        if demuxer.read_errors > read_errors or any(name == container.format.name for _, name, _ in errors):
            timeline.note_trouble()
        if container.format.name == "mpegts" and all((container.size or 0) % size for size in _TRANSPORT_PACKET_BYTES):
            timeline.note_trouble()
        if timeline.frames == 1 and container.format.name in ("gif", "apng"):
            raise STILL_IMAGE.error()

        video.sound = writer.close() or _first_good_track(file, video, [track.index for track in tracks[1:]], pcm)
        video.duration_s = round(timeline.end_s, 3)
        video.seekable = picture.index not in demuxer.retimed
        video.decode_order_timestamps = picture.codec_context.has_b_frames and not timeline.reordered
        video.chunk_starts_s = plan_chunks(timeline.keyframes_s, video.seconds)
        video.lost_s = timeline.lost_s
        ending = _early_ending(video, container, timeline)
        video.cut_short = ending is not None
        video.warnings = [warning for warning in (ending, _sound_warning(video, container)) if warning]
    return video


def plan_chunks(keyframes_s: Sequence[float], seconds: int) -> list[int]:
    """The seconds at which chunks start. They depend on the video alone, never on the workers.

    Each starts just after a keyframe, so little is decoded twice. They shrink towards the end, so that workers
    finish together.
    """
    shortest_s, longest_s = _CHUNK_RANGE_S
    possible_s = sorted({math.ceil(at_s + 1 / SAMPLES_PER_S - TIME_TOLERANCE_S) for at_s in keyframes_s})
    starts_s = [0]
    while True:
        length_s = min(max((seconds - starts_s[-1]) * _CHUNK_SHARE_OF_REST, shortest_s), longest_s)
        found = bisect_left(possible_s, starts_s[-1] + length_s)
        if found == len(possible_s) or possible_s[found] > seconds - shortest_s / 2:
            return starts_s
        starts_s.append(possible_s[found])


class _Timeline:
    """Follows the picture's packets. A gap is a still screen unless the file is broken at that place."""

    def __init__(self, origin_s: float, *, broadcast: bool) -> None:
        self._origin_s, self._broadcast = origin_s, broadcast
        self.frames = 0
        self.latest_s = -math.inf
        self.reordered = False
        self.keyframes_s: list[float] = []
        self.lost_s: list[Span] = []
        self._last_frame_s = 0.0
        self._suspect_until_frame = -1

    @property
    def end_s(self) -> float:
        spacing_s = self.latest_s / (self.frames - 1) if self.frames > 1 else 1 / 25
        return max(self.latest_s, 0) + max(self._last_frame_s or min(spacing_s, 1), 0.001)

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
        if self.frames and at_s - self.end_s > _LEAST_GAP_S:
            dropout = self._broadcast and self.frames > 10 and at_s - self.end_s > max(1, 20 * self._last_frame_s)
            if self.troubled or dropout:
                self.lost_s.append((self.end_s, at_s))
        self.frames += 1
        self.reordered |= at_s < self.latest_s
        if at_s >= self.latest_s:
            self.latest_s, self._last_frame_s = at_s, (packet.duration or 0) * float(packet.time_base)
        if packet.is_keyframe and (not self.keyframes_s or at_s - self.keyframes_s[-1] > 0.5):
            self.keyframes_s.append(at_s)


def _first_good_track(file: VideoFile, video: VideoInfo, indexes: list[int], pcm: Writable) -> Sound | None:
    for index in indexes:
        with file.open() as demuxer:
            writer = SoundWriter(pcm, video.origin_s, file.settings.max_duration_hours * 3600)
            for packet in demuxer.packets(demuxer.container.streams[index]):
                writer.feed(packet)
            if sound := writer.close():
                return sound
    return None


def _early_ending(video: VideoInfo, container: InputContainer, timeline: _Timeline) -> str | None:
    claimed_s, end = _claimed_end_s(video, container), clock(video.duration_s)
    if claimed_s - video.duration_s > (_LEAST_GAP_S if timeline.troubled else _HEADER_SLACK_S):
        lost = f"Seconds {video.duration_s:.0f} to {claimed_s:.0f} ({end} to {clock(claimed_s)}) are lost"
        return f"The recording is cut short. {lost}: the header promises them, but the file lacks them."
    if timeline.troubled:
        return f"The recording breaks off at second {video.duration_s:.0f} ({end}). Anything later is lost."
    return None


def _sound_warning(video: VideoInfo, container: InputContainer) -> str | None:
    if container.streams.audio and not video.sound:
        return "No sound track could be decoded, so only the picture is used."
    if _sound_s(video) - video.duration_s > 2 * _HEADER_SLACK_S:
        picture_end, sound_end = clock(video.duration_s), clock(_sound_s(video))
        return f"The picture ends at {picture_end}. The sound from there to {sound_end} is not summarised."
    return None


def _sound_s(video: VideoInfo) -> float:
    return video.sound.samples / SAMPLE_RATE_HZ if video.sound else 0


def _claimed_end_s(video: VideoInfo, container: InputContainer) -> float:
    """Where the header says that the picture ends, or 0 if it does not say."""
    stream = container.streams[video.stream_index]
    tick_s = float(stream.time_base or 1)
    if container.format.name in (*BROADCAST_FORMATS, "gif") or not video.seekable:
        return 0  # FFmpeg only estimates these.
    if container.format.name == "avi":
        return stream.frames * tick_s  # FFmpeg scales an AVI's duration down to the bytes that are left.
    if stream.duration and container.format.name != "asf":
        return (stream.duration + (stream.start_time or 0)) * tick_s - video.origin_s
    if tagged := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        return int(tagged[1]) * 3600 + int(tagged[2]) * 60 + float(tagged[3]) - video.origin_s
    # This one covers the longest track, so it says nothing of the picture if the sound reaches it.
    whole_s = (container.duration or 0) / av.time_base - video.origin_s
    return whole_s if whole_s - _sound_s(video) > _HEADER_SLACK_S else 0
