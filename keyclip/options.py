"""What a user may ask of one job. The command line, the API and the client share these."""

import json
import os
import re
from collections.abc import Collection, Mapping
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from keyclip.cameras.object_names import read_object_names
from keyclip.cameras.time_zones import iso_time, zone_name
from keyclip.cameras.zones import read_zones
from keyclip.errors import KeyclipError, describe_invalid
from keyclip.export_registry import EXPORTS
from keyclip.language_codes import language_code
from keyclip.text_cleaning import one_line, printable
from keyclip.transcripts.sentence_edits import MOST_SENTENCE_EDITS, SentenceEdit, edits_after, from_json

DEFAULT_SHARE = 0.15
DEFAULT_LENGTH_RANGE_S = (5.0, 300.0)
DEFAULT_CLIP_RANGE_S = (5, 10)
DEFAULT_RECAP_S = 120
MOST_CLIPS = 5000
MOST_VIDEOS = 1500
"""A day of one-minute files, even as summer time ends."""
NO_TRANSCRIPT = ("none",)
NO_CAPTION = "-"
"""What a user gives as a clip's caption to have none."""

_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?)\s*(%|s)?")
_LENGTHS = ("duration", "max_clips", "min_clip", "max_clip")
_WAYS_TO_CHOOSE = (*_LENGTHS, "preset", "query", "only")
_SHORTEST_EDIT_S = 0.001
_DASHES = (NO_CAPTION, "\N{EN DASH}", "\N{EM DASH}")

Sampling = Literal["auto", "full"]
Aspect = Literal["9:16", "1:1", "4:5", "16:9"]
EXPORT_CHOICES = f"{', '.join(EXPORTS)}, or all"
ExportName = Annotated[str, Field(json_schema_extra={"enum": list(EXPORTS)})]
Zones = Annotated[tuple[str, ...], BeforeValidator(read_zones)]
Line = Annotated[str | None, Field(max_length=1000), AfterValidator(lambda text: one_line(text or "") or None)]


class ClipEdit(BaseModel):
    """A clip that the user chose. Other fields are ignored, so that a result's clips can be sent back."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, json_schema_serialization_defaults_required=True)

    video: Annotated[int, Field(ge=0)] = 0
    start_s: Annotated[float, Field(ge=0, le=1e9)]
    end_s: Annotated[float, Field(le=1e9)]
    caption: Annotated[
        str | None,
        Field(
            max_length=1000,
            description="Your own words, or `-` for no caption. Left out, earlier ones stay. Empty withdraws them.",
        ),
        AfterValidator(lambda text: text and one_line(text)),
    ] = None
    own_caption: Annotated[bool, Field(description="False on a result's clip whose caption is the model's.")] = True

    @model_validator(mode="before")
    @classmethod
    def _read_removal(cls, given: object) -> object:
        """A result's clip that comes back without its caption stays so. Editors turn a typed hyphen into a dash."""
        if not isinstance(given, Mapping):
            return given
        caption = given.get("caption")
        is_removed = given.get("caption_removed") is True if caption is None else str(caption).strip() in _DASHES
        return {**given, "caption": NO_CAPTION, "own_caption": True} if is_removed else given

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.end_s - self.start_s < _SHORTEST_EDIT_S / 2:
            raise ValueError("end_s must be after start_s")
        return self


class Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, json_schema_serialization_defaults_required=True
    )

    preset: Literal["highlights", "events", "recap"] = "highlights"
    duration: Annotated[str | None, Field(description="Seconds (`60`), a share (`15%`) or `auto`.")] = None
    max_clips: Annotated[int | None, Field(ge=1)] = None
    min_clip: Annotated[int | None, Field(ge=1, le=86_400, description="Whole seconds.")] = None
    max_clip: Annotated[int | None, Field(ge=1, le=86_400, description="Whole seconds.")] = None
    captions: bool = True
    beam_width: Annotated[int, Field(ge=1, le=10, description="1 is greedy decoding.")] = 1
    compare_greedy: Annotated[bool, Field(description="Also give each clip a `greedy_caption`.")] = False
    transcribe: Annotated[
        bool | None, Field(description="Whether clips follow the speech. By default they do if it is mostly speech.")
    ] = None
    transcript: Annotated[
        tuple[Annotated[str, Field(max_length=4096)], ...],
        Field(
            max_length=MOST_VIDEOS,
            description="Each video's .vtt or .srt, or `none` to pass over those that are found.",
        ),
    ] = ()
    vocabulary: Annotated[Line, Field(description="Names and rare words that are said, with commas between.")] = None
    sentences: Annotated[
        tuple[SentenceEdit, ...],
        Field(max_length=MOST_SENTENCE_EDITS, fail_fast=True, description="Your corrections. In a form, as JSON."),
        BeforeValidator(from_json),
    ] = ()
    language: Annotated[
        str | None,
        Field(max_length=35, description="Of the speech, as in `en`. By default it is detected."),
        AfterValidator(language_code),
    ] = None
    audio_track: Annotated[
        int | None, Field(ge=1, description="Counted from 1. By default, the tracks that belong together are mixed.")
    ] = None
    sampling: Annotated[
        Sampling,
        Field(description="`auto` decodes the picture densely only where that matters, and `full` everywhere."),
    ] = "auto"
    order: Annotated[
        Literal["recorded", "given"], Field(description="Of several videos. `recorded` needs each to state its time.")
    ] = "recorded"
    zone: Annotated[
        Zones,
        Field(description="Only what happens here counts: `left,top,right,bottom`, or `x,y` corners, from 0 to 1."),
    ] = ()
    ignore: Annotated[Zones, Field(description="What happens here does not count. As `zone`.")] = ()
    only: Annotated[
        tuple[str, ...],
        Field(description="Keep the events in which one of these moves, as in `person,car`."),
        BeforeValidator(read_object_names),
    ] = ()
    start_time: Annotated[
        str | None,
        Field(description="When the video starts, in ISO 8601. By default, its name or its metadata tells."),
        BeforeValidator(iso_time),
    ] = None
    time_zone: Annotated[
        str | None,
        Field(max_length=64, description="Of the camera, as in `Europe/Berlin`. By default, that of this machine."),
        AfterValidator(zone_name),
    ] = None
    query: Annotated[Line, Field(description="Keep only what matches these words, the best match first.")] = None
    clips: Annotated[
        Annotated[tuple[ClipEdit, ...], Field(min_length=1, max_length=MOST_CLIPS, fail_fast=True)] | None,
        Field(description="Your own. In a form, as JSON."),
    ] = None
    reel: bool = True
    aspect: Annotated[
        Aspect | None, Field(description="Of the reel and clips, cropped around the subject. By default the source's.")
    ] = None
    burn_subtitles: Annotated[bool, Field(description="Draw what is said into the picture.")] = False
    level: Annotated[bool, Field(description="Bring every clip to the same loudness.")] = True
    mute: Annotated[bool, Field(description="Leave out the clips' own sound.")] = False
    music: Annotated[str | None, Field(max_length=4096, description="A sound file to lay under the reel.")] = None
    export: Annotated[tuple[ExportName, ...], Field(description="In a form, with commas between them, or `all`.")] = ()
    media_root: Annotated[
        str | None,
        Field(max_length=4096, description="The folder in which an editor will find the videos."),
        AfterValidator(lambda text: text and printable(text)),
    ] = None

    @model_validator(mode="before")
    @classmethod
    def _imply_events(cls, given: object) -> object:
        """Whoever names objects or zones wants events, unless they ask for something else."""
        if isinstance(given, Mapping) and given.get("preset", "highlights") == "highlights":
            has_zones = given.get("zone") or given.get("ignore")
            if given.get("only") or (has_zones and not any(map(given.get, (*_LENGTHS, "query", "clips")))):
                return {**given, "preset": "events"}
        return given

    @field_validator("clips", mode="before")
    @classmethod
    def _read_json(cls, given: object) -> object:
        try:
            return json.loads(given) if isinstance(given, str) else given
        except ValueError, RecursionError:
            raise ValueError('give JSON, as in [{"start_s": 1.5, "end_s": 7}]') from None

    @field_validator("transcript", mode="before")
    @classmethod
    def _read_paths(cls, given: object) -> object:
        """In a list, None keeps the place of a video that has none."""
        listed = given if isinstance(given, list | tuple) else [given]
        paths = [os.fsdecode(path) if isinstance(path, os.PathLike) else path or "" for path in listed]
        return paths if any(paths) else ()

    @field_validator("music", mode="before")
    @classmethod
    def _read_path(cls, given: object) -> object:
        return os.fsdecode(given) if isinstance(given, os.PathLike) else given or None

    @field_validator("export", mode="before", json_schema_input_type=tuple[ExportName, ...] | Literal["all"])
    @classmethod
    def _read_exports(cls, given: object) -> object:
        listed = ",".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
        names = set(listed.lower().replace(",", " ").split())
        if names - {"all", *EXPORTS}:
            raise ValueError(f"choose from {EXPORT_CHOICES}")
        return tuple(name for name, export in EXPORTS.items() if name in names or ("all" in names and export.is_in_all))

    @field_validator("duration")
    @classmethod
    def _normalise_duration(cls, typed: str | None) -> str | None:
        if typed is None:
            return None
        text = typed.strip().lower()
        if text == "auto":
            return text
        match = _DURATION.fullmatch(text)
        if not match or not (0 < float(match[1]) <= 100 if match[2] == "%" else float(match[1]) >= 1):
            raise ValueError("give seconds from 1 up (60), a share up to 100% (15%), or auto")
        return match[1] + ("%" if match[2] == "%" else "")

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.min_clip and self.max_clip and self.min_clip > self.max_clip:
            raise ValueError("min_clip must not exceed max_clip")
        if self.preset == "events" and any(getattr(self, name) for name in _LENGTHS):
            asked = "only" if self.only else "the events preset"
            raise ValueError(f"{asked} keeps every event whole: leave out the length and clip options")
        if self.preset == "recap":
            if self.duration == "auto" or self.max_clips or self.min_clip or self.max_clip or self.query:
                raise ValueError("a recap shows every event: give it a length, and no query or clip options")
            if self.aspect or self.music or self.burn_subtitles:
                raise ValueError("a recap has the camera's shape and no sound: leave out aspect, music and subtitles")
            if self.may_follow_speech:
                raise ValueError("a recap has no sound: leave out the speech options")
        if self.clips and self.model_dump(exclude_defaults=True).keys() & _WAYS_TO_CHOOSE:
            raise ValueError("your own clips are kept as they are: leave out the length, preset and query")
        return self

    @property
    def keeps_events(self) -> bool:
        return self.preset != "highlights"

    @property
    def shows_clock(self) -> bool:
        """In subtitles. A phone's video has a clock too, which nobody wants over it."""
        return self.keeps_events or self.start_time is not None

    @property
    def wants_all_exports(self) -> bool:
        """Who asks for every export wants those that apply, and no warning of the rest."""
        return all(name in self.export for name, export in EXPORTS.items() if export.is_in_all)

    @property
    def writes_event_table(self) -> bool:
        return "events" in self.export and (self.keeps_events or not self.wants_all_exports)

    @property
    def writes_clips(self) -> bool:
        """Each as a file of its own."""
        return "clips" in self.export or self.writes_event_table

    @property
    def renders(self) -> bool:
        return self.reel or self.writes_clips

    @property
    def transcript_files(self) -> tuple[str, ...]:
        return () if self.transcript == NO_TRANSCRIPT else self.transcript

    @property
    def looks_for_transcripts(self) -> bool:
        """Beside a video, and in its subtitle tracks."""
        return self.transcribe is not False and self.transcript != NO_TRANSCRIPT

    @property
    def insists_on_speech(self) -> bool:
        """Whoever names a language or a vocabulary, or asks for subtitles, wants the words, however few there are."""
        is_implied = bool(self.language or self.vocabulary or self.burn_subtitles)
        return is_implied if self.transcribe is None else self.transcribe

    @property
    def may_follow_speech(self) -> bool:
        is_left_to_detector = self.transcribe is None and not self.keeps_events
        return is_left_to_detector or self.insists_on_speech or bool(self.transcript_files)

    @property
    def seeks_exact_cuts(self) -> bool:
        """Near the edges of clips. The user's own stay where they are."""
        return self.sampling == "auto" and not self.clips

    @property
    def needs_media_root(self) -> bool:
        """Whether an export points at the originals. Otherwise a server need not learn where they lie."""
        return any(EXPORTS[name].needs_media_root for name in self.export)

    @property
    def clip_range_s(self) -> tuple[int, int]:
        """The shortest and longest clip. A default bound gives way to a stated one."""
        shortest_s, longest_s = DEFAULT_CLIP_RANGE_S
        shortest_s = self.min_clip or min(shortest_s, self.max_clip or shortest_s)
        return shortest_s, self.max_clip or max(longest_s, shortest_s)

    @property
    def counted_clips_s(self) -> float:
        """Whoever states a number of clips and their least length, but no total, wants room for that many."""
        if self.duration or not (self.max_clips and self.min_clip):
            return 0
        return self.max_clips * sum(self.clip_range_s) / 2

    def budget_s(self, video_s: float) -> float:
        """The most that the clips may last together, for any `duration` but `auto`."""
        if self.duration is None and self.preset == "recap":
            return DEFAULT_RECAP_S
        if self.duration is None:
            least_s, most_s = DEFAULT_LENGTH_RANGE_S
            return max(min(DEFAULT_SHARE * video_s, most_s), least_s, self.clip_range_s[0], self.counted_clips_s)
        if self.duration.endswith("%"):
            return video_s * float(self.duration[:-1]) / 100
        return float(self.duration)


def aspect_ratio(aspect: Aspect) -> float:
    """Width over height."""
    width, height = aspect.split(":")
    return int(width) / int(height)


def only_declared(values: Mapping[str, object], names: Collection[str]) -> Options:
    """Options for a step. Reading any but these raises AttributeError, so none can be missing from the step's key."""
    options = Options.model_validate(values)
    for name in Options.model_fields.keys() - names:
        del options.__dict__[name]
    return options


def parse_options(fields: Mapping[str, object]) -> Options:
    """Options from what a user typed. Empty fields count as left out."""
    try:
        return Options.model_validate({name: value for name, value in fields.items() if value not in (None, "")})
    except ValidationError as error:
        raise KeyclipError("invalid_option", describe_invalid(error)) from None


def revise_options(options: Options, changes: Mapping[str, object]) -> Options:
    """For a re-cut. An empty change resets its option, and a new way of choosing clips replaces the old one."""
    given = {name for name, value in changes.items() if value not in (None, "")}
    stays_recap = changes.get("preset", options.preset) == "recap" and given.intersection(_LENGTHS) <= {"duration"}
    outdated = {
        *(_WAYS_TO_CHOOSE if "clips" in given else ()),
        *(("clips",) if given.intersection(_WAYS_TO_CHOOSE) else ()),
        *(("preset", "only") if given.intersection(_LENGTHS) and not stays_recap else ()),
        *(("only",) if changes.get("preset") == "highlights" else ()),
        *(
            _LENGTHS
            if changes.get("preset") in ("events", "recap") or (changes.get("only") and not stays_recap)
            else ()
        ),
        *(("query",) if changes.get("preset") == "recap" else ()),
    }
    if "sentences" in given:  # They add up.
        new = parse_options({"sentences": changes["sentences"]}).sentences
        changes = {**changes, "sentences": edits_after(options.sentences, new)}
    return parse_options({**options.model_dump(exclude=outdated), **changes})


def without_video(options: Options, gone: int) -> Options:
    """For the same job less one of its videos. The others keep their transcripts and corrected sentences."""
    sentences = tuple(
        edit.model_copy(update={"video": edit.video - (edit.video > gone)})
        for edit in options.sentences
        if edit.video != gone
    )
    paths = tuple(path for index, path in enumerate(options.transcript_files) if index != gone)
    transcript = (paths if any(paths) else ()) if options.transcript_files else options.transcript
    return options.model_copy(update={"sentences": sentences, "transcript": transcript})
