"""Every row names a function that takes exactly what the row declares, in the types that earlier rows write."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from pkgutil import resolve_name
from types import NoneType
from typing import BinaryIO, get_args, get_origin

import pytest

from keyclip.caption_corrections import Correction
from keyclip.errors import Failure
from keyclip.media.deadline import OpenVideo
from keyclip.media.video_info import Span
from keyclip.models.registry import MODELS
from keyclip.options import Options, only_declared
from keyclip.pipeline.artifact_serialization import artifact_type
from keyclip.pipeline.step import Part
from keyclip.pipeline.table import STEPS
from keyclip.schemas.segment import RecapSegment, Segment
from keyclip.schemas.source import Source
from keyclip.schemas.speech_source import TranscriptContent
from keyclip.schemas.subjects import SubjectSearch
from keyclip.settings import Settings
from keyclip.storage.blobs import Writable
from keyclip.storage.result_file_store import ResultFiles
from keyclip.transcripts.sentence_edits import SentenceEdit

each_step = pytest.mark.parametrize("step", STEPS, ids=lambda step: step.name)

VIDEO_VALUES = {"video_file": OpenVideo, "source": Source}
OWN_LISTS = {"transcript_files": list[TranscriptContent], "sentence_edits": list[SentenceEdit]}
JOB_VALUES = {"job_name": str, "left_out": list[Failure], "corrections": list[Correction], "timings": dict[str, float]}
JOB_VALUES |= {"music_file": OpenVideo} | OWN_LISTS


def written_types(step):
    returned = inspect.signature(resolve_name(step.function)).return_annotation
    if step.batch_size:
        assert get_origin(returned) is Iterator
        (returned,) = get_args(returned)
    types = get_args(returned) if len(step.writes) > 1 else [returned] if returned else []
    return dict(zip(step.writes, types, strict=True)) | dict.fromkeys(step.streams, BinaryIO)


def writers(artifact, reader):
    found = [step for step in STEPS[: STEPS.index(reader)] if artifact in step.outputs]
    assert found, f"No step before {reader.name} writes {artifact}."
    return found


def is_several(scope, reader):
    """Whether the reader gets a mapping of what is written in this scope."""
    narrowness = ["job", "video", "item"].index
    return scope != "job" and (reader.batch_size is not None or narrowness(scope) > narrowness(reader.scope))


def model_type(name):
    loader = resolve_name(MODELS[name].load)
    return loader if inspect.isclass(loader) else inspect.signature(loader).return_annotation


@each_step
def test_a_function_reads_the_types_that_are_written(step):
    parameters = inspect.signature(resolve_name(step.function)).parameters.values()
    positional = [parameter for parameter in parameters if parameter.kind is parameter.POSITIONAL_OR_KEYWORD]
    for name, parameter in zip(step.reads, positional, strict=True):
        if name in JOB_VALUES:
            given = [("job", JOB_VALUES[name])]
        elif name in VIDEO_VALUES:
            given = [("video", VIDEO_VALUES[name])]
        else:
            given = [(writer.scope, written_types(writer)[name]) for writer in writers(name, step)]
        assert given, f"no earlier step writes {name}"
        for scope, schema in given:
            assert artifact_type(parameter.annotation) == schema, name
            assert (get_origin(parameter.annotation) is Mapping) == is_several(scope, step), name
    assert list(written_types(step)) == list(step.outputs)


@each_step
def test_a_function_takes_just_the_keywords_that_its_row_declares(step):
    declared = {name: model_type(name) for name in step.models} | dict.fromkeys(step.streams, Writable)
    declared |= {"options": Options} if step.options else {}
    declared |= {"results": ResultFiles} if step.writes_results else {}
    declared |= {"parts": Sequence[Part]} if step.batch_size else {}
    parameters = inspect.signature(resolve_name(step.function)).parameters.values()
    keywords = {each.name: each.annotation for each in parameters if each.kind is each.KEYWORD_ONLY}
    if step.scope == "item" and not step.batch_size:
        assert keywords.pop("item") in (int, Span, SubjectSearch, Segment | RecapSegment)
    assert keywords == declared
    assert set(step.options) <= set(Options.model_fields)
    assert step.function.startswith(f"keyclip_{step.service}.")


@each_step
def test_a_fan_out_and_scratch_artifacts_fit_their_step(step):
    if step.fan_out:
        assert writers(step.fan_out.artifact, step)
        for writer in writers(step.fan_out.artifact, step):
            assert artifact_type(step.fan_out.schema) == written_types(writer)[step.fan_out.artifact]
    assert step.fan_out or step.scope != "item"
    assert set(step.scratch) <= set(step.outputs)
    assert not (step.streams and step.batch_size)


def test_an_argument_that_an_option_can_leave_out_may_be_none():
    least = Options(captions=False, reel=False)
    for step in (step for step in STEPS if step.when(least)):
        parameters = inspect.signature(resolve_name(step.function)).parameters.values()
        for name, parameter in zip(step.reads, parameters, strict=False):
            if name not in VIDEO_VALUES | JOB_VALUES and not any(writer.when(least) for writer in writers(name, step)):
                assert get_origin(parameter.annotation) is Mapping or NoneType in get_args(parameter.annotation)


def test_names_are_distinct_and_every_option_and_model_has_a_use():
    assert len({step.name for step in STEPS}) == len(STEPS)
    assert {name for step in STEPS for name in step.models} == set(MODELS)
    assert {entry.setting for entry in MODELS.values()} <= set(Settings.model_fields)
    # `captions` only says which steps run.
    assert {name for step in STEPS for name in step.options} == set(Options.model_fields) - {"captions"}


def test_a_step_cannot_read_an_option_that_it_does_not_declare():
    options = only_declared({"beam_width": 3}, ["beam_width"])
    assert options.beam_width == 3
    with pytest.raises(AttributeError, match="query"):
        _ = options.query
