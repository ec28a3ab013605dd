"""Reads a file once, without decoding its picture: true duration, keyframes, missing stretches and the audio."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import av
from av.container import InputContainer

from keyclip.errors import given
from keyclip.media.audio_tracks import track_groups, undecodable_track
from keyclip.media.container import STILL_IMAGE, ffmpeg_errors
from keyclip.media.demuxer import TIME_TOLERANCE_S, Demuxer, VideoFile
from keyclip.media.hilights import hilights_s
from keyclip.media.intra_refresh import recovery_s
from keyclip.media.limits import too_long
from keyclip.media.mixdown import Mixdown
from keyclip.media.packet_timeline import PacketTimeline
from keyclip.media.recording_metadata import frame_rate, projection, recorded_at, start_timecode
from keyclip.media.samples import SAMPLES_PER_S
from keyclip.media.stream_choice import NO_AUDIO, inspect
from keyclip.media.transcript_input import is_transcript, probe_transcript
from keyclip.media.truncation import TRUNCATION, early_ending, is_torn
from keyclip.media.video_info import VideoInfo
from keyclip.schemas.summary import clock
from keyclip.storage.blobs import Writable

_FASTEST_INTERLACED_RATE = 31
_BARE_AUDIO_FORMATS = ("mp3", "aac", "ac3", "eac3", "amr", "mpegts", "mpeg")


@dataclass(frozen=True)
class ChunkTuning:
    """The lengths of the chunks that workers measure.

    Attributes:
        shortest_s: No chunk is planned shorter.
        shortest_of_long_s: In a long video none is shorter than this, as each decodes two keyframes of its neighbours'.
        long_video_s: From this length, that holds in full.
        longest_s: A chunk ends at the first keyframe after this, at the latest.
        share_of_rest: Between those, a chunk takes this share of what is left of the video.
        still_from_s: A video this long is taken to be mostly still, as a security camera's is, if it has few frames
            or few bits.
        still_frame_rate: At most this many frames a second.
        still_bits_per_pixel_s: Or fewer bits than this.
        shortest_of_still_s: Its chunks are no shorter than this, or half of it. Each chunk runs the models once, which
            is then most of its cost.
    """

    shortest_s: int = 5
    shortest_of_long_s: int = 12
    long_video_s: int = 120
    longest_s: int = 60
    share_of_rest: float = 1 / 4
    still_from_s: int = 55
    still_frame_rate: int = 20
    still_bits_per_pixel_s: float = 2.5
    shortest_of_still_s: int = 30


CHUNKS = ChunkTuning()


def probe(
    file: VideoFile, pcm: Writable, *, allow_audio_only: bool = False, audio_track: int | None = None
) -> VideoInfo:
    """Describe a video, and write its audio to `pcm`. `audio_track` counts from 1, and is then used alone."""
    if allow_audio_only and is_transcript(file):
        return probe_transcript(file)
    video = inspect(file, allow_audio_only=allow_audio_only, audio_track=audio_track)
    with file.open() as demuxer:
        container = demuxer.container
        video.audio_tracks = len(container.streams.audio)
        tracks, *fallbacks = track_groups(container, audio_track) or [[]]
        with Mixdown(tracks, pcm, video.origin_s, file.settings.max_duration_s) as mixdown:
            timeline, read_bytes = _read_through(file, demuxer, video, tracks, mixdown)
            video.audio, video.mix = mixdown.finish(file.on_packet)
        if timeline.frames == 1 and container.format.name in ("gif", "apng"):
            raise STILL_IMAGE.error()
        audio_past_limit = mixdown.past_limit
        for fallback in fallbacks:
            if not video.audio:
                audio_past_limit = _read_audio(file, video, [track.index for track in fallback], pcm)
        if audio_track is not None and not video.audio:
            raise undecodable_track(container, audio_track)

        video.duration_s = round(timeline.end_s, 3) if video.has_picture else 0
        audio_over_still = timeline.frames == 1 and video.audio_s > TRUNCATION.header_slack_s
        if audio_sets_length := not video.has_picture or audio_over_still:
            video.duration_s = max(video.duration_s, round(video.audio_s, 3))
        # Reading saw only when each frame begins, and dropped the audio that lies past the limit.
        if video.duration_s > file.settings.max_duration_s or (audio_sets_length and audio_past_limit):
            raise too_long(file.settings)
        video.recorded_at = recorded_at(container)
        if not video.has_picture:
            return _finish_audio_only(video, container, timeline)

        picture = cast(av.VideoStream, container.streams[video.stream_index])
        video.frame_rate = frame_rate(picture.guessed_rate, timeline.spacing_s)
        if video.interlaced and video.frame_rate > _FASTEST_INTERLACED_RATE:  # That counts fields.
            video.frame_rate /= 2
        video.timecode, video.projection = start_timecode(container), projection(picture)
        video.landmarks = timeline.landmarks if picture.index in demuxer.retimed else None
        video.decode_order_timestamps = picture.codec_context.has_b_frames and not timeline.reordered
        video.chunk_starts_s = plan_chunks(timeline.keyframes_s, video.seconds, is_still=_is_still(video, read_bytes))
        video.recovery_s = recovery_s(file, video, timeline.keyframes_s)
        video.lost_s = timeline.lost_s
        with file.open_file() as raw:
            ending = early_ending(video, container, read_bytes, torn=timeline.troubled or is_torn(raw, container))
            video.hilights_s = hilights_s(raw, video.duration_s) if "mp4" in container.format.name else []
        video.cut_short = ending is not None
        video.warnings = [warning for warning in (ending, _audio_warning(video, container)) if warning]
    return video


def _finish_audio_only(video: VideoInfo, container: InputContainer, timeline: PacketTimeline) -> VideoInfo:
    if video.audio is None:
        raise NO_AUDIO.error()
    # Without an index, a seek by time only guesses where it lands.
    video.landmarks = timeline.landmarks if container.format.name in _BARE_AUDIO_FORMATS else None
    video.chunk_starts_s = list(range(0, video.seconds, CHUNKS.longest_s))
    return video


def _read_through(
    file: VideoFile, demuxer: Demuxer, video: VideoInfo, tracks: list[av.AudioStream], mixdown: Mixdown
) -> tuple[PacketTimeline, int]:
    """Also returns how far into the file, in bytes, the packets went."""
    format_name, read_bytes = demuxer.container.format.name, 0
    timeline = PacketTimeline(video.origin_s, format_name)
    with ffmpeg_errors() as errors:

        def check_for_trouble() -> None:
            if demuxer.read_errors or any(component == format_name for _, component, _ in errors):
                timeline.note_trouble()
            errors.clear()
            demuxer.read_errors = 0

        for packet in demuxer.packets(demuxer.container.streams[video.stream_index], *tracks):
            check_for_trouble()
            if packet.is_corrupt:
                timeline.note_trouble()
            if not packet.is_discard:
                read_bytes = max(read_bytes, (packet.pos or 0) + packet.size)
            if given(packet.stream).type == "audio":
                mixdown.feed(packet)
            if packet.stream_index != video.stream_index:
                continue
            timeline.add(packet)
            if timeline.latest_s > file.settings.max_duration_s:
                raise too_long(file.settings)
        check_for_trouble()
    return timeline, read_bytes


def _is_still(video: VideoInfo, size_bytes: int) -> bool:
    has_few_bits = 8 * size_bytes < CHUNKS.still_bits_per_pixel_s * video.width * video.height * video.seconds
    return video.seconds >= CHUNKS.still_from_s and (has_few_bits or video.frame_rate <= CHUNKS.still_frame_rate)


def plan_chunks(keyframes_s: Sequence[float], seconds: int, *, is_still: bool = False) -> list[int]:
    """The seconds at which chunks start. They depend on the video alone, never on the workers.

    Each starts just after a keyframe, so little is decoded twice. They shrink towards the end, so that workers
    finish together.
    """
    shortest_s = max(CHUNKS.shortest_of_long_s * min(seconds / CHUNKS.long_video_s, 1), CHUNKS.shortest_s)
    if is_still:
        shortest_s = max(min(CHUNKS.shortest_of_still_s, seconds // 2), shortest_s)
    possible_s = sorted({math.ceil(at_s + 1 / SAMPLES_PER_S - TIME_TOLERANCE_S) for at_s in keyframes_s})
    starts_s = [0]
    while True:
        length_s = min(max((seconds - starts_s[-1]) * CHUNKS.share_of_rest, shortest_s), CHUNKS.longest_s)
        found = bisect_left(possible_s, starts_s[-1] + length_s)
        if found == len(possible_s) or possible_s[found] > seconds - shortest_s / 2:
            return starts_s
        starts_s.append(possible_s[found])


def _read_audio(file: VideoFile, video: VideoInfo, indexes: list[int], pcm: Writable) -> bool:
    """Take the video's audio from these tracks. True if it goes on past the limit."""
    with file.open() as demuxer:
        tracks = [track for track in demuxer.container.streams.audio if track.index in indexes]
        with Mixdown(tracks, pcm, video.origin_s, file.settings.max_duration_s) as mixdown:
            for packet in demuxer.packets(*tracks):
                mixdown.feed(packet)
            video.audio, video.mix = mixdown.finish(file.on_packet)
    return mixdown.past_limit


def _audio_warning(video: VideoInfo, container: InputContainer) -> str | None:
    if container.streams.audio and not video.audio:
        return "No sound track could be decoded, so only the picture is used."
    if video.audio_s - video.duration_s > 2 * TRUNCATION.header_slack_s:
        picture_end, audio_end = clock(video.duration_s), clock(video.audio_s)
        return f"The picture ends at {picture_end}. The sound from there to {audio_end} is not summarised."
    return None
