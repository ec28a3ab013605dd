"""Pictures come out as a player shows them."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from tests.support.reader_shortcuts import Reading
from tests.support.synthetic_videos import flat, stamp_of, stamped, texture, write_video

TALL = texture(size=(96, 160))


def difference(one, other):
    assert one.shape == other.shape
    return np.abs(one.astype(int) - other).mean()


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_rotation_and_mirroring_are_applied_once(tmp_path, degrees, mirrored):
    stored = np.rot90(TALL[:, ::-1] if mirrored else TALL, -degrees // 90)
    path = write_video(
        tmp_path / "phone.mp4",
        lambda t: stored,
        1,
        configure=lambda _, stream: stream.set_display_rotation(degrees, hflip=mirrored),
    )
    reading = Reading(path)
    assert (reading.video.width, reading.video.height) == (96, 160)
    assert difference(*reading.pictures(0.5), TALL) < 12
    assert difference(reading.samples(size=(96, 160))[0].pixels, TALL) < 12


def test_non_square_pixels_are_stretched(tmp_path):
    def squeeze(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    reading = Reading(write_video(tmp_path / "anamorphic.mp4", lambda t: TALL, 1, configure=squeeze))
    assert (reading.video.width, reading.video.height) == (192, 160)
    assert difference(*reading.pictures(0), cv2.resize(TALL, (192, 160))) < 12


def test_interlaced_pictures_show_no_comb(tmp_path):
    woven = flat(0)
    woven[::2, 100:200] = woven[1::2, 140:240] = 255
    options = {"flags": "+ildct+ilme", "crf": "10", "x264-params": "tff=1"}
    (picture,) = Reading(write_video(tmp_path / "camcorder.ts", lambda t: woven, 1, fps=25, options=options)).pictures(
        0.4
    )
    assert picture.shape == woven.shape
    assert np.abs(np.diff(picture.astype(int), axis=0)).mean() < 2
    assert picture[:, 150:190].mean() > 240


def pq(nits):
    power = (nits / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hlg(nits):
    scene = (nits / 1000) ** (1 / 1.2)
    return np.where(
        scene <= 1 / 12, np.sqrt(3 * scene), 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-6)) + 0.55991073
    )


@pytest.mark.parametrize(("transfer", "encode"), [(16, pq), (18, hlg)], ids=["PQ", "HLG"])
def test_hdr_is_neither_grey_nor_burnt_out(tmp_path, transfer, encode):
    red_in_bt2020 = np.array([0.6274, 0.0691, 0.0164]) * 100
    patches_nits = np.array([*([nits] * 3 for nits in (0, 36.5, 203, 400, 1000)), red_in_bt2020])
    rgb48 = np.repeat(np.repeat(encode(patches_nits)[None] * 65_535, 64, 0), 32, 1).astype(np.uint16)
    frame = av.VideoFrame.from_ndarray(rgb48, "rgb48le").reformat(
        format="yuv420p10le", dst_colorspace="BT2020", dst_color_range="MPEG"
    )

    def tag(_, stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries, stream.codec_context.colorspace = (
            transfer,
            9,
            9,
        )

    (picture,) = Reading(
        write_video(tmp_path / "hdr.mp4", lambda t: frame, 0.3, pix_fmt="yuv420p10le", configure=tag)
    ).pictures(0)
    black, mid_grey, white, bright, brightest, red = picture[32, 16::32].astype(int)
    assert black.max() < 6
    assert mid_grey == pytest.approx([118] * 3, abs=6)
    assert 215 < white[0] < bright[0] - 4 < brightest[0] - 8
    assert red == pytest.approx([186, 0, 0], abs=22)


def test_odd_sizes_are_kept(tmp_path):
    odd = texture(size=(161, 91))
    reading = Reading(write_video(tmp_path / "odd.mp4", lambda t: odd, 1, pix_fmt="yuv444p"))
    assert difference(*reading.pictures(0), odd) < 8


def test_4k_keyframes_are_4k(tmp_path):
    big = cv2.resize(stamped(0.07), (3840, 2160))
    (picture,) = Reading(
        write_video(tmp_path / "4k.mp4", lambda t: big, 0.2, options={"preset": "ultrafast"})
    ).pictures(0.1)
    assert (picture.shape, stamp_of(picture)) == (big.shape, 0.07)


def test_an_animated_gif_is_a_video(tmp_path):
    reading = Reading(write_video(tmp_path / "animated.gif", stamped, 3, codec="gif", pix_fmt="rgb8"))
    assert reading.video.duration_s == pytest.approx(3)
    assert [stamp_of(picture) for picture in reading.pictures(0, 2.55)] == [0, 2.5]


def test_full_range_and_video_range_give_the_same_levels(tmp_path):
    for pix_fmt, codec in ("yuv420p", "libx264"), ("yuvj420p", "mjpeg"):
        path = write_video(tmp_path / f"{codec}.mov", lambda t: flat(30), 0.5, pix_fmt=pix_fmt, codec=codec)
        assert Reading(path).pictures(0)[0].mean() == pytest.approx(30, abs=2.5)
