"""Maps PQ and HLG pictures (ITU-R BT.2100) to sRGB. FFmpeg's scaler alone clips their highlights."""

from functools import cache

import cv2
import numpy as np

from keyclip.arrays import Floats, Pixels

PQ, HLG = 16, 18
HDR_TRANSFERS = (PQ, HLG)

_PAPER_WHITE_NITS = 203
_HLG_PEAK_NITS = 1000
# Light up to this share of paper white passes unchanged. All above it is eased into the rest of the range.
_KNEE = 0.5
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
# BT.709 in limited range. The last column is the offset.
_RGB_TO_YUV = np.array([[0.1826, 0.6142, 0.062, 16], [-0.1006, -0.3386, 0.4392, 128], [0.4392, -0.3989, -0.0403, 128]])
_LIGHT_LEVELS = 4095
_BAND_ROWS = 256


def tone_map(rgb48: Pixels, transfer: int) -> Pixels:
    # In bands, because an 8K frame in floats would take gigabytes.
    bands = (rgb48[top : top + _BAND_ROWS] for top in range(0, len(rgb48), _BAND_ROWS))
    return np.concatenate([_tone_map_band(band, transfer) for band in bands])


def with_detail(small_rgb: Pixels, grey: Pixels, transfer: int) -> list[Pixels]:
    """Planes in 4:2:0, from a tone-mapped picture of half the size and the untouched luma. A quarter of the work.

    Fine detail follows the curve for greys, and the small picture corrects that for colours.
    """
    small_luma, *chroma = cv2.split(cv2.transform(small_rgb, _RGB_TO_YUV))
    luma = cv2.LUT(grey, _grey_table(transfer))
    coarse = cv2.resize(luma, small_luma.shape[::-1], interpolation=cv2.INTER_AREA)
    correction = cv2.resize(cv2.subtract(small_luma, coarse, dtype=cv2.CV_16S), luma.shape[::-1])
    return [cv2.add(luma, correction, dtype=cv2.CV_8U), *chroma]


@cache
def _grey_table(transfer: int) -> Pixels:
    greys = np.repeat(np.arange(256, dtype=np.uint16) * 257, 3).reshape(1, 256, 3)
    return np.ascontiguousarray(cv2.transform(tone_map(greys, transfer), _RGB_TO_YUV)[0, :, 0])


def _tone_map_band(rgb48: Pixels, transfer: int) -> Pixels:
    light = np.maximum(cv2.transform(_light_table(transfer).take(rgb48), _BT2020_TO_BT709), 0)
    # One gain for all three channels keeps the hue.
    peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], _KNEE))
    excess = peak - _KNEE
    eased = _KNEE + excess / (1 + excess / (1 - _KNEE))
    light *= (eased / peak * _LIGHT_LEVELS)[..., None]
    return _srgb_table().take(light.astype(np.uint16))


@cache
def _light_table(transfer: int) -> Floats:
    """Displayed light, in units of paper white, for each 16-bit code."""
    signal = np.linspace(0, 1, 65_536)
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    else:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = _HLG_PEAK_NITS * scene**1.2
    table: Floats = (nits / _PAPER_WHITE_NITS).astype(np.float32)
    return table


@cache
def _srgb_table() -> Pixels:
    light = np.linspace(0, 1, _LIGHT_LEVELS + 1)
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.round(signal * 255).astype(np.uint8)
