"""Encodes each picture once, into a file that is named by the picture's content and the encoder."""

from collections.abc import Callable, Mapping
from pathlib import Path

from keyclip.arrays import Pixels
from keyclip.errors import KeyclipError
from keyclip.settings import Settings
from keyclip.storage.blobs import FolderStore, file_sha256
from keyclip_captioner.picture_reader import read_picture
from keyclip_captioner.trained.picture_encoders import GRID, Encoder
from keyclip_captioner.trained.quiet_tensorflow import Tensor, tf

_PICTURES_AT_ONCE = 16


class EncodedPictureCache:
    def __init__(self, encoder: Encoder, settings: Settings) -> None:
        self.encoder = encoder
        self._store = FolderStore(settings.cache_dir / "caption-features" / encoder.fingerprint)
        self._store.delete_abandoned()
        self.folder = self._store.root

    def fill(
        self, captions: Mapping[Path, list[str]], on_progress: Callable[[float], object]
    ) -> tuple[dict[str, list[str]], list[str]]:
        """The captions by their picture's checksum, so that copies count as one, and what is wrong with the rest."""
        by_content: dict[str, list[str]] = {}
        waiting: dict[str, Pixels] = {}
        problems = []
        for done, (path, texts) in enumerate(captions.items()):
            on_progress(done / len(captions))
            try:
                sha256 = file_sha256(path)
                if not self.path(sha256).exists():
                    waiting[sha256] = self.encoder.shrink(read_picture(path))
            except KeyclipError as error:
                problems.append(error.detail)
            except OSError as error:
                problems.append(f"{path} cannot be read: {error.strerror}.")
            else:
                by_content.setdefault(sha256, []).extend(texts)
            if len(waiting) == _PICTURES_AT_ONCE:
                self._write(waiting)
                waiting.clear()
        if waiting:
            self._write(waiting)
        return by_content, problems

    def path(self, sha256: str) -> Path:
        return self.folder / _key(sha256)

    def read(self, path: Tensor) -> Tensor:
        """For `tf.data`, whose threads read without Python."""
        return tf.reshape(tf.io.decode_raw(tf.io.read_file(path), tf.float16), (GRID * GRID, self.encoder.depth))

    def _write(self, pictures: Mapping[str, Pixels]) -> None:
        for sha256, features in zip(pictures, self.encoder.encode(list(pictures.values())), strict=True):
            self._store.write(_key(sha256), features.astype("<f2").tobytes())


def _key(sha256: str) -> str:
    return f"{sha256[:2]}/{sha256}"
