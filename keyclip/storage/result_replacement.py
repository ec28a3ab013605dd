"""Decides what becomes of the result that a folder holds, when a new one arrives."""

from collections.abc import Sequence
from pathlib import Path

from keyclip.errors import KeyclipError
from keyclip.options import Options
from keyclip.schemas.summary import REEL_FILE, SUMMARY_FILE, Summary, keyframe_path
from keyclip.storage.output_folder import OutputFolder, Read


def stored_summary(folder: Path) -> Summary | None:
    try:
        return Summary.model_validate_json((folder / SUMMARY_FILE).read_bytes())
    except (OSError, ValueError):
        return None


def check_room_for_result(folder: OutputFolder, options: Options) -> None:
    """Refuse before the work if a file that every such result has could not be written."""
    folder.check([SUMMARY_FILE, "summary.vtt", "summary.srt", keyframe_path(0), *[REEL_FILE] * options.reel])


def store_result(
    folder: OutputFolder, summary: Summary, read: Read, made_from: str, video_hashes: Sequence[str]
) -> Path | None:
    """Only a new cut of the same videos replaces clips. Returns where a result of other videos was moved to."""
    with folder.locked(create=True):
        earlier, kept_in = stored_summary(folder.path), None
        if earlier and earlier.clips:
            if not summary.clips:
                detail = f"This run found no clips, so the result in {folder.path} stays. Choose another folder."
                raise KeyclipError("no_clips", detail)
            if folder.video_hashes:
                is_new_cut = set(folder.video_hashes) <= set(video_hashes)
            else:
                is_new_cut = _descriptions(earlier) <= _descriptions(summary)
            kept_in = None if is_new_cut else folder.unused_place()
        folder.write(summary.files, read, made_from, video_hashes, kept_in)
    return kept_in


def _descriptions(summary: Summary) -> set[tuple[str, float]]:
    """All that tells videos apart where a manifest has no hashes."""
    return {(video.name, video.duration_s) for video in summary.videos}
