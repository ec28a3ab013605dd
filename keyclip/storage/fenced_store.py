"""A worker's view of a store, through which it writes only while its task is still its own."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import BinaryIO

from keyclip.storage.blobs import BlobStore, Writable
from keyclip.storage.deadline_pause import deadline_paused


class FencedStore(BlobStore):
    def __init__(self, store: BlobStore, confirm: Callable[[], object]) -> None:
        """`confirm` raises to forbid a change."""
        self._store, self._confirm = store, deadline_paused()(confirm)

    def open(self, key: str) -> BinaryIO:
        return self._store.open(key)

    def read(self, key: str) -> bytes:
        return self._store.read(key)

    def create(self, key: str) -> AbstractContextManager[Writable]:
        return self._store.create_fenced(key, self._confirm)

    def delete_under(self, prefix: str) -> None:
        self._confirm()
        self._store.delete_under(prefix)

    def delete_abandoned(self) -> None:
        self._store.delete_abandoned()
