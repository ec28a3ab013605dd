"""Reads the sound of cuts, from the same instant to the same instant as their picture."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import groupby
from typing import NamedTuple

import numpy as np

from keyclip.arrays import Floats
from keyclip.clip_timing import Cut
from keyclip.media.audio_reader import AudioReader
from keyclip.media.demuxer import VideoFile
from keyclip.media.video_info import INT16_FULL_SCALE
from keyclip_renderer.sound_filters import SOUND

OpenVideoByIndex = Callable[[int], AbstractContextManager[VideoFile]]

# At each end of a take, against clicks.
_FADE_S = 0.005


class Take(NamedTuple):
    """What sounds without a break: a cut, with those that continue it in the next files."""

    cuts: tuple[Cut, ...]

    @property
    def samples(self) -> range:
        """In the reel."""
        return range(_samples(self.cuts[0]).start, _samples(self.cuts[-1]).stop)


def takes_of(cuts: Sequence[Cut]) -> list[Take]:
    takes: list[Take] = []
    for cut in cuts:
        takes.append(Take((*takes.pop().cuts, cut) if takes and cut.clip.continues else (cut,)))
    return takes


def takes_sound(takes: Sequence[Take], open_video: OpenVideoByIndex) -> Iterator[Iterator[Floats]]:
    """The blocks of each take in turn. Takes that follow each other in one video share its opening."""
    by_take = groupby(_numbered_blocks(takes, open_video), lambda numbered: numbered[0])
    return ((block for _, block in numbered) for _, numbered in by_take)


def read_blocks(reader: AudioReader, start_s: float, samples: int) -> Iterator[Floats]:
    return (block.astype(np.float32) / INT16_FULL_SCALE for block in reader.blocks(start_s, samples))


def _numbered_blocks(takes: Sequence[Take], open_video: OpenVideoByIndex) -> Iterator[tuple[int, Floats]]:
    numbered = [(number, cut) for number, take in enumerate(takes) for cut in take.cuts]
    for video, group in groupby(numbered, lambda pair: pair[1].clip.video):
        own = list(group)
        with open_video(video) as source, AudioReader(source, own[0][1].video, SOUND) as reader:
            for number, cut in own:
                for block in _faded(reader, cut, takes[number].samples):
                    yield number, block
                    source.on_packet()  # Silence reads no packet, and is no hang.


def _faded(reader: AudioReader, cut: Cut, take: range) -> Iterator[Floats]:
    done = _samples(cut).start
    for block in read_blocks(reader, cut.start_s, len(_samples(cut))):
        places = np.arange(done, done := done + len(block), dtype=np.float64)
        gain = np.minimum(places - take.start, take.stop - 1 - places) / (_FADE_S * SOUND.rate_hz)
        yield block * gain.clip(max=1).astype(np.float32)[:, None]


def _samples(cut: Cut) -> range:
    """Counted from the reel's start, so that rounding never adds up."""
    return range(*(round(at_s * SOUND.rate_hz) for at_s in cut.reel_span_s))
