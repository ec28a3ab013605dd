"""The videos that are indexed on this machine: for `keyclip index`, `keyclip search` and their Python functions."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from keyclip.engines.local.library_catalog import LibraryCatalog, LibraryFile
from keyclip.engines.local.library_index import LibraryIndex
from keyclip.engines.local.library_indexing import Indexing, OnProgress, OpenEngine, is_gone
from keyclip.engines.local.own_captions import OwnCaptions
from keyclip.errors import KeyclipError, given
from keyclip.local_video_paths import LocalVideo, under_one_root
from keyclip.options import ClipEdit
from keyclip.retrieval.documents import caption_entries, captions_document
from keyclip.retrieval.index_search import find_moments, hit_of
from keyclip.retrieval.reel import ReelFolder, reel_options
from keyclip.retrieval.search_models import SearchModels
from keyclip.schemas.search import Hit, IndexReport, Search
from keyclip.settings import Settings
from keyclip.storage.checksums import remembered_sha256
from keyclip.storage.search_index import IndexFaultError


class Library:
    """Its paths are absolute. An engine is opened only where a video has to be read."""

    def __init__(self, settings: Settings, open_engine: OpenEngine, on_progress: OnProgress) -> None:
        self._settings, self._open_engine, self._on_progress = settings, open_engine, on_progress
        self._index = LibraryIndex(settings)
        self._catalog, self._captions = LibraryCatalog(self._index.folder), OwnCaptions(settings)
        self._models = SearchModels(settings)

    def index(self, paths: Sequence[Path], *, prune: bool) -> IndexReport:
        """Unlike a search, it tries again the files that failed before."""
        report = _again_after_repair(partial(self._update, paths, retry=True))
        if prune:  # Afterwards, so that a file which was moved is known by then.
            report.forgotten = _again_after_repair(partial(self._prune, paths))
        if report.indexed:
            self._models.fetch()
        return report

    def update(self, paths: Sequence[Path]) -> IndexReport:
        """Index what a search under these paths would miss."""
        return _again_after_repair(partial(self._update, paths, retry=False))

    def search(self, search: Search, paths: Sequence[Path]) -> list[Hit]:
        """Under these paths, or with none everywhere. It reads no video, unless the index turns out to be damaged."""
        query = self._models.encode(search)

        def find() -> list[Hit]:
            files = _under(paths, self._catalog.files())
            moments = self._index.read(partial(find_moments, search, query, self._documents(files)))
            copies = defaultdict(list)
            for file in files:
                copies[file.content].append(file.path)
            return [hit_of(moment, str(_path_to_show(copies[moment.video]))) for moment in moments]

        return _again_after_repair(find, partial(self.update, paths))

    def is_empty(self, paths: Sequence[Path]) -> bool:
        return not self._documents(_under(paths, self._catalog.files())).keys() & self._index.documents()

    def cut_reel(self, hits: Sequence[Hit], folder: ReelFolder) -> list[str]:
        """Returns what the user should be told. Hits whose originals are away, or have changed, are left out."""
        contents = {str(file.path): file.content for file in self._catalog.files()}
        names = list(dict.fromkeys(hit.video for hit in hits))
        if not (at_hand := [name for name in names if self._has_content(Path(name), contents.get(name))]):
            raise KeyclipError("source_missing", f"A reel needs the originals, and {names[0]} is away or has changed.")
        videos = under_one_root([LocalVideo(Path(name), Path(name).parent) for name in at_hand])
        options = reel_options(
            ClipEdit(video=at_hand.index(hit.video), start_s=hit.start_s, end_s=hit.end_s)
            for hit in hits
            if hit.video in at_hand
        )
        with self._open_engine() as engine:
            job = engine.job([video.path for video in videos], options, names=[video.name for video in videos])
            job = engine.run_one(job, lambda shown: self._on_progress(shown.progress, None))
            notes = folder.store(given(job.summary), partial(engine.stream, job), [contents[name] for name in at_hand])
        return notes + [
            f"{name} is away or has changed, and is not in the reel." for name in names if name not in at_hand
        ]

    def _update(self, paths: Sequence[Path], *, retry: bool) -> IndexReport:
        if not paths and self._documents(self._catalog.files()).keys() == self._index.documents():
            return IndexReport()
        indexing = Indexing(self._settings, self._index, self._open_engine, self._on_progress)
        indexing.run(paths, retry=retry)
        self._reconcile(has_grown=bool(indexing.report.indexed))
        return indexing.report

    def _prune(self, paths: Sequence[Path]) -> int:
        gone = [file for file in _under(paths, self._catalog.files()) if is_gone(file.path)]
        self._catalog.forget(file.path for file in gone)
        for content in {file.content for file in gone} - {file.content for file in self._catalog.files()}:
            self._captions.forget(content)
        self._index.delete_other_versions()
        self._reconcile(has_grown=False)
        return len(gone)

    def _reconcile(self, *, has_grown: bool) -> None:
        """Add the captions that are new, and remove what no file has any longer."""
        indexed, files = self._index.documents(), self._catalog.files()
        if not has_grown and self._caption_documents(files).keys() <= indexed <= self._documents(files).keys():
            return
        with self._index.writing() as writer:
            files = self._catalog.files()
            writer.remove(writer.version.documents.keys() - self._documents(files).keys())
            writer.add(
                {
                    document: caption_entries(self._captions.of(content), self._models.embed)
                    for document, content in self._caption_documents(files).items()
                    if document not in writer.version.documents
                }
            )
            writer.tidy()

    def _documents(self, files: Sequence[LibraryFile]) -> dict[int, str]:
        """Each with its video's content."""
        return {file.document: file.content for file in files if not file.failure} | self._caption_documents(files)

    def _caption_documents(self, files: Sequence[LibraryFile]) -> dict[int, str]:
        contents = self._captions.contents().intersection(file.content for file in files)
        return {captions_document(content, self._captions.of(content)): content for content in contents}

    def _has_content(self, path: Path, content: str | None) -> bool:
        with suppress(KeyclipError, OSError):
            return remembered_sha256(path, self._settings) == content
        return False


def _again_after_repair[T](action: Callable[[], T], before_again: Callable[[], object] = lambda: None) -> T:
    with suppress(IndexFaultError):
        return action()
    before_again()
    return action()


def _under(paths: Sequence[Path], files: list[LibraryFile]) -> list[LibraryFile]:
    """With no paths, all of them."""
    named = set(paths)
    return [file for file in files if not named or file.path in named or not named.isdisjoint(file.path.parents)]


def _path_to_show(oldest_first: Sequence[Path]) -> Path:
    """Of the copies of one video."""
    return next((path for path in reversed(oldest_first) if not is_gone(path)), oldest_first[-1])
