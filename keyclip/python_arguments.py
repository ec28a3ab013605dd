"""Checks what a Python caller passed, and turns it into videos, options and settings."""

import os
from collections.abc import Iterable, Mapping, Sequence
from io import IOBase
from pathlib import Path

from pydantic_core import to_jsonable_python

from keyclip.errors import KeyclipError, file_error, file_errors_translated
from keyclip.local_video_paths import LocalVideo, absolute, check_is_file, under_one_root
from keyclip.models.registry import MODELS
from keyclip.options import Options, parse_options
from keyclip.settings import Settings, load_settings
from keyclip.user_clips_reader import read_clips, read_sentences


def split_settings(arguments: Mapping[str, object]) -> tuple[dict[str, object], dict[str, object]]:
    """The settings among keyword arguments, and the rest."""
    settings = {name: value for name, value in arguments.items() if name in Settings.model_fields}
    return settings, {name: value for name, value in arguments.items() if name not in settings}


def read_settings(arguments: Mapping[str, object]) -> Settings:
    """Paths are made absolute, as the caller may change its working folder while an engine lives."""
    if misplaced := [name for name in arguments if name in Options.model_fields]:
        raise KeyclipError("invalid_setting", f"{misplaced[0]}: this is an option. Give it to summarize().")
    settings = load_settings(**{name: _plain(value) for name, value in arguments.items()})
    models = {entry.setting: Path(getattr(settings, entry.setting) or "") for entry in MODELS.values()}
    on_disk = {name: str(absolute(path)) for name, path in models.items() if path.name and os.path.lexists(path)}
    if settings.model in ("default", "label-free"):
        on_disk.pop("model", None)
    return settings.model_copy(update={**on_disk, "cache_dir": absolute(settings.cache_dir)})


def read_options(arguments: Mapping[str, object], videos: Sequence[LocalVideo]) -> Options:
    if misplaced := split_settings(arguments)[0]:
        raise KeyclipError("invalid_option", f"{next(iter(misplaced))}: this is a setting. Give it to Engine().")
    if "combine" in arguments:
        raise KeyclipError("invalid_option", "combine: leave this out, and pass a list of videos for one result.")
    fields = {name: _plain(value) for name, value in arguments.items()}
    if isinstance(clips := arguments.get("clips"), str | os.PathLike):
        with file_errors_translated():
            fields["clips"] = read_clips(read_path("clips", clips), videos)
    if isinstance(sentences := arguments.get("sentences"), str | os.PathLike):
        with file_errors_translated():
            fields["sentences"] = read_sentences(read_path("sentences", sentences), videos)
    return parse_options(fields)


def read_videos(video: object) -> list[LocalVideo]:
    given = video if isinstance(video, Iterable) and not isinstance(video, str | bytes | IOBase) else [video]
    if not (paths := [read_path("video", entry) for entry in given]):
        raise KeyclipError("invalid_option", "video: the list is empty.")
    for index, path in enumerate(paths):
        try:
            check_is_file(path)
        except OSError as error:
            raise file_error(error, index) from None
        except KeyclipError as error:
            raise KeyclipError(error.code, f"{path}: {error.detail}", index) from None
    return under_one_root([LocalVideo(absolute(path), absolute(path).parent) for path in paths])


def read_path(argument: str, given: object) -> Path:
    text = os.fsdecode(given) if isinstance(given, str | os.PathLike) else ""
    if not text or "\0" in text:
        raise KeyclipError("invalid_option", f"{argument}: give a path, as text or a Path.")
    return Path(text)


def _plain(value: object) -> object:
    """Paths, NumPy's numbers and a summary's clips, as they would be in a request."""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    return value if isinstance(value, str | bytes) else to_jsonable_python(value, fallback=str)
