"""Blobs in S3, or anything that speaks its protocol. Credentials come from the usual `AWS_*` variables."""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, BinaryIO

import obstore
from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError
from obstore.store import S3Store as Bucket

from keyclip.errors import KeyclipError
from keyclip.stores import BlobStore, Writable

log = logging.getLogger(__name__)

# Reads grow while they follow one another, so an index costs little and a long stretch few requests.
_READ_RANGE_BYTES = (64 * 1024, 2 * 1024 * 1024)
# S3 takes 10,000 parts, and the upload limit is 200 GB.
_PART_BYTES = 20 * 1024 * 1024


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise
    except (PermissionDeniedError, UnauthenticatedError) as error:
        log.error("The blob store refused access: %s", error)
        raise KeyclipError(
            "store_refused", "The store refused access. Check the server's credentials for it."
        ) from error
    except (BaseError, OSError) as error:
        log.warning("The blob store failed: %s", error)
        raise KeyclipError("unavailable", "The blob store is not answering. Try again in a minute.") from error


class S3Store(BlobStore):
    def __init__(self, url: str) -> None:
        name, _, prefix = url.removeprefix("s3://").partition("/")
        # Give up before the decoder's deadline, which would count an outage as a crash.
        retries: Any = {"retry_timeout": timedelta(seconds=8), "max_retries": 5}
        self._bucket = Bucket(name, prefix=prefix.strip("/") or None, retry_config=retries)

    def describe(self, key: str) -> tuple[int, str]:
        """The object's size in bytes, and a tag that changes with its content."""
        with _translated_errors():
            meta = self._bucket.head(key)
        return meta["size"], str(meta["e_tag"])

    def open(self, key: str) -> BinaryIO:
        return io.BufferedReader(_RangeReader(self._bucket, key, self.describe(key)[0]))

    def read(self, key: str) -> bytes:
        with _translated_errors():
            return bytes(self._bucket.get(key).bytes())

    @contextmanager
    def create(self, key: str) -> Iterator[Writable]:
        # Not the writer's own `with`, which completes the object after an error too.
        writer = obstore.open_writer(self._bucket, key, buffer_size=_PART_BYTES, max_concurrency=2)
        yield _Writer(writer)
        with _translated_errors():
            writer.close()

    def delete_under(self, prefix: str) -> None:
        with _translated_errors():
            for page in self._bucket.list(prefix):
                self._bucket.delete([meta["path"] for meta in page])

    def delete_abandoned(self) -> None:
        """Unfinished multipart uploads are no objects. The bucket's own lifecycle rule removes them."""


class _Writer:
    def __init__(self, writer: Writable) -> None:
        self._writer = writer

    def write(self, data: bytes) -> None:
        with _translated_errors():
            self._writer.write(data)


class _RangeReader(io.RawIOBase):
    def __init__(self, bucket: Bucket, key: str, size_bytes: int) -> None:
        self._bucket, self._key, self._size_bytes = bucket, key, size_bytes
        self._position = self._block_start = 0
        self._block = memoryview(b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (position := offset + (0, self._position, self._size_bytes)[whence]) < 0:
            raise OSError("Seek before the start")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size_bytes:
            return 0
        if not 0 <= (offset := self._position - self._block_start) < len(self._block):
            least, most = _READ_RANGE_BYTES
            length = min(max(2 * len(self._block), least), most) if offset == len(self._block) else least
            with _translated_errors():
                self._block = memoryview(self._bucket.get_range(self._key, start=self._position, length=length))
            self._block_start, offset = self._position, 0
        part = self._block[offset : offset + len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)
