"""Videos that are read where they lie: files and S3 objects under the prefixes that the operator allows."""

import hashlib
import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from keyclip.errors import Failure, KeyclipError
from keyclip.settings import Settings, split_list
from keyclip.storage.file_change_guard import open_pinned
from keyclip.storage.s3_errors import ACCESS_DENIED

if TYPE_CHECKING:
    from keyclip.storage.s3 import S3Store

_S3 = "s3://"
_NOT_ALLOWED = Failure(
    code="source_not_allowed",
    detail="This `source` is not under KEYCLIP_SOURCE_PREFIXES. Upload the video, or ask the operator.",
)
_MISSING = Failure(code="source_missing", detail="There is no readable video file at this `source`. Check its name.")


def fingerprint(location: str, settings: Settings) -> str:
    """Changes when the video does, and costs no reading of it."""
    allowed = _allowed(location, settings)
    try:
        if isinstance(allowed, str):
            bucket, key = _in_bucket(allowed)
            facts: object = bucket.describe(key)
        elif allowed.is_file() and os.access(allowed, os.R_OK):
            facts = (allowed.stat().st_size, allowed.stat().st_mtime_ns)
        else:
            raise _MISSING.error()
    except OSError, ValueError:
        raise _MISSING.error() from None
    except KeyclipError as error:
        # S3 answers "forbidden" for a missing object too, unless the bucket may be listed.
        raise (_MISSING.error() if error.failure == ACCESS_DENIED else error) from None
    return hashlib.sha256(ascii((str(allowed), facts)).encode()).hexdigest()


def open_source(location: str, submitted_fingerprint: str, settings: Settings) -> BinaryIO:
    if fingerprint(location, settings) != submitted_fingerprint:
        raise KeyclipError("source_changed", "The `source` changed after the job was made. Submit it once it is whole.")
    if isinstance(allowed := _allowed(location, settings), Path):
        return open_pinned(allowed)
    bucket, key = _in_bucket(allowed)
    return bucket.open(key)


def _allowed(location: str, settings: Settings) -> Path | str:
    """The real path or the URL. Prefixes match whole names, after links and `..` are followed."""
    prefixes = split_list(settings.source_prefixes)
    if location.startswith(_S3):
        plain = not {"", ".", ".."} & set(location.removeprefix(_S3).split("/"))
        if plain and any(
            location.startswith(f"{prefix.rstrip('/')}/") for prefix in prefixes if prefix.startswith(_S3)
        ):
            return location
    elif location.startswith("/") and "\0" not in location:
        real = Path(os.path.realpath(location))
        # Other users' uploads are no one's source, whatever the prefixes.
        if not real.is_relative_to(settings.data_dir.resolve()) and any(
            real.is_relative_to(Path(prefix).resolve()) for prefix in prefixes if prefix.startswith("/")
        ):
            return real
    raise _NOT_ALLOWED.error()


def _in_bucket(url: str) -> tuple[S3Store, str]:
    name, _, key = url.removeprefix(_S3).partition("/")
    return _bucket(name), key


@cache
def _bucket(name: str) -> S3Store:
    from keyclip.storage.s3 import S3Store

    return S3Store(name)
