"""Gives each of a request's videos its transcripts: those that were uploaded, or those beside a `source`."""

import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from keyclip.errors import KeyclipError
from keyclip.options import Options
from keyclip.schemas.source import Source, TranscriptFile, display_name
from keyclip.settings import Settings
from keyclip.storage import in_place_sources
from keyclip.transcripts.pairing import pair_transcripts
from keyclip.transcripts.sidecars import MOST_SIDECARS, sidecars_of
from keyclip_gateway.uploads import FILE_SCHEMA, TRANSCRIPT_PARTS, FilePart

TRANSCRIPT_FIELDS = {
    "transcript": FILE_SCHEMA
    | {"description": "A .vtt or .srt of the video. Repeat it for several, or name a video as `transcript[0]`."},
    "sidecar": FILE_SCHEMA | {"description": "As `transcript`, but passed over unless it holds the video's speech."},
}
NOT_UPLOADED = "transcript: upload the file, as in: curl -F transcript=@talk.vtt"
# A bucket is not listed, which its policy may forbid.
_ENDINGS_IN_A_BUCKET = (".transcript.vtt", ".vtt", ".srt", ".en.vtt", ".en.srt")


def with_uploaded_transcripts(videos: Sequence[Source], uploads: Sequence[tuple[FilePart, str]]) -> list[Source]:
    """Each upload comes with the `content` under which it is stored. It replaces what its video had."""
    by_video: dict[int, list[TranscriptFile]] = {}
    uploads = [upload for upload in uploads if upload[0].field in TRANSCRIPT_PARTS]
    for (part, content), video in zip(uploads, _owners(videos, [part for part, _ in uploads]), strict=True):
        name, is_found = display_name(part.file_name), part.field == "sidecar"
        file = TranscriptFile(name=name, fingerprint=part.sha256, content=content, is_found=is_found)
        by_video.setdefault(video, []).append(file)
    for files in by_video.values():
        if len(files) > MOST_SIDECARS or (len(files) > 1 and not all(file.is_found for file in files)):
            raise KeyclipError("invalid_option", f"A video takes one `transcript`, or {MOST_SIDECARS} of `sidecar`.")
    return [
        video.model_copy(update={"transcripts": by_video.get(index, video.transcripts)})
        for index, video in enumerate(videos)
    ]


def with_sidecars(video: Source, options: Options, settings: Settings) -> Source:
    """For a `source`, those that lie beside it now."""
    if not video.location or any(not file.is_found for file in video.transcripts):
        return video
    if video.transcripts and not video.transcripts[0].location:  # They were uploaded.
        return video
    found = list(_sidecars(video.location, options, settings)) if options.looks_for_transcripts else []
    return video.model_copy(update={"transcripts": found})


def naming_transcripts(options: Options, videos: Sequence[Source]) -> Options:
    """A job's options show the names of the files that it was given."""
    names = tuple(next((file.name for file in video.transcripts if not file.is_found), "") for video in videos)
    return options.model_copy(update={"transcript": names}) if any(names) else options


def _owners(videos: Sequence[Source], parts: Sequence[FilePart]) -> list[int]:
    owners = [0 if part.video is None and len(videos) == 1 else part.video for part in parts]
    if unplaced := [index for index, owner in enumerate(owners) if owner is None]:
        names = [display_name(parts[index].file_name) for index in unplaced]
        for video, paired in enumerate(pair_transcripts([video.name for video in videos], names)):
            if paired is not None:
                owners[unplaced[paired]] = video
    if any(owner is None or owner >= len(videos) for owner in owners):
        raise KeyclipError("invalid_option", f"transcript: the job's videos count from 0 to {len(videos) - 1}.")
    return [owner or 0 for owner in owners]


def _sidecars(location: str, options: Options, settings: Settings) -> Iterator[TranscriptFile]:
    if location.startswith("/"):
        candidates = list(map(str, sidecars_of(Path(location), options.language)))
    else:
        stem = location.removesuffix(PurePosixPath(location).suffix)
        candidates = [stem + ending for ending in _ENDINGS_IN_A_BUCKET if stem + ending != location]
    for candidate in candidates:
        try:
            fingerprint = in_place_sources.fingerprint(candidate, settings)
        except KeyclipError as error:
            if error.code not in ("source_missing", "source_not_allowed"):
                raise
            continue
        name, content = display_name(candidate), uuid.uuid4().hex
        yield TranscriptFile(name=name, fingerprint=fingerprint, content=content, location=candidate, is_found=True)
