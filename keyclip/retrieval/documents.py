"""What goes into the search index of a video: the artifacts of a job on it, and the captions that its user wrote."""

from collections.abc import Iterable, Mapping, Sequence

from keyclip.caption_corrections import Correction
from keyclip.models.identity import model_id
from keyclip.models.registry import model_name
from keyclip.pipeline.artifact_keys import ArtifactKeys
from keyclip.pipeline.artifact_serialization import load_argument
from keyclip.pipeline.recipe import Recipe, digest
from keyclip.pipeline.step import Part
from keyclip.pipeline.table import STEPS
from keyclip.retrieval.entries import ENTRIES_VERSION, EmbedSentences, Entry, entries_of, text_entries
from keyclip.schemas.features import Features
from keyclip.schemas.job import JobRecord
from keyclip.schemas.on_screen_text import TextFrame
from keyclip.schemas.transcript import Speech
from keyclip.settings import Settings
from keyclip.storage.job_storage import JobStorage

INDEX_FORMAT = 1
"""Raise it whenever the tables change their shape."""

_SCHEMAS = {"features": Features, "speech": Speech, "text_frames": list[TextFrame]}
INDEXED_ARTIFACTS = frozenset(_SCHEMAS)
INDEXING_STEPS = STEPS[: max(place for place, step in enumerate(STEPS) if _SCHEMAS.keys() & step.writes) + 1]
"""A job that is only to index a video runs these."""

# The model whose vectors each artifact holds.
_ENCODERS = {"features": "image_encoder", "speech": "text_embedder"}
_ID_HEX_DIGITS = 15


class IndexModels:
    """Those whose vectors an index holds. With others it is another index. Precision changes a vector too little."""

    def __init__(self, settings: Settings) -> None:
        self._ids = {name: model_id(model_name(name, settings), settings) for name in _ENCODERS.values()}
        self.index_version = digest(INDEX_FORMAT, ENTRIES_VERSION, self._ids)

    def fit(self, recipe: Recipe, artifacts: Iterable[str] = _ENCODERS) -> bool:
        """Whether workers of this recipe give these artifacts vectors that the index can hold."""
        encoders = [_ENCODERS[name] for name in artifacts if name in _ENCODERS]
        return all(recipe.get(encoder, "").startswith(self._ids[encoder]) for encoder in encoders)


def document_id(*facts: object) -> int:
    return int(digest(*facts)[:_ID_HEX_DIGITS], 16)


class JobArtifacts:
    """Finds those of a job that has succeeded."""

    def __init__(self, job: JobRecord, storage: JobStorage) -> None:
        self._keys = ArtifactKeys(job.state.id, job.inputs, job.state.last_step, job.state.recipe)
        self._storage = storage

    def of(self, video: int, names: Iterable[str] = INDEXED_ARTIFACTS) -> dict[str, str]:
        """The keys of those that exist, by name. By default, of those that are indexed."""
        writers = {name: step for step in self._keys.steps for name in step.writes}
        keys = {name: self._keys.key(writers[name], name, Part(video)) for name in names if name in writers}
        return {name: key for name, key in keys.items() if self._storage.has_artifact(key)}


def artifact_entries(artifacts: Mapping[str, str], storage: JobStorage, embed: EmbedSentences) -> list[Entry]:
    loaded = {name: load_argument(_SCHEMAS[name], [(Part(), key)], storage) for name, key in artifacts.items()}
    return entries_of(loaded["features"], loaded.get("speech"), loaded.get("text_frames", []), embed)


def captions_document(content: str, captions: Iterable[Correction]) -> int:
    """They are a document of their own, so that a change to them needs nothing else of the video."""
    return document_id(content, sorted(_timed_texts(captions)))


def caption_entries(captions: Sequence[Correction], embed: EmbedSentences) -> list[Entry]:
    return text_entries(_timed_texts(captions), embed)


def _timed_texts(captions: Iterable[Correction]) -> list[tuple[float, float, str]]:
    return [(caption.start_s, caption.end_s, caption.caption) for caption in captions]
