"""Writes the reel: its encoded picture, with AAC sound, subtitles and chapters, and none of the sources' metadata."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from fractions import Fraction
from itertools import groupby, islice
from typing import BinaryIO

import av
import numpy as np
import pysubs2
from av.container import OutputContainer

from keyclip.arrays import Floats
from keyclip.clip_timing import Cut
from keyclip.media.audio_reader import AudioReader
from keyclip.media.demuxer import Packet, VideoFile
from keyclip.media.display import Size
from keyclip_renderer import clip_reader
from keyclip_renderer.clip_reader import SOUND
from keyclip_renderer.reel_chapters import ReelChapter
from keyclip_renderer.segment_joining import JoinedSegments, OpenSegment
from keyclip_renderer.subtitle_cues import Cue, without_markup

AAC_BITS_PER_S = 128_000
_AAC_PACKET_SAMPLES = 1024
# The most that the MP4's index needs.
_INDEX_BASE_BYTES = 8192
_INDEX_BYTES_PER_PACKET = 36
_INDEX_BYTES_PER_CHAPTER = 400
_MILLISECOND = Fraction(1, 1000)

OpenVideoByIndex = Callable[[int], AbstractContextManager[VideoFile]]


def write_reel(
    file: BinaryIO,
    cuts: Sequence[Cut],
    segments: Sequence[OpenSegment],
    canvas: Size | None,
    cues: Sequence[Cue],
    chapters: Sequence[ReelChapter],
    open_video: OpenVideoByIndex,
) -> None:
    """`cues` are on the reel's timeline."""
    options = {"moov_size": str(_index_bytes(cuts, cues))}
    with av.open(file, "w", format="mp4", container_options=options) as container, ExitStack() as cleanup:
        picture: Iterator[Packet] = iter(())
        if canvas:
            picture = cleanup.enter_context(JoinedSegments(container, segments, canvas, cuts[0].reel_rate)).packets
        tracks = _Tracks(container, picture, cuts, cues)
        _add_chapters(container, chapters)
        for video, group in groupby(cuts, lambda cut: cut.clip.video):
            video_cuts = list(group)
            with open_video(video) as source, AudioReader(source, video_cuts[0].video, SOUND) as reader:
                for block in (block for cut in video_cuts for block in clip_reader.sound(reader, cut)):
                    tracks.add(block)
                    source.on_packet()  # Silence reads no packet, and is no hang.
        tracks.flush()


def write_silent_reel(
    file: BinaryIO, segments: Sequence[OpenSegment], canvas: Size, rate: Fraction, frames: int
) -> None:
    options = {"moov_size": str(_INDEX_BASE_BYTES + frames * _INDEX_BYTES_PER_PACKET)}
    with (
        av.open(file, "w", format="mp4", container_options=options) as container,
        JoinedSegments(container, segments, canvas, rate) as picture,
    ):
        for packet in picture.packets:
            container.mux(packet)


def _index_bytes(cuts: Sequence[Cut], cues: Sequence[Cue]) -> int:
    """Room for the index at the front, so that no second pass has to move the whole file."""
    packets = cuts[-1].reel_frames.stop + cuts[-1].reel_span_s[1] * SOUND.rate_hz / _AAC_PACKET_SAMPLES + 2 * len(cues)
    return _INDEX_BASE_BYTES + round(packets * _INDEX_BYTES_PER_PACKET) + _INDEX_BYTES_PER_CHAPTER * len(cuts)


def _add_chapters(container: OutputContainer, chapters: Sequence[ReelChapter]) -> None:
    container.set_chapters(
        [
            {
                "id": number,
                "start": round(chapter.start_s * 1000),
                "end": round(chapter.end_s * 1000),
                "time_base": _MILLISECOND,
                "metadata": {"title": chapter.title},
            }
            for number, chapter in enumerate(chapters, 1)
        ]
    )


class _Tracks:
    def __init__(
        self, container: OutputContainer, picture: Iterator[Packet], cuts: Sequence[Cut], cues: Sequence[Cue]
    ) -> None:
        self._container, self._picture, self._rate = container, picture, cuts[0].reel_rate
        self._samples = self._frames = 0
        self._sound: av.AudioStream | None = None
        if any(cut.video.audio for cut in cuts):
            self._sound = container.add_stream("aac", SOUND.rate_hz, layout=SOUND.layout, bit_rate=AAC_BITS_PER_S)
        self._cues = self._cue_packets(cues) if cues else []

    def add(self, block: Floats) -> None:
        """Each block of sound is followed by its frames, so that a clip of any length takes little memory."""
        self._add_sound(block)
        due = round(self._samples * self._rate / SOUND.rate_hz)
        self._container.mux(list(islice(self._picture, due - self._frames)))
        self._frames = due
        while self._cues and (self._cues[-1].pts or 0) <= self._samples * 1000 / SOUND.rate_hz:
            self._container.mux(self._cues.pop())

    def flush(self) -> None:
        self._container.mux(list(self._picture))
        if self._sound:
            self._container.mux(self._sound.encode(None))

    def _add_sound(self, block: Floats) -> None:
        if self._sound:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block.T, np.float32), "fltp", SOUND.layout)
            frame.sample_rate, frame.time_base, frame.pts = SOUND.rate_hz, Fraction(1, SOUND.rate_hz), self._samples
            self._container.mux(self._sound.encode(frame))
        self._samples += len(block)

    def _cue_packets(self, cues: Sequence[Cue]) -> list[Packet]:
        """The last first. Made here, since the encoder would read the text as SubStation markup."""
        stream = self._container.add_stream("mov_text")
        stream.codec_context.subtitle_header = pysubs2.SSAFile().to_string("ass").encode()
        stream.time_base = stream.codec_context.time_base = _MILLISECOND
        packets = []
        for cue in reversed(cues):
            text = "\n".join(map(without_markup, cue.lines)).encode()
            packet: Packet = av.Packet(len(text).to_bytes(2) + text)
            packet.stream, packet.time_base, packet.is_keyframe = stream, _MILLISECOND, True
            packet.pts = packet.dts = round(cue.start_s * 1000)
            packet.duration = round(cue.end_s * 1000) - packet.pts
            packets += [packet] if packet.duration > 0 else []
        return packets
