"""Makes videos that show their own time in picture and sound, and reads reels back."""

import av
import numpy as np

from tests.support.synthetic_videos import RATE_HZ, tone, write_video

_SIZE = (160, 144)
_BITS = 20
_BAND_PX = 8
_STRIPE_LEVEL = 60
FLASH_S = 0.5
"""After each whole second, the picture flashes and the sound beeps."""


def clock_face(t):
    """The top shows the time in hundredths of a second, and the bottom flashes.

    A bit is a stripe that lies high or low in its band. Thumbnails cannot tell those apart, so the models rarely run.
    """
    pixels = np.zeros((_SIZE[1], _SIZE[0], 3), np.uint8)
    bits = np.repeat((round(t * 100) >> np.arange(_BITS)) & 1, _SIZE[0] // _BITS)[None, :, None]
    band = pixels[:_BAND_PX]
    band[1:3], band[5:7] = bits * _STRIPE_LEVEL, (1 - bits) * _STRIPE_LEVEL
    pixels[72:] = 255 * (FLASH_S - 1e-6 <= t % 1 < FLASH_S + 0.1)
    return pixels


def beeps(seconds):
    second = np.zeros(RATE_HZ, np.float32)
    second[round(FLASH_S * RATE_HZ) :][: RATE_HZ // 10] = tone(0.1, 0.5, 1000)
    return np.tile(second, seconds)


def write_unsteady(path, seconds, **options):
    """Each second has a rate of its own, and frames that come late. Only the flash is always on time."""
    rng, times = np.random.default_rng(0), []
    for second in range(seconds):
        fps = rng.choice([12, 20, 30, 50])
        own = (np.arange(fps) + rng.uniform(0, 0.4, fps) * (second > 0)) / fps
        own[fps // 2] = FLASH_S
        times += (second + own).round(3).tolist()
    return write_video(path, clock_face, times=times, fps=30, sound=beeps(seconds), **options)


def frames_of(path):
    """Each frame's time and RGB pixels."""
    with av.open(str(path)) as container:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def sound_of(path):
    """The left channel at 48 kHz."""
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
    assert frames[0].time == 0
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def shown_s(pixels):
    high, low = (pixels[rows].reshape(2, _BITS, -1).mean(axis=(0, 2)) for rows in (slice(1, 3), slice(5, 7)))
    bits = high > low
    return int((bits << np.arange(_BITS)).sum()) / 100


def flashes_s(frames):
    lit = np.array([pixels[80:].mean() > 128 for _, pixels in frames])
    return np.array([frames[index][0] for index in np.flatnonzero(np.diff(lit.astype(int), prepend=0) == 1)])


def beeps_s(samples):
    loud = np.flatnonzero(np.abs(samples) > 0.1)
    return loud[np.diff(loud, prepend=-48_000) > 4800] / 48_000
