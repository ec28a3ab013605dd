"""Cuts hits into a reel, by an ordinary job with the hits as its clips."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from keyclip.errors import file_errors_translated
from keyclip.options import ClipEdit, Options, parse_options
from keyclip.schemas.summary import Summary
from keyclip.storage.output_folder import OutputFolder, Read
from keyclip.storage.result_replacement import check_room_for_query, check_room_for_result, store_result

# A search's result is stored as a query's is, and so never takes the place of a summary.
_AS_A_QUERY = Options(query="search")


def reel_options(hits: Iterable[ClipEdit], **others: object) -> Options:
    """The best first. What is both seen and said is two hits, and becomes one clip."""
    clips: list[ClipEdit] = []
    for hit in hits:
        places = [place for place, clip in enumerate(clips) if _overlap(clip, hit)]
        joined = [hit, *(clips.pop(place) for place in reversed(places))]
        start_s, end_s = min(clip.start_s for clip in joined), max(clip.end_s for clip in joined)
        clips.insert(places[0] if places else len(clips), ClipEdit(video=hit.video, start_s=start_s, end_s=end_s))
    return parse_options({"clips": clips, "captions": False, "order": "given", **others})


class ReelFolder:
    """Making one refuses, before any work, a folder that the reel could not go into."""

    def __init__(self, path: Path) -> None:
        self.path, self._folder = path, OutputFolder(path)
        with file_errors_translated():
            check_room_for_result(self._folder, _AS_A_QUERY)
            check_room_for_query(path, [self._folder])

    def store(self, summary: Summary, read: Read, video_hashes: Sequence[str] = ()) -> list[str]:
        """Returns what the user should be told."""
        with file_errors_translated():
            kept_in = store_result(self._folder, summary, _AS_A_QUERY, read, "", video_hashes)
        return summary.warnings + [f"The result that was in {self.path} is now in {kept_in}"] * bool(kept_in)


def _overlap(first: ClipEdit, second: ClipEdit) -> bool:
    return first.video == second.video and first.start_s < second.end_s and second.start_s < first.end_s
