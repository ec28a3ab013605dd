"""Writes the reel: its encoded picture, with AAC sound, subtitles and chapters, and none of the sources' metadata."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import BinaryIO

import av
import pysubs2
from av.container import OutputContainer

from keyclip.arrays import Floats
from keyclip.errors import given
from keyclip.media.demuxer import Packet
from keyclip.media.display import Size
from keyclip.media.video_info import Projection
from keyclip_renderer.mp4_index import add_projection, turn_subtitles_off
from keyclip_renderer.reel_chapters import ReelChapter
from keyclip_renderer.segment_joining import JoinedSegments, OpenSegment
from keyclip_renderer.sound_filters import SOUND, as_frame
from keyclip_renderer.subtitle_cues import Cue, without_markup

AAC_BITS_PER_S = 128_000
AAC_PACKET_SAMPLES = 1024
# The most that the MP4's index needs.
_INDEX_BASE_BYTES = 8192
_INDEX_BYTES_PER_PACKET = 36
_INDEX_BYTES_PER_CHAPTER = 400
_MILLISECOND = Fraction(1, 1000)


@dataclass(frozen=True, kw_only=True)
class Reel:
    rate: Fraction
    frames: int
    canvas: Size | None
    """None for sound alone."""
    segments: Sequence[OpenSegment]
    projection: Projection | None = None
    sound: Iterable[Floats] | None = None
    cues: Sequence[Cue] = ()
    """On the reel's timeline."""
    shows_cues: bool = False
    """Whether a player shows them unasked."""
    chapters: Sequence[ReelChapter] = ()
    title: str | None = None


def write_reel(file: BinaryIO, reel: Reel) -> None:
    options = {"moov_size": str(_index_bytes(reel))}
    with av.open(file, "w", format="mp4", container_options=options) as container, ExitStack() as cleanup:
        picture: Iterator[Packet] = iter(())
        if reel.canvas:
            picture = cleanup.enter_context(JoinedSegments(container, reel.segments, reel.canvas, reel.rate)).packets
        if reel.title:
            container.metadata["title"] = reel.title
        tracks = _Tracks(container, picture, reel)
        _add_chapters(container, reel.chapters)
        for block in reel.sound or ():
            tracks.add(block)
        tracks.flush()
    if reel.cues and not reel.shows_cues:
        turn_subtitles_off(file)
    if reel.projection:
        add_projection(file, reel.projection)


def add_aac_stream(container: OutputContainer) -> av.AudioStream:
    return container.add_stream("aac", SOUND.rate_hz, layout=SOUND.layout, bit_rate=AAC_BITS_PER_S)


def _index_bytes(reel: Reel) -> int:
    """Room for the index at the front, so that no second pass has to move the whole file."""
    sound_packets = reel.frames / reel.rate * SOUND.rate_hz / AAC_PACKET_SAMPLES if reel.sound else 0
    packets = reel.frames + sound_packets + 2 * len(reel.cues)
    named_bytes = _INDEX_BYTES_PER_CHAPTER * len(reel.chapters) + len((reel.title or "").encode())
    return _INDEX_BASE_BYTES + round(packets * _INDEX_BYTES_PER_PACKET) + named_bytes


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
    def __init__(self, container: OutputContainer, picture: Iterator[Packet], reel: Reel) -> None:
        self._container, self._picture, self._rate = container, picture, reel.rate
        self._samples = self._frames = 0
        self._sound = add_aac_stream(container) if reel.sound else None
        self._cues = self._cue_packets(reel.cues) if reel.cues else []

    def add(self, block: Floats) -> None:
        """Each block of sound is followed by its frames, so that a clip of any length takes little memory."""
        self._container.mux(given(self._sound).encode(as_frame(block, self._samples)))
        self._samples += len(block)
        self._add_frames(round(self._samples * self._rate / SOUND.rate_hz) - self._frames)

    def flush(self) -> None:
        self._add_frames(None)
        self._container.mux(self._cues[::-1])
        if self._sound:
            self._container.mux(self._sound.encode(None))

    def _add_frames(self, count: int | None) -> None:
        """With the cues that are due. None is all that are left."""
        for packet in islice(self._picture, count):
            self._container.mux(packet)
            self._frames += 1
            while self._cues and (self._cues[-1].pts or 0) <= self._frames * 1000 / self._rate:
                self._container.mux(self._cues.pop())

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
