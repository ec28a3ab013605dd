"""Reads how a file stores its picture and sound, since an editor will not link to one that is described wrongly."""

from dataclasses import dataclass

from keyclip.media.demuxer import VideoFile
from keyclip.media.display import Size
from keyclip.media.video_info import VideoInfo
from keyclip.schemas.source import Source


@dataclass(frozen=True)
class AudioStream:
    channels: range
    """Numbered from 1 through all the file's streams, as editors do."""
    sample_rate_hz: int
    left_out: bool
    """The reel plays other streams and not this one, which may be a dub, a commentary or a copy."""


@dataclass(frozen=True)
class TimelineSource:
    origin: Source
    video: VideoInfo
    stored_size: Size | None
    """Before it is turned upright and its pixels are made square. None for a file that has sound only."""
    audio_streams: tuple[AudioStream, ...]

    @property
    def channel_count(self) -> int:
        return sum(len(stream.channels) for stream in self.audio_streams)


def read_timeline_source(file: VideoFile, origin: Source, video: VideoInfo) -> TimelineSource:
    heard = {track.stream_index for track in video.mix} | ({video.audio.stream_index} if video.audio else set())
    with file.open() as demuxer:
        streams = demuxer.container.streams
        sizes = (
            (stream.codec_context.width, stream.codec_context.height)
            for stream in streams.video
            if stream.index == video.stream_index
        )
        audio_streams, first_channel = [], 1
        for stream in streams.audio:
            # A transport stream can announce a track that it never carries.
            if stream.codec_context is not None and (count := stream.codec_context.layout.nb_channels):
                channels = range(first_channel, first_channel + count)
                left_out = bool(heard) and stream.index not in heard
                audio_streams.append(AudioStream(channels, stream.codec_context.sample_rate, left_out))
                first_channel = channels.stop
        return TimelineSource(origin, video, next(sizes, None), tuple(audio_streams))
