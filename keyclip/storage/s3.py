"""Blobs in S3, or anything that speaks its protocol. Credentials come from the usual `AWS_*` variables."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any, BinaryIO

import obstore
from obstore.exceptions import AlreadyExistsError, BaseError, PermissionDeniedError, PreconditionError
from obstore.store import S3Store as Bucket

from keyclip.storage.blobs import BlobStore, Writable
from keyclip.storage.deadline_pause import deadline_paused
from keyclip.storage.s3_errors import explain, is_not_implemented

# Reads grow while they follow one another, so an index costs little and a long stretch few requests.
_READ_RANGE_BYTES = (64 * 1024, 2 * 1024 * 1024)
# S3 takes 10,000 parts, and the upload limit is 200 GB.
_PART_BYTES = 20 * 1024 * 1024
# A store that sends nothing for this long has stalled.
_SILENCE_S = 15
# It also sends nothing while it receives, so a larger blob than this is sent without that limit.
_SMALL_BLOB_BYTES = 256 * 1024
# Enough for two parts at once over 0.4 Mbit/s.
_LONGEST_REQUEST_S = 900
_RETRY_FOR_S, _RETRY_PART_FOR_S = 8, 240
# A store that fails this many in a row cannot meet any.
_CONDITIONAL_TRIES = 10


@contextmanager
def _request(*, may_be_missing: bool = False) -> Iterator[None]:
    """Names what went wrong."""
    try:
        with deadline_paused():
            yield
    except (BaseError, OSError) as error:
        if may_be_missing and isinstance(error, FileNotFoundError) and "<Code>NoSuchBucket<" not in str(error):
            raise
        raise explain(error).error() from error


def _connect(url: str, silence_s: int, retry_for_s: int) -> Bucket:
    name, _, prefix = url.removeprefix("s3://").partition("/")
    # As `client_options`, these would displace AWS_ALLOW_HTTP and the other variables of its kind.
    timeouts: Any = {"read_timeout": f"{silence_s}s", "timeout": f"{_LONGEST_REQUEST_S}s"}
    retries: Any = {"retry_timeout": timedelta(seconds=retry_for_s), "max_retries": 5}
    return Bucket(name, prefix=prefix.strip("/") or None, config=timeouts, retry_config=retries)


class S3Store(BlobStore):
    def __init__(self, url: str) -> None:
        self._bucket = _connect(url, _SILENCE_S, _RETRY_FOR_S)
        self._patient_bucket = _connect(url, _LONGEST_REQUEST_S, _RETRY_PART_FOR_S)
        self._has_conditions = True

    def describe(self, key: str) -> tuple[int, str]:
        """The object's size in bytes, and a tag that changes with its content."""
        with _request(may_be_missing=True):
            meta = self._bucket.head(key)
        return meta["size"], str(meta["e_tag"])

    def open(self, key: str) -> BinaryIO:
        return io.BufferedReader(_RangeReader(self._bucket, key, self.describe(key)[0]))

    def read(self, key: str) -> bytes:
        with _request(may_be_missing=True):
            return bytes(self._bucket.get(key).bytes())

    @contextmanager
    def create(self, key: str) -> Iterator[Writable]:
        yield (writer := _Writer(self._bucket, self._patient_bucket, key))
        writer.complete()

    @contextmanager
    def create_fenced(self, key: str, confirm: Callable[[], object]) -> Iterator[Writable]:
        yield (writer := _Writer(self._bucket, self._patient_bucket, key))
        if self._has_conditions and not writer.is_multipart:
            self._has_conditions = writer.complete_conditionally(confirm)
        if not self._has_conditions or writer.is_multipart:
            confirm()
            writer.complete()

    def delete_under(self, prefix: str) -> None:
        with _request():
            for page in self._bucket.list(prefix):
                self._patient_bucket.delete([meta["path"] for meta in page])

    def delete_abandoned(self) -> None:
        """Unfinished multipart uploads are no objects. The bucket's own lifecycle rule removes them."""


class _Writer:
    """Holds a blob back until it is known to fit in one request, or not."""

    def __init__(self, bucket: Bucket, patient_bucket: Bucket, key: str) -> None:
        self._bucket, self._patient_bucket, self._key = bucket, patient_bucket, key
        self._held = bytearray()
        self._upload: obstore.WritableFile | None = None

    def write(self, data: bytes) -> None:
        if self._upload is None and len(self._held) + len(data) <= _PART_BYTES:
            self._held += data
            return
        with _request():
            self._upload = self._upload or self._begin_upload()
            self._upload.write(data)

    def complete(self) -> None:
        with _request():
            if self._upload:
                self._upload.close()
            else:
                self._bucket_for_held().put(self._key, self._held, use_multipart=False)

    @property
    def is_multipart(self) -> bool:
        return self._upload is not None

    def complete_conditionally(self, confirm: Callable[[], object]) -> bool:
        """A request can arrive long after it was sent, so it replaces only what was there when `confirm` passed.

        False if the store has no conditional writes.
        """
        with _request():
            bucket = self._bucket_for_held()
            condition: Any = "create"
            for _ in range(_CONDITIONAL_TRIES):
                confirm()
                try:
                    bucket.put(self._key, self._held, mode=condition, use_multipart=False)
                    return True
                except AlreadyExistsError, PreconditionError:
                    condition = self._unchanged_from_now()
                except BaseError as error:
                    if not is_not_implemented(error):
                        raise
                    break
        return False

    def _unchanged_from_now(self) -> object:
        with suppress(FileNotFoundError):
            return {"e_tag": self._bucket.head(self._key)["e_tag"]}
        return "create"

    def _bucket_for_held(self) -> Bucket:
        return self._bucket if len(self._held) <= _SMALL_BLOB_BYTES else self._bucket_for_large()

    def _bucket_for_large(self) -> Bucket:
        # Any answer shows that the store has not stalled, which the upload would take minutes to find out.
        with suppress(FileNotFoundError, PermissionDeniedError):
            self._bucket.head(self._key)
        return self._patient_bucket

    def _begin_upload(self) -> obstore.WritableFile:
        upload = obstore.open_writer(self._bucket_for_large(), self._key, buffer_size=_PART_BYTES, max_concurrency=2)
        upload.write(self._held)
        self._held = bytearray()
        return upload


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
            with _request(may_be_missing=True):
                self._block = memoryview(self._bucket.get_range(self._key, start=self._position, length=length))
            self._block_start, offset = self._position, 0
        part = self._block[offset : offset + len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)
