"""Splices a request's video from the pool. Nothing is decoded or encoded, so it costs little more than a copy."""

import heapq
import random
import uuid
from collections.abc import Iterator
from fractions import Fraction
from itertools import count, islice, takewhile
from pathlib import Path
from typing import Any

import av

from keyclip.storage.blobs import whole_file
from loadtest.request_plan import Draw
from loadtest.segment_pool import FPS, SEGMENT_S, SEGMENTS, SOUND_RATE_HZ, Pool

_SHORTEST_SHOT_S = 2
_AAC_FRAME_SAMPLES = 1024


def write_video(path: Path, draw: Draw, seed: int, pool: Pool) -> None:
    rng, frames = random.Random(f"video {seed} {draw.number}"), round(draw.video_s * FPS)
    first = rng.randrange(SEGMENTS)
    with (
        av.open(pool.picture(first)) as picture_sample,
        av.open(pool.sound()) as sound_sample,
        whole_file(path) as file,  # Synced, or writing it out would slow the request.
        av.open(file, "w", format="mp4") as container,
    ):
        # A server knows a video by its bytes. This keeps even a repeated study out of its cache.
        container.metadata["comment"] = uuid.uuid4().hex
        picture = container.add_stream_from_template(picture_sample.streams.video[0])
        sound = container.add_stream_from_template(sound_sample.streams.audio[0])
        heard = takewhile(lambda packet: _time_s(packet) < frames / FPS, _sound(pool, rng))
        for packet in heapq.merge(_shots(pool, first, frames, rng), heard, key=_time_s):
            packet.stream = picture if packet.time_base == Fraction(1, FPS) else sound
            container.mux(packet)


def _time_s(packet: Any) -> float:
    return float(packet.dts * packet.time_base)


def _shots(pool: Pool, segment: int, frames: int, rng: random.Random) -> Iterator[Any]:
    """Two or more, each the start of a segment."""
    done, longest = 0, min(SEGMENT_S * FPS, frames - _SHORTEST_SHOT_S * FPS)
    while done < frames:
        wanted = min(rng.randint(_SHORTEST_SHOT_S * FPS, longest), frames - done)
        shot = _start_of(pool.picture(segment), wanted)
        for packet in shot:
            packet.pts, packet.dts = packet.pts + done, packet.dts + done
            yield packet
        done, segment = done + len(shot), (segment + rng.randrange(1, SEGMENTS)) % SEGMENTS


def _start_of(segment: Path, frames: int) -> list[Any]:
    """Its packets, timed in frames. B-frames come out of order, so it runs on to where none is missing."""
    packets: list[Any] = []
    latest = -1
    for packet in _packets(segment):
        tick = packet.time_base * FPS
        packet.pts, packet.dts, packet.duration = round(packet.pts * tick), round(packet.dts * tick), 1
        packet.time_base = Fraction(1, FPS)
        packets.append(packet)
        latest = max(latest, packet.pts)
        if frames <= len(packets) == latest + 1:
            break
    return packets


def _sound(pool: Pool, rng: random.Random) -> Iterator[Any]:
    """The pool's sound in a loop, from a random place."""
    looped = (packet for _ in count() for packet in _packets(pool.sound()))
    for index, packet in enumerate(islice(looped, rng.randrange(1000), None)):
        packet.time_base, packet.duration = Fraction(1, SOUND_RATE_HZ), _AAC_FRAME_SAMPLES
        packet.pts = packet.dts = index * _AAC_FRAME_SAMPLES
        yield packet


def _packets(path: Path) -> Iterator[Any]:
    with av.open(path) as container:
        yield from (packet for packet in container.demux() if packet.size)
