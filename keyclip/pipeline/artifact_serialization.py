"""Turns stored artifacts into a step's arguments, by the types that its function names, and its outputs back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from types import NoneType, UnionType
from typing import Any, BinaryIO, get_args, get_origin

from pydantic import TypeAdapter
from pydantic_core import to_json

from keyclip.pipeline.step import Part
from keyclip.schemas.picture import Picture
from keyclip.storage.job_storage import JobStorage


class _LazyArtifacts(Mapping[Any, Any]):
    """Each is read when it is asked for, so that a step need not hold them all."""

    def __init__(self, keys: Mapping[Any, str], load: Callable[[str], object]) -> None:
        self._keys, self._load = keys, load

    def __getitem__(self, index: Any) -> Any:
        return self._load(self._keys[index])

    def __contains__(self, index: object) -> bool:
        return index in self._keys

    def __iter__(self) -> Iterator[Any]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def load_argument(schema: Any, keys: Sequence[tuple[Part, str]], storage: JobStorage) -> Any:
    """A `Mapping` holds several: by `Picture`, `Part`, or an item's number or else a video's. None is none."""

    def load(key: str) -> object:
        return _load(artifact_type(schema), key, storage)

    if get_origin(schema) is Mapping:
        return _LazyArtifacts({_index(get_args(schema)[0], part): key for part, key in keys}, load)
    return load(keys[0][1]) if keys else None


def artifact_type(schema: Any) -> Any:
    """That of one artifact, in an argument that may hold several or none."""
    if get_origin(schema) is Mapping:
        return get_args(schema)[1]
    if get_origin(schema) is UnionType:
        return next(member for member in get_args(schema) if member is not NoneType)
    return schema


def to_bytes(value: Any) -> bytes:
    if isinstance(value, bytes):
        return value
    return bytes(value.to_bytes()) if hasattr(value, "from_file") else to_json(value, by_alias=True)


@cache
def json_adapter(schema: Any) -> TypeAdapter[Any]:
    return TypeAdapter(schema)


def _index(schema: Any, part: Part) -> object:
    if schema is Picture:
        return Picture._make(part)
    if schema is Part:
        return part
    return part.video if part.item is None else part.item


def _load(schema: Any, key: str, storage: JobStorage) -> object:
    if schema is BinaryIO:
        return storage.open_artifact(key)
    if hasattr(schema, "from_file"):  # Arrays, which are large enough that their bytes should not be held too.
        with storage.open_artifact(key) as file:
            return schema.from_file(file)
    stored = storage.read_artifact(key)
    return stored if schema is bytes else json_adapter(schema).validate_json(stored)
