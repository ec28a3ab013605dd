"""The command's search index, with the lock that lets several commands share it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock

from keyclip.retrieval.documents import IndexModels
from keyclip.settings import Settings
from keyclip.storage.blobs import FolderStore
from keyclip.storage.search_index import IndexFaultError, IndexVersion, SearchIndex
from keyclip.storage.search_index_writer import IndexWriter


class LibraryIndex:
    def __init__(self, settings: Settings) -> None:
        # A server that has the same data folder keeps its own beside this.
        self.folder = settings.data_dir.absolute() / "search" / "library"
        self._index = SearchIndex(FolderStore(self.folder), str(self.folder), IndexModels(settings).index_version)

    def read[T](self, look: Callable[[IndexVersion], T]) -> T:
        """Raises `IndexFaultError` only after a repair, which may have left the index empty."""
        with suppress(IndexFaultError):  # A writer may have removed the version that was being read.
            return look(self._index.open())
        with self.writing() as writer:
            return look(writer.version)

    def documents(self) -> set[int]:
        return self.read(lambda version: set(version.documents))

    @contextmanager
    def writing(self) -> Iterator[IndexWriter]:
        """A fault in the block is repaired before it is raised."""
        with FileLock(self.folder / "lock"):
            writer = IndexWriter(self._index)
            try:
                yield writer
            except IndexFaultError:
                writer.repair()
                raise

    def delete_other_versions(self) -> None:
        """Those made with other models, or in another format."""
        for other in self.folder.glob("*/"):
            if other.name != self._index.prefix:
                self._index.store.delete_under(other.name)
