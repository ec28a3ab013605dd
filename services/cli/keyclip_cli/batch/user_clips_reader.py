"""Reads the CSV that --clips names."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from pydantic import ValidationError

from keyclip.errors import describe_invalid
from keyclip.options import MOST_CLIPS, ClipEdit
from keyclip.schemas.label_file_reader import Label, label_error, read_labels
from keyclip.text_cleaning import excerpt, one_line


def read_clips(path: Path, video_names: Sequence[str]) -> list[dict[str, object]]:
    if not (labels := read_labels(path)):
        raise label_error(path, None, "it lists no clip.")
    if len(labels) > MOST_CLIPS:
        raise label_error(path, None, f"it lists {len(labels):,} clips, and the limit is {MOST_CLIPS:,}.")
    clips: list[dict[str, object]] = []
    for label in labels:
        if re.search("[\udc80-\udcff]", label.caption + label.video):
            raise label_error(path, label.row, "its text is not UTF-8. Save the file as UTF-8 CSV.")
        # The mark that keeps a spreadsheet from reading text as a formula.
        caption = re.sub(r"^'(?=[=+@-])", "", one_line(label.caption))
        video = _video_index(path, label, video_names)
        clips.append({"video": video, "start_s": label.start_s, "end_s": label.end_s, "caption": caption})
        try:
            ClipEdit.model_validate(clips[-1])
        except ValidationError as error:
            raise label_error(path, label.row, describe_invalid(error)) from None
    return clips


def _video_index(path: Path, label: Label, names: Sequence[str]) -> int:
    if len(names) == 1 and not label.video:
        return 0
    if re.fullmatch(r"\d{1,9}", label.video) and int(label.video) < len(names):
        return int(label.video)
    wanted = label.video.casefold()
    fitting = [
        index for index, name in enumerate(names) if wanted in (name.casefold(), PurePosixPath(name.casefold()).name)
    ]
    if len(fitting) != 1:
        cause = (
            f"video is `{excerpt(label.video)}`. Give one video's file name, such as {names[0]}, or its number from 0."
        )
        raise label_error(path, label.row, cause)
    return fitting[0]
