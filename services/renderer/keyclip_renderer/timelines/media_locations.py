"""Where an editor will find an original."""

import os
import re
from dataclasses import dataclass
from pathlib import PurePath, PurePosixPath, PureWindowsPath
from urllib.parse import quote, unquote

from keyclip.schemas.source import Source
from keyclip.text_cleaning import printable

_URL = re.compile(r"[A-Za-z][\w+.-]+://")
_URL_PUNCTUATION = "%/:@!$&'()*+,;=[]"


@dataclass(frozen=True)
class Location:
    path: PurePath
    base_url: str = ""
    """What `path` is relative to, if the file is on no disk. It ends in a slash."""

    @property
    def url(self) -> str:
        if self.base_url or not self.path.is_absolute():
            return self.base_url + quote(self.path.as_posix())
        if self.path.drive.endswith(":"):  # Premiere's own spelling of a drive letter.
            return "file://localhost/" + quote(self.path.as_posix()).replace("%3A", "%3a", 1)
        # A Windows share begins with the two slashes and its host.
        return ("file:" if self.path.drive else "file://") + quote(os.fsencode(self.path.as_posix()))

    @property
    def path_or_url(self) -> str:
        return self.url if self.base_url else str(self.path)

    def numbered(self, number: int) -> Location:
        return Location(self.path.with_stem(f"{self.path.stem} ({number})"), self.base_url)


def locate(source: Source, media_root: str | None) -> Location:
    """Without a root, a video that is read in place is named by its place, and an upload by its name alone."""
    relative = PurePosixPath(source.folder, source.name)
    if media_root and _URL.match(media_root) and not media_root.lower().startswith("file:"):
        return Location(relative, quote(media_root.rstrip("/"), safe=_URL_PUNCTUATION) + "/")
    if media_root:
        return Location(_on_its_system(f"{_without_scheme(media_root).rstrip('/')}/{relative}"))
    if not source.location:
        return Location(relative)
    place = printable(source.location)
    scheme = _URL.match(place)
    return Location(PurePosixPath(place[scheme.end() :]), scheme[0]) if scheme else Location(PurePosixPath(place))


def _without_scheme(root: str) -> str:
    """The path that a `file:` URL stands for. A path stays as it is."""
    if not _URL.match(root):
        return root
    host, slash, path = printable(unquote(root.partition("://")[2])).partition("/")
    if host.endswith(":"):
        return host + slash + path
    if host.lower() not in ("", "localhost"):
        return f"//{host}/{path}"
    return path if re.match("[A-Za-z]:", path) else f"/{path}"


def _on_its_system(path: str) -> PurePath:
    on_windows = PureWindowsPath(path)
    return on_windows if on_windows.is_absolute() else PurePosixPath(path)
