"""Keeps what must outlast a recorder's file: its events' clips and keyframes, and stills for the time-lapse."""

import hashlib
from pathlib import Path

from keyclip.cameras.events import EventPart
from keyclip.schemas.summary import clip_path, still_time_s
from keyclip.storage.blobs import whole_file
from keyclip_cli.batch.backends import Result
from keyclip_cli.watch.ledger import Recording, SeenFile


def keep_recording(file: SeenFile, camera: str, result: Result, output: Path, staging: Path) -> Recording:
    """Names follow from the file alone, so that doing this again after a kill leaves nothing over."""
    (found,) = result.summary.videos
    video = found.model_copy(update={"camera": camera, "scores": [], "description": "", "keywords": [], "title": ""})
    # A file that has grown replaces its earlier self. Without a clock, it could as well be a new one of that name.
    identity = [camera, video.name, video.recorded_at.timestamp()] if video.recorded_at else [file.path, file.version]
    digest = hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]
    recording = Recording(id=digest, video=video, clips=result.summary.clips, clip_paths=[], stills=[])

    def keep(source: str, folder: str, time_s: float) -> str:
        at = video.clock_at(time_s)
        stem = f"{at:%H%M%S}-{digest[:8]}" if at else f"{digest[:8]}-{int(time_s):05d}"
        path = f"{recording.day_at(time_s).name}/{folder}/{stem}{Path(source).suffix}"
        with whole_file(output / camera / path, staging) as kept:
            kept.writelines(result.read(source))
        return path

    for number, clip in enumerate(recording.clips, 1):
        start_s = EventPart(video, clip).span_s[0]
        recording.clip_paths.append(keep(clip_path(number), "clips", start_s))
        if clip.keyframe:
            clip.keyframe.path = keep(clip.keyframe.path, "keyframes", start_s)
    for source in result.summary.files:
        if (time_s := still_time_s(source)) is not None:
            recording.stills.append((time_s, keep(source, "stills", time_s)))
    return recording
