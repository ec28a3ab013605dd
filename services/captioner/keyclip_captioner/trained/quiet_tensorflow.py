"""TensorFlow and Keras, imported without their chatter. Import them from here and nowhere else."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from keyclip.errors import KeyclipError
from keyclip.settings import Settings

__all__ = ["Tensor", "keras", "tf", "use_device"]


@contextmanager
def _stderr_closed() -> Iterator[None]:
    """The first lines come from native code, before it reads its log level."""
    kept = os.dup(2)
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # Or it takes the whole GPU, which others may share.
with _stderr_closed():
    import keras
    import tensorflow as tf
    from tensorflow import Tensor

tf.get_logger().setLevel("ERROR")
# A user's keras.json may say otherwise.
keras.config.set_image_data_format("channels_last")
keras.config.set_floatx("float32")


def use_device(settings: Settings) -> None:
    if settings.device == "cpu":
        tf.config.set_visible_devices([], "GPU")
    elif settings.device != "auto" and not tf.config.list_physical_devices("GPU"):
        raise KeyclipError("model_unavailable", f"KEYCLIP_DEVICE is {settings.device}, but TensorFlow finds no GPU.")
