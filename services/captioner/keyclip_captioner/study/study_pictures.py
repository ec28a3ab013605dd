"""The pictures of a decoding study, and what a right caption of each names."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from keyclip.errors import KeyclipError
from keyclip.schemas.source import display_name
from keyclip.schemas.summary import SUMMARY_FILE, Summary
from keyclip_captioner.picture_reader import read_picture
from keyclip_captioner.word_splitting import split_words


@dataclass(frozen=True)
class StudyPicture:
    picture: Path
    source: str
    """The name of the video that the picture is from, or else its own."""
    subjects: tuple[str, ...]

    def is_named_in(self, caption: str) -> bool | None:
        """By whole words, or their English plurals: "cars" names a car, and "carpet" does not."""
        if not self.subjects:
            return None
        return any(
            f" {_spaced(subject)}{plural} " in f" {_spaced(caption)} "
            for subject in self.subjects
            for plural in ("", "s", "es", "'s")
        )


def find_study_pictures(inputs: Sequence[Path], subjects_file: Path | None) -> list[StudyPicture]:
    subjects = _read_subjects(subjects_file) if subjects_file else {}
    found = dict(pair for path in inputs for pair in _pictures(path))
    if not found:
        raise _invalid("These results have no keyframes with anything in them.")
    samples = []
    for picture, source in found.items():
        try:
            read_picture(picture)  # A bad one should not end the study halfway.
        except KeyclipError as error:
            raise _invalid(f"{error.detail} Name pictures, or folders that `keyclip summarize` wrote.") from None
        choices = subjects.get(source, {()})
        if len(choices) > 1:
            raise _invalid(f"{subjects_file} gives different subjects to files that are named {source}.")
        samples.append(StudyPicture(picture, source, *choices))
    if subjects_file and not any(sample.subjects for sample in samples):
        raise _invalid(f"{subjects_file} has a subject for none of these files, such as {samples[0].source}.")
    return samples


def _pictures(path: Path) -> Iterator[tuple[Path, str]]:
    if not path.is_dir():
        yield path, display_name(path.name)
        return
    try:
        summary = Summary.model_validate_json((path / SUMMARY_FILE).read_bytes())
    except FileNotFoundError, ValidationError:
        raise _invalid(f"{path} is not a result of `keyclip summarize`. Name those, or pictures.") from None
    for clip in summary.clips:
        if clip.keyframe and not clip.keyframe.blank:
            yield path / clip.keyframe.path, summary.videos[clip.video].name


def _read_subjects(path: Path) -> dict[str, set[tuple[str, ...]]]:
    """By file name, as that is all that a summary knows of its video."""
    try:
        text = path.read_text(encoding="utf-8-sig").strip("\n")
    except UnicodeDecodeError:
        raise _invalid(f"{path} is not UTF-8 text. Save it as that.") from None
    rows = csv.DictReader(io.StringIO(text), delimiter=max("\t,;", key=text.partition("\n")[0].count), restval="")
    rows.fieldnames = [name.strip().casefold() for name in rows.fieldnames or ()]
    if not {"file", "subject"} <= set(rows.fieldnames):
        raise _invalid(f"The first row of {path} must name the columns `file` and `subject`.")
    subjects: dict[str, set[tuple[str, ...]]] = {}
    for row in rows:
        if any(row.get(None, ())) or "," in row["subject"] or ";" in row["subject"]:
            raise _invalid(f"{path}, row {rows.line_num}: put | between a file's subjects, as in cat|kitten.")
        if words := tuple(sorted(filter(None, map(_spaced, row["subject"].split("|"))))):
            subjects.setdefault(display_name(row["file"].strip()), set()).add(words)
    return subjects


def _spaced(text: str) -> str:
    return " ".join(split_words(text)).casefold()


def _invalid(detail: str) -> KeyclipError:
    return KeyclipError("invalid_dataset", detail)
