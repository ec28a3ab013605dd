"""Keeps the user's corrected sentences beside a result, so that later cuts into the same folder have them too."""

from collections.abc import Callable, Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from keyclip.errors import KeyclipError, describe_invalid
from keyclip.options import Options
from keyclip.storage.blobs import whole_file
from keyclip.storage.output_folder import OutputFolder
from keyclip.transcripts.sentence_edits import SentenceEdit, edits_after

SENTENCES_FILE = "corrected-sentences.json"


class KeptSentences(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    version: Literal[1] = Field(default=1, alias="schema")
    videos: dict[str, list[SentenceEdit]]
    """By each video's SHA-256, so that they hold whatever it is called or combined with."""


def with_kept_sentences(options: Options, folder: OutputFolder, video_hashes: Callable[[], Sequence[str]]) -> Options:
    """The options with the corrections that the folder has for these videos, under any new ones."""
    if not (kept := _read(folder).videos):
        return options
    earlier = [
        edit.model_copy(update={"video": index})
        for index, sha256 in enumerate(video_hashes())
        for edit in kept.get(sha256, [])
    ]
    return options.model_copy(update={"sentences": edits_after(earlier, options.sentences)})


def keep_sentences(folder: OutputFolder, options: Options, video_hashes: Sequence[str]) -> None:
    """The file is the user's, and in no manifest: no later result removes it, and they may edit it."""
    before = _read(folder).videos
    videos = before | {sha256: list[SentenceEdit]() for sha256 in video_hashes}
    for edit in edits_after([], options.sentences):
        videos[video_hashes[edit.video]].append(edit.model_copy(update={"video": 0}))
    if (videos := {sha256: edits for sha256, edits in videos.items() if edits}) != before:
        without_index = {"videos": {"__all__": {"__all__": {"video"}}}}
        with whole_file(folder.path / SENTENCES_FILE) as file:
            file.write(KeptSentences(videos=videos).model_dump_json(indent=1, exclude=without_index).encode())


def _read(folder: OutputFolder) -> KeptSentences:
    path = folder.path / SENTENCES_FILE
    try:
        return KeptSentences.model_validate_json(path.read_bytes().decode("utf-8-sig", errors="replace"))
    except FileNotFoundError, NotADirectoryError:
        return KeptSentences(videos={})
    except ValidationError as error:
        raise KeyclipError("bad_output", f"{path} cannot be read. {describe_invalid(error)}") from None
