"""Makes a video to try Keyclip on, from three photographs that come with its libraries."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from matplotlib.cbook import get_sample_data
from PIL import Image

from keyclip.arrays import Pixels
from keyclip.install.extras import install_extra
from keyclip.storage.blobs import whole_file

_SIZE = (640, 360)
_FPS = 15
_SHOT_S = 30


def write_sample(path: Path) -> None:
    install_extra("sample")
    from sklearn.datasets import load_sample_image

    portrait = np.array(Image.open(str(get_sample_data("grace_hopper.jpg", asfileobj=False))))
    photographs = [load_sample_image("china.jpg"), portrait, load_sample_image("flower.jpg")]
    with whole_file(path) as file, av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", _FPS, {"preset": "veryfast", "g": str(2 * _FPS)})
        stream.cctx.width, stream.cctx.height = _SIZE
        for photograph in photographs:
            for pixels in _drift_over(photograph):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode(None))


def _drift_over(photograph: Pixels) -> Iterator[Pixels]:
    height, width = photograph.shape[:2]
    for phase in np.linspace(0, 4 * np.pi, _SHOT_S * _FPS):
        scale = _SIZE[0] / width * (1.35 + 0.15 * np.cos(phase / 2))
        spare_x, spare_y = width * scale - _SIZE[0], height * scale - _SIZE[1]
        transform = np.array([[scale, 0, -spare_x * (0.5 + 0.45 * np.sin(phase))], [0, scale, -spare_y * 0.35]])
        yield cv2.warpAffine(photograph, transform, _SIZE)
