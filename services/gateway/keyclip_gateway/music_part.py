"""Takes a job's music from its request. The server never opens a path that a request names for it."""

from collections.abc import Sequence

from keyclip.errors import KeyclipError
from keyclip.options import Options, parse_options
from keyclip.schemas.source import StoredFile, display_name
from keyclip_gateway.uploads import FILE_SCHEMA, FilePart

MUSIC_FIELD = {"music": FILE_SCHEMA | {"description": "A sound file to lay under the reel."}}


def chosen_music(
    options: Options, uploads: Sequence[tuple[FilePart, str]], earlier: StoredFile | None = None
) -> StoredFile | None:
    """Each upload comes with the `content` under which it is stored. `earlier` stays while the options name it."""
    for part, content in uploads:
        if part.field == "music":
            return StoredFile(name=display_name(part.file_name), fingerprint=part.sha256, content=content)
    if options.music and not (earlier and earlier.name == options.music):
        raise KeyclipError("invalid_option", "music: upload the file, as in: curl -F music=@track.mp3")
    return earlier if options.music else None


def naming_music(options: Options, music: StoredFile | None) -> Options:
    return parse_options(options.model_dump() | {"music": music.name}) if music else options
