"""Chooses a file's picture and sound, and refuses what is no video or is past the limits. Reads little."""

from itertools import dropwhile, islice

import av
from av.container import InputContainer
from av.stream import Disposition

from keyclip.errors import KeyclipError
from keyclip.settings import Settings
from keyclip.video.container import STILL_IMAGE, with_padding
from keyclip.video.info import VideoInfo
from keyclip.video.packets import Demuxer, Packet, VideoFile, time_s
from keyclip.video.picture import Display

_PACKETS_TO_TRY = 2000
_PHOTO_BRANDS = ("avif", "heic", "heix", "mif1")
# A motion photo has a second, larger track with a few stills.
_MOST_STILLS = 5


def inspect(file: VideoFile) -> VideoInfo:
    """What the first frame tells. The duration and the sound take a reading of the whole file, which `probe` does."""
    with file.open() as demuxer:
        stream = _picture_stream(demuxer.container)
        _check_size(stream.codec_context.width, stream.codec_context.height, file.settings)
        stream.codec_context.options = {"max_pixels": str(with_padding(file.settings.max_pixels))}
        stream.codec_context.thread_count = 1
        display = Display(stream)
        frame = _first_frame(demuxer, stream)
        _check_size(frame.width, frame.height, file.settings)
        origin_s = (frame.pts or 0) * float(stream.time_base or 1)
        width, height = display.size(frame)
        _check_claimed_duration(demuxer, stream, origin_s, file.settings)
        return VideoInfo(
            duration_s=0,
            width=width,
            height=height,
            stream_index=stream.index,
            origin_s=origin_s,
            interlaced=frame.interlaced_frame,
        )


def check_header(file: VideoFile) -> None:
    """Refuse what the header alone rules out."""
    with file.open() as demuxer:
        _picture_stream(demuxer.container)


def sound_streams(container: InputContainer) -> list[av.AudioStream]:
    """The tracks that have a decoder, in the order in which a player would try them."""
    known = [stream for stream in container.streams.audio if stream.codec_context is not None]
    return sorted(known, key=lambda stream: not stream.disposition & Disposition.default)


def check_limits(video: VideoInfo, settings: Settings) -> None:
    """For a video that was probed under other limits."""
    _check_size(video.width, video.height, settings)
    if video.duration_s > settings.max_duration_s:
        raise too_long(settings)


def too_long(settings: Settings) -> KeyclipError:
    detail = f"The video is longer than {settings.max_duration_hours:g} hours. Split it, or raise "
    return KeyclipError("too_long", detail + "KEYCLIP_MAX_DURATION_HOURS.")


def _picture_stream(container: InputContainer) -> av.VideoStream:
    if container.metadata.get("major_brand") in _PHOTO_BRANDS:
        raise STILL_IMAGE.error()
    moving = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not moving and container.streams.audio:
        raise KeyclipError("sound_only", "The file has sound only, and no picture to summarise.")
    if not moving:
        raise KeyclipError("not_a_video", "The file has no video stream.")
    decodable = [stream for stream in moving if stream.codec_context is not None]
    if not decodable:
        raise KeyclipError("undecodable", "The video's codec is unknown. Convert it to H.264 or HEVC.")
    return max(
        decodable,
        key=lambda stream: (
            not 0 < stream.frames <= _MOST_STILLS,
            bool(stream.disposition & Disposition.default),
            stream.codec_context.width * stream.codec_context.height,
        ),
    )


def _first_frame(demuxer: Demuxer, stream: av.VideoStream) -> av.VideoFrame:
    packets = dropwhile(lambda packet: not packet.is_keyframe, demuxer.packets(stream))
    for packet in islice(packets, _PACKETS_TO_TRY):
        if frames := _try_decoding(stream, packet):
            return frames[0]
    if frames := _try_decoding(stream, None):
        return frames[0]
    raise KeyclipError("undecodable", "No frame of the video can be decoded. It is damaged or encrypted.")


def _try_decoding(stream: av.VideoStream, packet: Packet | None) -> list[av.VideoFrame]:
    try:
        return stream.codec_context.decode(packet)
    except av.FFmpegError:
        return []


def _check_size(width: int, height: int, settings: Settings) -> None:
    if width * height > settings.max_pixels:
        detail = f"The picture is {width}x{height}, over the limit of {settings.max_pixels:,} pixels. "
        raise KeyclipError("too_large", detail + "Scale it down, or raise KEYCLIP_MAX_PIXELS.")


def _check_claimed_duration(demuxer: Demuxer, stream: av.VideoStream, origin_s: float, settings: Settings) -> None:
    """Headers lie, so believe an overlong one only if there are frames that late."""
    limit_s = settings.max_duration_s
    if (demuxer.container.duration or 0) / av.time_base <= limit_s:
        return
    try:
        demuxer.container.seek(int((origin_s + limit_s) / float(stream.time_base or 1)), stream=stream)
    except av.FFmpegError:
        return
    if any(time_s(packet) - origin_s > limit_s for packet in demuxer.packets(stream)):
        raise too_long(settings)
