"""Reads the CSV of a user's own clips, or of their corrected sentences."""

import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, ValidationError

from keyclip.errors import describe_invalid
from keyclip.local_video_paths import LocalVideo, absolute
from keyclip.options import MOST_CLIPS, ClipEdit
from keyclip.schemas.label_file_reader import Label, label_error, read_labels
from keyclip.text_cleaning import excerpt, one_line
from keyclip.transcripts.sentence_edits import MOST_SENTENCE_EDITS, SentenceEdit


def read_clips(path: Path, videos: Sequence[LocalVideo]) -> list[dict[str, object]]:
    return _read_rows(path, videos, ClipEdit, "clip", "caption", MOST_CLIPS)


def read_sentences(path: Path, videos: Sequence[LocalVideo]) -> list[dict[str, object]]:
    return _read_rows(path, videos, SentenceEdit, "sentence", "text", MOST_SENTENCE_EDITS)


def _read_rows(
    path: Path, videos: Sequence[LocalVideo], schema: type[BaseModel], noun: str, words_column: str, most: int
) -> list[dict[str, object]]:
    if not (labels := read_labels(path, words_column)):
        raise label_error(path, None, f"it lists no {noun}.")
    if len(labels) > most:
        raise label_error(path, None, f"it lists {len(labels):,} {noun}s, and the limit is {most:,}.")
    clips: list[dict[str, object]] = []
    # Thousands of rows can name the same few of a thousand videos.
    indexes: dict[str, int] = {}
    for label in labels:
        if re.search("[\udc80-\udcff]", label.caption + label.video):
            raise label_error(path, label.row, "its text is not UTF-8. Save the file as UTF-8 CSV.")
        # The mark that keeps a spreadsheet from reading text as a formula.
        caption = re.sub(r"^'(?=[=+@-])", "", one_line(label.caption))
        if label.video not in indexes:
            indexes[label.video] = _video_index(path, label, videos)
        video = indexes[label.video]
        clips.append({"video": video, "start_s": label.start_s, "end_s": label.end_s, words_column: caption})
        try:
            schema.model_validate(clips[-1])
        except ValidationError as error:
            raise label_error(path, label.row, describe_invalid(error)) from None
    return clips


def _video_index(path: Path, label: Label, videos: Sequence[LocalVideo]) -> int:
    if len(videos) == 1 and not label.video:
        return 0
    if re.fullmatch(r"\d{1,9}", label.video) and int(label.video) < len(videos):
        return int(label.video)
    fitting = _fitting_videos(label.video, videos)
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        advice = (
            f", which is ambiguous: {len(fitting)} videos fit. Give more of its path, such as {videos[fitting[0]].name}"
        )
    else:
        advice = f". Give one video's file name or path, such as {videos[0].name}"
    raise label_error(path, label.row, f"video is `{excerpt(label.video)}`{advice}, or its number from 0.")


def _fitting_videos(typed: str, videos: Sequence[LocalVideo]) -> list[int]:
    """A whole path, or one from the shared folder, comes before an ending, as it can end another path too."""
    path, folded = absolute(Path(typed)), Path(typed).as_posix().casefold()
    return (
        [index for index, video in enumerate(videos) if absolute(video.path) == path]
        or [index for index, video in enumerate(videos) if video.name.casefold() == folded]
        or [index for index, video in enumerate(videos) if str(absolute(video.path)).casefold().endswith(f"/{folded}")]
    )
