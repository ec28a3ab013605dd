"""Uploads that arrive in pieces. Redis has how far each has got and the store its pieces, so any gateway can go on."""

import uuid
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel
from redis import WatchError

from keyclip.engines.celery.dispatch import Dispatcher
from keyclip.errors import Failure

UPLOADS_PATH = "/v1/uploads"
LIFETIME_S = 86_400
"""From its last piece."""
NO_SUCH_UPLOAD = Failure(code="not_found", detail="There is no such upload. It may have expired. Send the file again.")
WRONG_OFFSET = Failure(code="wrong_offset", detail="The upload has got further, or less far. Ask for its offset.")


class Upload(BaseModel):
    format: Literal[1] = 1
    id: str
    owner: str
    file_name: str
    length_bytes: int
    offset_bytes: int = 0

    @property
    def prefix(self) -> str:
        return f"uploads/{self.id}"

    @property
    def url(self) -> str:
        return f"{UPLOADS_PATH}/{self.id}"


class ResumableUploads:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._redis: Any = dispatcher.redis
        self._blobs, self._trash = dispatcher.storage.blobs, dispatcher.jobs.trash

    def create(self, owner: str, file_name: str, length_bytes: int) -> Upload:
        upload = Upload(id=uuid.uuid4().hex, owner=owner, file_name=file_name, length_bytes=length_bytes)
        self._redis.set(_state_key(upload.id), upload.model_dump_json(), ex=LIFETIME_S)
        return upload

    def get(self, upload_id: str, owner: str) -> Upload:
        """Another key's upload is not found."""
        stored = self._redis.get(_state_key(upload_id))
        if not stored or (upload := Upload.model_validate_json(stored)).owner != owner:
            raise NO_SUCH_UPLOAD.error()
        return upload

    def append(self, upload: Upload, data: bytes) -> Upload:
        """Of two requests at one offset only the first counts, as when a lost connection is noticed late."""
        piece, key = f"{upload.prefix}/{uuid.uuid4().hex}", _state_key(upload.id)
        longer = upload.model_copy(update={"offset_bytes": upload.offset_bytes + len(data)})
        # First, so that no crash leaves a piece behind. The record expires before its pieces go.
        self._trash.add([upload.prefix], 2 * LIFETIME_S)
        self._blobs.write(piece, data)
        with self._redis.pipeline() as transaction:
            transaction.watch(key)
            if self.get(upload.id, upload.owner) != upload:
                raise WRONG_OFFSET.error()
            transaction.multi()
            transaction.set(key, longer.model_dump_json(), ex=LIFETIME_S)
            transaction.rpush(_pieces_key(upload.id), piece).expire(_pieces_key(upload.id), LIFETIME_S)
            try:
                transaction.execute()
            except WatchError:
                raise WRONG_OFFSET.error() from None
        return longer

    def pieces(self, upload: Upload) -> Iterator[bytes]:
        read_bytes = 0
        try:
            for key in self._redis.lrange(_pieces_key(upload.id), 0, -1):
                yield (data := self._blobs.read(key.decode()))
                read_bytes += len(data)
        except FileNotFoundError:
            raise NO_SUCH_UPLOAD.error() from None
        if read_bytes != upload.length_bytes:  # It was deleted meanwhile.
            raise NO_SUCH_UPLOAD.error()

    def delete(self, upload: Upload) -> None:
        self._redis.delete(_state_key(upload.id), _pieces_key(upload.id))
        self._trash.add([upload.prefix])


def _state_key(upload_id: str) -> str:
    return f"keyclip:upload:{upload_id}"


def _pieces_key(upload_id: str) -> str:
    return f"keyclip:upload-pieces:{upload_id}"
