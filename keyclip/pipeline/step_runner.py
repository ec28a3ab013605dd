"""Runs one service's tasks: loads what a step declares, calls its function, and stores what it returns."""

import ctypes
import gc
import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from functools import partial
from io import IOBase
from pkgutil import resolve_name
from typing import Any, get_origin

from keyclip.models.registry import MODELS, fetch_model, load_model
from keyclip.options import only_declared
from keyclip.pipeline.artifact_serialization import json_adapter, load_argument, to_bytes
from keyclip.pipeline.failure_messages import as_failure
from keyclip.pipeline.recipe import Recipe, recipe_of
from keyclip.pipeline.step import Step
from keyclip.pipeline.table import STEPS, STEPS_BY_NAME
from keyclip.pipeline.task import Outcome, Task
from keyclip.schemas.job import Service
from keyclip.schemas.source import StoredFile, TranscriptFile
from keyclip.schemas.speech_source import TranscriptContent
from keyclip.schemas.summary import Summary
from keyclip.settings import Settings, limit_library_threads
from keyclip.storage.job_storage import JobStorage
from keyclip.storage.result_file_store import ResultFiles
from keyclip.transcripts.cues import MOST_TRANSCRIPT_BYTES


def models_of(service: Service) -> list[str]:
    return list(dict.fromkeys(name for step in STEPS if step.service == service for name in step.models))


def fetch_models(service: Service, settings: Settings) -> None:
    """Download and check what a service needs to start. Quick once that is cached, as it imports no ML framework."""
    for name in models_of(service):
        fetch_model(name, settings)


class StepRunner:
    def __init__(self, service: Service, storage: JobStorage) -> None:
        self.service, self._storage = service, storage
        limit_library_threads()
        # Waiting threads of OpenBLAS, and of PyTorch's OpenMP, would spin on cores that other steps need.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        os.environ.setdefault("GOMP_SPINCOUNT", "2000")
        self.recipe: Recipe = {}
        self._loaded: set[str] = set()
        self.load_error: Exception | None = None
        gc.disable()  # Loading makes a million objects that all stay, and the collector would keep walking them.
        self.load()
        gc.freeze()
        gc.enable()

    def load(self) -> None:
        """Ready every step but those whose models wait for their first use."""
        self._refresh_recipe()
        try:
            for step in STEPS:
                if step.service == self.service and not any(MODELS[name].is_lazy for name in step.models):
                    resolve_name(step.function)
                    self._models(step)
            self.load_error = None
        except Exception as error:  # Kept for the jobs to report. Raised here, it would only restart the process.
            self.load_error = error

    def run(self, task: Task, on_artifact: Callable[[object], object] = lambda _artifact: None) -> Outcome:
        """An error becomes the job's failure."""
        self._refresh_recipe()
        if not task.fits(self.recipe):
            return Outcome(other_recipe=self.recipe)
        try:
            if self.load_error:
                self.load()
            if self.load_error:
                raise self.load_error
            return self._run(STEPS_BY_NAME[task.step], task, on_artifact)
        except Exception as error:
            return Outcome(failure=task.blame(as_failure(error, task.job_id, task.step)))
        finally:
            _give_back_memory()

    def _run(self, step: Step, task: Task, on_artifact: Callable[[object], object]) -> Outcome:
        # Another job on the same video may have got there since this one was planned.
        output_keys = (key for keys in task.output_keys for key in keys.values())
        if step.scope != "job" and not step.writes_results and all(map(self._storage.has_artifact, output_keys)):
            return Outcome()
        function, outcome = resolve_name(step.function), Outcome()
        with ExitStack() as files:
            returned = function(
                *self._inputs(function, step, task, files), **self._keywords(function, step, task, files)
            )
            for keys, artifacts in zip(task.output_keys, _by_part(step, returned), strict=True):
                for name, artifact in zip(step.writes, artifacts, strict=True):
                    self._storage.store_of(keys[name]).write(keys[name], to_bytes(artifact))
                    on_artifact(artifact)
                    if isinstance(artifact, Summary):
                        outcome.summary = artifact
        return outcome

    def _inputs(self, function: Callable[..., object], step: Step, task: Task, files: ExitStack) -> list[object]:
        inputs = []
        for name, parameter in zip(step.reads, inspect.signature(function).parameters.values(), strict=False):
            if name in task.input_keys:
                value = load_argument(parameter.annotation, task.input_keys[name], self._storage)
            elif name == "music_file":
                value = (music := task.values[name]) and self._opener(StoredFile.model_validate(music), None)
            elif name in task.values:
                value = json_adapter(parameter.annotation).validate_python(task.values[name])
            elif name == "transcript_files":
                value = [self._read(file) for source in task.sources.values() for file in source.transcripts]
            else:
                by_video = self._video_openers(task) if name == "video_file" else task.sources
                value = by_video if get_origin(parameter.annotation) is Mapping else next(iter(by_video.values()))
            inputs.append(files.enter_context(value) if isinstance(value, IOBase) else value)
        return inputs

    def _read(self, transcript: TranscriptFile) -> TranscriptContent:
        with self._storage.open_video(transcript) as file:
            return TranscriptContent(transcript, file.read(MOST_TRANSCRIPT_BYTES + 1))

    def _video_openers(self, task: Task) -> Mapping[int, object]:
        return {video: self._opener(source, video) for video, source in task.sources.items()}

    def _opener(self, file: StoredFile, video: int | None) -> object:
        from keyclip.media.deadline import open_with_deadline  # Not every service has a decoder.

        return partial(open_with_deadline, self._storage, file, video)

    def _keywords(self, function: Callable[..., object], step: Step, task: Task, files: ExitStack) -> dict[str, object]:
        keywords = self._models(step)
        if step.options:
            keywords["options"] = only_declared(task.options, step.options)
        if step.batch_size:
            keywords["parts"] = task.parts
        elif step.scope == "item":
            schema = inspect.signature(function).parameters["item"].annotation
            keywords["item"] = json_adapter(schema).validate_json(str(task.parts[0].item))
        if step.writes_results:
            keywords["results"] = ResultFiles(self._storage, task.job_id)
        for name in step.streams:
            key = task.output_keys[0][name]
            keywords[name] = files.enter_context(self._storage.store_of(key).create(key))
        return keywords

    def _models(self, step: Step) -> dict[str, object]:
        models = {name: load_model(name, self._storage.settings) for name in step.models}
        self._loaded.update(models)
        return models

    def _refresh_recipe(self) -> None:
        """A model's id follows its folder until it is loaded. From then on, the process keeps what it has."""
        unloaded = [name for name in models_of(self.service) if name not in self._loaded]
        self.recipe = self.recipe | recipe_of(self._storage.settings, unloaded)


def _by_part(step: Step, returned: Any) -> Iterable[tuple[object, ...]]:
    for value in returned if step.batch_size else [returned]:
        yield value if len(step.writes) > 1 else (value,)[: len(step.writes)]


def _give_back_memory() -> None:
    # PyAV's decoders sit in reference cycles, with threads and frames that the collector does not weigh.
    gc.collect()
    # glibc keeps what threads have freed, and each new codec's threads add to it. Other C libraries lack this call.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
