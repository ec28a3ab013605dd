"""Joins the clips of an event that crosses files, without encoding them again."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import av

from keyclip.errors import given
from keyclip.media.interrupts import interrupts_deferred


def join_clip_files(parts: Sequence[Path], file: BinaryIO) -> None:
    """They are Keyclip's own, of one camera, and so are encoded alike."""
    with interrupts_deferred(), av.open(file, "w", format="mp4") as whole:
        with av.open(parts[0]) as first:
            streams = {
                own.type: whole.add_stream_from_template(own, opaque=True)
                for own in (*first.streams.video, *first.streams.audio)
            }
        start_s, last_s = Fraction(0), dict[str, Fraction]()
        for path in parts:
            with av.open(path) as part:
                for packet in (own for own in part.demux() if own.size and given(own.stream).type in streams):
                    kind, tick_s = given(packet.stream).type, Fraction(packet.time_base.num, packet.time_base.den)
                    shift = round(start_s / tick_s)
                    packet.pts, packet.dts = given(packet.pts) + shift, given(packet.dts) + shift
                    # Each part's sound starts with a packet that overlaps the end of the one before.
                    if kind not in last_s or packet.dts * tick_s > last_s[kind]:
                        last_s[kind], packet.stream = packet.dts * tick_s, streams[kind]
                        whole.mux(packet)
                picture = part.streams.video[0]
                start_s += given(picture.duration) * Fraction(picture.time_base.num, picture.time_base.den)
