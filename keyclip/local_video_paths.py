"""The user's videos on this machine: their names in a result, and the folder in which an editor will find them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from keyclip.errors import KeyclipError
from keyclip.options import MOST_VIDEOS, Options, parse_options
from keyclip.schemas.job import TOO_MANY_FILES

# A URL's scheme, or a Windows drive, ends within this many characters.
_LONGEST_SCHEME = 12


@dataclass(frozen=True)
class LocalVideo:
    path: Path
    root: Path
    """The folder that `media_root` stands for: the one that was named, or the video's own."""
    is_found: bool = False
    """It was in a folder, and not named itself."""

    @property
    def name(self) -> str:
        return absolute(self.path).relative_to(absolute(self.root)).as_posix()


def under_one_root(videos: Sequence[LocalVideo]) -> list[LocalVideo]:
    """For one result from them all."""
    if len(videos) > MOST_VIDEOS:
        raise TOO_MANY_FILES.error()
    root = Path(os.path.commonpath([absolute(video.root) for video in videos]))
    return [replace(video, root=root) for video in videos]


def with_media_root(options: Options, default: Path) -> Options:
    if not options.needs_media_root:
        return options
    root = options.media_root or str(default)
    is_on_another_machine = ":" in root[:_LONGEST_SCHEME] or root.startswith("\\")
    if not is_on_another_machine:
        root = str(absolute(Path(root).expanduser()))
    return parse_options(options.model_dump() | {"media_root": root})


def check_is_file(video: Path) -> None:
    video.stat()
    if video.is_dir():
        next(video.iterdir(), None)  # Raises why it cannot be read, if that is why it is here.
    if not video.is_file():  # A pipe would block for ever.
        raise KeyclipError(
            "not_a_video", f"This is {'a folder' if video.is_dir() else 'no ordinary file'}, not a video."
        )


def absolute(path: Path) -> Path:
    """Links are not followed, as the user knows a file by the link's name."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def checked_music(path: Path) -> Path:
    if "\0" in str(path) or not path.is_file() or not os.access(path, os.R_OK):
        raise KeyclipError("invalid_option", f"music: {path} is no file that can be read.")
    return path
