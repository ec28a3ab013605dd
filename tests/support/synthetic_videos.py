"""Makes the tests' videos, with PyAV alone."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np

SIZE = (320, 180)
RATE_HZ = 16_000
_BITS = 16


def write_video(
    path,
    picture,
    seconds=None,
    *,
    fps=10,
    times=None,
    sound=None,
    sound_start_s=0,
    sound_codec="aac",
    layout="mono",
    codec="libx264",
    pix_fmt="yuv420p",
    options=None,
    muxer=None,
    muxer_options=None,
    start_s=0,
    configure=lambda container, stream: None,
):
    """`picture(t)` gives the RGB pixels or the frame at t seconds. `sound` is float samples at 16 kHz."""
    time_base = Fraction(1, fps) if times is None else Fraction(1, 1000)
    times = np.arange(round(seconds * fps)) / fps if times is None else times
    if options is None:
        options = {"preset": "veryfast", "crf": "20", "g": str(2 * fps)} if codec == "libx264" else {}
    with av.open(str(path), "w", format=muxer, container_options=muxer_options or {}) as container:
        stream = container.add_stream(codec, fps, options)
        first = _frame(picture(times[0]))
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = first.width, first.height, pix_fmt
        stream.codec_context.time_base = time_base
        configure(container, stream)
        sound_packets = (
            [] if sound is None else encode_sound(container, sound, sound_codec, layout, start_s + sound_start_s)
        )
        packets = []
        for t in times:
            frame = _frame(picture(t))
            frame.pts, frame.time_base = round((t + start_s) / time_base), time_base
            packets += stream.encode(frame)
        for packet in sorted([*packets, *stream.encode(None), *sound_packets], key=lambda p: p.dts * p.time_base):
            container.mux(packet)
    return path


def encode_sound(container, samples, codec="aac", layout="mono", start_s=0):
    stream = container.add_stream(codec, RATE_HZ, layout=layout)
    # The encoder's default is more than one channel holds at this rate, and it then hangs after a long silence.
    if (codec, layout) == ("aac", "mono"):
        stream.cctx.bit_rate = 40_000
    frame = av.AudioFrame.from_ndarray(np.atleast_2d(samples).astype(np.float32), "fltp", layout)
    frame.sample_rate, frame.time_base, frame.pts = RATE_HZ, Fraction(1, RATE_HZ), round(start_s * RATE_HZ)
    # Even PCM has to come in small packets, to interleave.
    resampler = av.AudioResampler("fltp", layout, RATE_HZ, frame_size=1024)
    blocks = [*resampler.resample(frame), *resampler.resample(None), None]
    return [packet for block in blocks for packet in stream.encode(block)]


def _frame(pixels):
    return (
        pixels
        if isinstance(pixels, av.VideoFrame)
        else av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
    )


@cache
def texture(seed=0, size=SIZE, low=0, high=256):
    """Blobs with corners to track. Different seeds look different."""
    cells = np.random.default_rng(seed).integers(low, high, (size[1] // 10 + 1, size[0] // 10 + 1, 3), np.uint8)
    return cv2.GaussianBlur(cv2.resize(cells, size, interpolation=cv2.INTER_NEAREST), (0, 0), 0.8)


@cache
def photo(name):
    from matplotlib.cbook import get_sample_data
    from sklearn.datasets import load_sample_image

    if name == "portrait":
        pixels = cv2.imread(get_sample_data("grace_hopper.jpg", asfileobj=False))[:420, :, ::-1]
        return cv2.copyMakeBorder(pixels, 0, 0, 117, 117, cv2.BORDER_REFLECT)
    return load_sample_image(f"{name}.jpg")


def drifting(name, t, size=SIZE):
    """A photograph, as through a hand-held camera."""
    pixels = photo(name)
    scale = 1.25 * size[0] / pixels.shape[1]
    shift = [-size[0] * (0.125 + 0.12 * np.sin(t * 1.1)), -size[1] * (0.1 + 0.09 * np.sin(t * 0.7))]
    return cv2.warpAffine(cv2.GaussianBlur(pixels, (0, 0), 0.4 / scale), np.c_[np.eye(2) * scale, shift], size)


def panning(t, px_per_s=30, seed=0):
    return np.roll(texture(seed), round(t * px_per_s), axis=1)


def flat(level, size=SIZE):
    return np.full((size[1], size[0], 3), level, np.uint8)


def stamped(t):
    """A moving picture that shows its own time, to the hundredth of a second."""
    pixels = panning(t)
    bits = (round(t * 100) >> np.arange(_BITS)) & 1
    pixels[:40] = np.repeat(bits * 255, SIZE[0] // _BITS)[None, :, None]
    return pixels


def stamp_of(pixels):
    row = cv2.resize(pixels[: len(pixels) // 6], (_BITS, 1), interpolation=cv2.INTER_AREA).mean(axis=2)[0]
    return int(((row > 128) << np.arange(_BITS)).sum()) / 100


def tone(seconds, level=0.3, hz=440):
    return level * np.sin(2 * np.pi * hz * np.arange(round(seconds * RATE_HZ)) / RATE_HZ)


def hiss(seconds, level=0.001, seed=0):
    return np.random.default_rng(seed).normal(0, level, round(seconds * RATE_HZ))


def speech(seconds, level=0.1):
    """Has the syllables of speech, and no pause longer than a tenth of a second."""
    t = np.arange(round(seconds * RATE_HZ)) / RATE_HZ
    return (tone(seconds, level, 180) + hiss(seconds, level / 3)) * (0.55 + 0.45 * np.sin(2 * np.pi * 3 * t))


def drums(seconds, per_minute):
    """A bass drum on each beat from 0 on, and a faint cymbal between, over a held note."""
    since_s = np.arange(round(seconds * RATE_HZ)) / RATE_HZ % (period_s := 60 / per_minute)
    drum = np.sin(2 * np.pi * (50 * since_s + 3 * (1 - np.exp(-30 * since_s)))) * np.exp(-12 * since_s)
    return 0.5 * drum + hiss(seconds, 0.01) * np.exp(-60 * ((since_s + period_s / 2) % period_s)) + tone(seconds, 0.05)


def zeroed(source, target, start_share, end_share):
    data = bytearray(source.read_bytes())
    start, end = int(len(data) * start_share), int(len(data) * end_share)
    data[start:end] = bytes(end - start)
    target.write_bytes(data)
    return target
