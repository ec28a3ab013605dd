"""Decides what becomes of the result that a folder holds, when a new one arrives."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from keyclip.errors import KeyclipError
from keyclip.options import Options
from keyclip.schemas.summary import REEL_FILE, SUMMARY_FILE, Summary, keyframe_path
from keyclip.storage.kept_sentences import keep_sentences
from keyclip.storage.output_folder import OutputFolder, Read


def stored_summary(folder: Path) -> Summary | None:
    try:
        return Summary.model_validate_json((folder / SUMMARY_FILE).read_bytes())
    except OSError, ValueError:
        return None


def check_room_for_result(folder: OutputFolder, options: Options) -> None:
    """Refuse before the work if a file that every such result has could not be written."""
    asked_for = [REEL_FILE] * options.reel + ["notes.md"] * ("notes" in options.export)
    folder.check([SUMMARY_FILE, "summary.vtt", "summary.srt", keyframe_path(0), *asked_for])


def check_room_for_query(output: Path, folders: Iterable[OutputFolder]) -> None:
    """Refuse to mix a query's results into `output`, if any of these folders in it holds one made without a query."""
    if any(map(_holds_plain_result, folders)):
        whole = output.resolve()
        instead = whole.parent / f"{whole.name.removesuffix('.keyclip')}-query"
        detail = f"{output} holds a result made without a query. Give the query its own folder, such as {instead}"
        raise KeyclipError("bad_output", f"{detail}.")


def _holds_plain_result(folder: OutputFolder) -> bool:
    with folder.locked():
        summary = stored_summary(folder.path)
        # Not every manifest has the mark, and only a query has this stage.
        if folder.is_by_query or (summary and "match" in summary.timings_s):
            return False
        return any((folder.path / name).is_file() for name in folder.written)


def store_result(
    folder: OutputFolder, summary: Summary, options: Options, read: Read, made_from: str, video_hashes: Sequence[str]
) -> Path | None:
    """Only a new cut of the same videos replaces clips. Returns where the earlier result was moved to, if it was."""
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
            is_query_over_plain = options.query and _holds_plain_result(folder)
            kept_in = None if is_new_cut and not is_query_over_plain else folder.unused_place()
        folder.write(summary.files, read, made_from, video_hashes, kept_in, is_by_query=bool(options.query))
        keep_sentences(folder, options, video_hashes)
    return kept_in


def _descriptions(summary: Summary) -> set[tuple[str, float]]:
    """All that tells videos apart where a manifest has no hashes."""
    return {(video.name, video.duration_s) for video in summary.videos}
