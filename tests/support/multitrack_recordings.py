"""Makes recordings with several sound tracks that can be told apart."""

import av
import numpy as np

from tests.support.synthetic_videos import RATE_HZ, encode_sound, hiss, stamped, write_video

SECONDS = 8


def bursts(seed, level=0.05):
    """Noise that comes and goes. Different seeds have nothing in common."""
    playing = np.random.default_rng(seed).permutation(2 * SECONDS) < 1.2 * SECONDS
    return hiss(SECONDS, level, seed) * np.repeat(playing, RATE_HZ // 2)


GAME, VOICE, OTHER = bursts(1), bursts(2), bursts(3)


def track(samples, codec="flac", layout="stereo", disposition=None, start_s=0, **metadata):
    def add(container):
        channels = np.array([samples] * 2) if layout == "stereo" and samples.ndim == 1 else samples
        packets = encode_sound(container, channels, codec, layout, start_s)
        container.streams[-1].metadata.update(metadata)
        if disposition:
            container.streams[-1].disposition = disposition
        return packets

    return add


def recording(path, *tracks, seconds=SECONDS):
    """With no picture if its name ends in .mka."""
    if path.suffix == ".mka":
        with av.open(path, "w") as container:
            container.mux([packet for add in tracks for packet in add(container)])
        return path
    with av.open(write_video(path.with_name("plain.mp4"), stamped, seconds)) as source, av.open(path, "w") as target:
        picture = target.add_stream_from_template(source.streams.video[0])
        sound = [packet for add in tracks for packet in add(target)]
        frames = [packet for packet in source.demux() if packet.size]
        for packet in frames:
            packet.stream = picture
        target.mux(sorted([*frames, *sound], key=lambda packet: (packet.dts or 0) * packet.time_base))
    return path
