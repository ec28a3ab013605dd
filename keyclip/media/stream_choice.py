"""Chooses a file's picture and audio, and refuses what is no video or is past the limits. Reads little."""

from itertools import dropwhile, islice

import av
from av.container import InputContainer
from av.stream import Disposition

from keyclip.errors import SOUND_ONLY, Failure, KeyclipError
from keyclip.media.audio_tracks import track_groups
from keyclip.media.container import STILL_IMAGE, with_padding
from keyclip.media.demuxer import Demuxer, Packet, VideoFile, time_s
from keyclip.media.display import Display
from keyclip.media.limits import check_size, too_long
from keyclip.media.transcript_input import is_transcript
from keyclip.media.video_info import VideoInfo
from keyclip.settings import Settings

_PACKETS_TO_TRY = 2000
_PHOTO_BRANDS = ("avif", "heic", "heix", "mif1")
# A motion photo has a second, larger track with a few stills.
_MOST_STILLS = 5

NO_AUDIO = Failure(code="undecodable", detail="The file has no picture, and none of its sound can be decoded.")


def inspect(file: VideoFile, *, allow_audio_only: bool, audio_track: int | None = None) -> VideoInfo:
    """What the first frame tells. The duration and the audio take a reading of the whole file, which `probe` does."""
    with file.open() as demuxer:
        stream = _picture_stream(demuxer.container, allow_audio_only)
        if stream is None:
            return _inspect_audio(demuxer, audio_track)
        check_size(stream.codec_context.width, stream.codec_context.height, file.settings)
        stream.codec_context.options = {"max_pixels": str(with_padding(file.settings.max_pixels))}
        stream.codec_context.thread_count = 1
        display = Display(stream)
        frame = _first_frame(demuxer, stream)
        check_size(frame.width, frame.height, file.settings)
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


def _inspect_audio(demuxer: Demuxer, audio_track: int | None) -> VideoInfo:
    for tracks in track_groups(demuxer.container, audio_track)[:1]:
        origin_s = min((track.start_time or 0) * float(track.time_base or 1) for track in tracks)
        return VideoInfo(duration_s=0, width=0, height=0, stream_index=tracks[0].index, origin_s=origin_s)
    raise NO_AUDIO.error()


def check_header(file: VideoFile, *, allow_audio_only: bool) -> None:
    """Refuse what the header alone rules out."""
    if is_transcript(file):
        return
    with file.open() as demuxer:
        _picture_stream(demuxer.container, allow_audio_only)


def _picture_stream(container: InputContainer, allow_audio_only: bool) -> av.VideoStream | None:
    if container.metadata.get("major_brand") in _PHOTO_BRANDS:
        raise STILL_IMAGE.error()
    moving = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not moving and container.streams.audio:
        if allow_audio_only:
            return None
        raise SOUND_ONLY.error()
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
