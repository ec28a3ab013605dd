"""Encodes a segment of a video's playable copy: H.264 and AAC in MPEG-TS, which every browser plays by HLS."""

import math
from collections.abc import Iterator
from fractions import Fraction
from io import BytesIO
from typing import Any

import av
from av.container import OutputContainer

from keyclip.clip_timing import playable_rate
from keyclip.media.audio_reader import AudioReader
from keyclip.media.deadline import OpenVideo
from keyclip.media.demuxer import Packet, VideoFile
from keyclip.media.frame_reader import FrameReader, Moment
from keyclip.media.video_info import VideoInfo
from keyclip.reel_layout import size_within
from keyclip.schemas.previews import PlayableSegment
from keyclip.settings import usable_cores
from keyclip_renderer.clip_reader import fitted_frames
from keyclip_renderer.clip_sound import read_blocks
from keyclip_renderer.reel import AAC_PACKET_SAMPLES, add_aac_stream
from keyclip_renderer.segments import X264_OPTIONS, add_h264_stream, encoded
from keyclip_renderer.sound_filters import SOUND, as_frame

_MOST_SIDES_PX = (960, 540)
_MOST_FRAMES_PER_S = 30
# Of the source. 4K then has 10 frames a second, and the decoder skips those of the rest that no other depends on.
_MOST_PIXELS_PER_S = 3840 * 2160 * 10
# It has no B-frames either, so a segment's first timestamp is its start.
_X264_QUICK = X264_OPTIONS | {"preset": "ultrafast", "crf": "25"}
# An AAC packet overlaps its neighbours. Those at a segment's edges are encoded with them, or each join would click.
_RUN_UP_PACKETS = 3


def encode_playable_segment(open_video: OpenVideo, video: VideoInfo, wanted: PlayableSegment) -> bytes:
    segment = BytesIO()
    with open_video() as file, av.open(segment, "w", format="mpegts") as container:
        picture = _picture_packets(container, file, video, wanted) if video.has_picture else ()
        sound = _sound_packets(add_aac_stream(container), file, video, wanted) if video.audio else ()
        container.mux(sorted([*picture, *sound], key=lambda packet: (packet.pts or 0) * packet.time_base))
    return segment.getvalue()


def _picture_packets(
    container: OutputContainer, file: VideoFile, video: VideoInfo, wanted: PlayableSegment
) -> Iterator[Packet]:
    rate = _frames_per_s(video)
    numbers = range(wanted.start_s * rate, math.ceil(wanted.end_s * rate))
    canvas = size_within((video.width, video.height), _MOST_SIDES_PX)
    stream = add_h264_stream(container, "libx264", _X264_QUICK, canvas, Fraction(rate))
    reader = FrameReader(file, video, usable_cores(), is_draft=True)
    return encoded(
        stream, fitted_frames(reader, [[Moment(number / rate) for number in numbers]], canvas), numbers.start
    )


def _frames_per_s(video: VideoInfo) -> int:
    """A whole number, which puts a frame on each segment's start."""
    source_rate = max(round(playable_rate(video.frame_rate)), 1)
    most = min(_MOST_FRAMES_PER_S, _MOST_PIXELS_PER_S / (video.width * video.height))
    return max(source_rate // math.ceil(source_rate / most), 1)


def _sound_packets(stream: Any, file: VideoFile, video: VideoInfo, wanted: PlayableSegment) -> list[Packet]:
    """Those that start within the segment, on one grid for the whole video."""
    first, end = (math.ceil(at_s * SOUND.rate_hz / AAC_PACKET_SAMPLES) for at_s in (wanted.start_s, wanted.end_s))
    done = max(first - _RUN_UP_PACKETS, 0) * AAC_PACKET_SAMPLES
    samples, packets = (end + _RUN_UP_PACKETS) * AAC_PACKET_SAMPLES - done, []
    with AudioReader(file, video, SOUND) as reader:
        for block in read_blocks(reader, done / SOUND.rate_hz, samples):
            packets += stream.encode(as_frame(block, done))
            done += len(block)
    packets += stream.encode(None)
    return [packet for packet in packets if first <= packet.pts / AAC_PACKET_SAMPLES < end]
