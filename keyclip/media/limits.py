"""The operator's limits on a video's size and length."""

from keyclip.errors import SOUND_ONLY, Failure, KeyclipError
from keyclip.media.video_info import VideoInfo
from keyclip.settings import Settings

_WORDS_ONLY = Failure(code="not_a_video", detail="The file is a transcript, and this job does not follow speech.")


def check_size(width: int, height: int, settings: Settings) -> None:
    if width * height > settings.max_pixels:
        detail = f"The picture is {width}x{height}, over the limit of {settings.max_pixels:,} pixels. "
        raise KeyclipError("too_large", detail + "Scale it down, or raise KEYCLIP_MAX_PIXELS.")


def too_long(settings: Settings) -> KeyclipError:
    detail = f"The video is longer than {settings.max_duration_hours:g} hours. Split it, or raise "
    return KeyclipError("too_long", detail + "KEYCLIP_MAX_DURATION_HOURS.")


def check_video(video: VideoInfo, settings: Settings, *, allow_audio_only: bool) -> None:
    check_size(video.width, video.height, settings)
    if video.duration_s > settings.max_duration_s:
        raise too_long(settings)
    if not (video.has_picture or allow_audio_only):
        raise (_WORDS_ONLY if video.is_transcript else SOUND_ONLY).error()
