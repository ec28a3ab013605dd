"""A blob store without a disk, for tests that write thousands of tiny artifacts."""

import io
from contextlib import contextmanager

from keyclip.storage.blobs import BlobStore


class MemoryStore(BlobStore):
    def __init__(self):
        self.blobs = {}

    def open(self, key):
        if key not in self.blobs:
            raise FileNotFoundError(key)
        return io.BytesIO(self.blobs[key])

    @contextmanager
    def create(self, key):
        yield (file := io.BytesIO())
        self.blobs[key] = file.getvalue()

    def delete_under(self, prefix):
        self.blobs = {key: data for key, data in self.blobs.items() if not key.startswith(f"{prefix}/")}

    def delete_abandoned(self):
        pass
