"""A local engine that lives long, and that threads use in turn. It can be imported on the base install."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from keyclip.errors import KeyclipError, file_errors_translated, missing_extra
from keyclip.local_video_paths import LocalVideo
from keyclip.options import Options
from keyclip.schemas.job import Progress
from keyclip.settings import Settings

if TYPE_CHECKING:
    from keyclip.engines.local.engine import LocalEngine, LocalJob


class SharedEngine:
    def __init__(self, settings: Settings) -> None:
        self._turn = threading.RLock()  # A progress callback may close the engine.
        self._is_closed = self._is_running = False
        self._cleanup = ExitStack()
        with system_errors_translated():
            from keyclip.engines.local.engine import local_engine

            self.engine = self._cleanup.enter_context(local_engine(settings))

    def close(self) -> None:
        self._is_closed = True  # Before the wait for a turn, so that a running job gives up.
        with self._turn:
            self._cleanup.close()

    @contextmanager
    def finished_job(
        self,
        videos: Sequence[LocalVideo],
        options: Options,
        on_progress: Callable[[Progress], object] | None,
        *,
        features_only: bool = False,
    ) -> Iterator[LocalJob]:
        """Run a job, or raise why it failed. Its files last until the block ends."""
        from keyclip.engines.local.engine import FEATURES_STEP, LAST_STEP

        report = self.reporting_to(on_progress)
        paths, names = [video.path for video in videos], [video.name for video in videos]
        with self.own_turn():
            with system_errors_translated():
                job = self.engine.job(paths, options, FEATURES_STEP if features_only else LAST_STEP, names)
            yield self.engine.run_one(job, lambda shown: report(shown.progress))

    def reporting_to(self, on_progress: Callable[[Progress], object] | None) -> Callable[[Progress], None]:
        """The result passes on each change, and raises once the engine is closed."""
        if on_progress is not None and not callable(on_progress):
            raise KeyclipError("invalid_option", "on_progress: give a function that takes one argument.")
        self._check_is_open()
        reported: Progress | None = None

        def report(progress: Progress) -> None:
            nonlocal reported
            if on_progress and progress != reported:
                on_progress(reported := progress)
            self._check_is_open()

        return report

    @contextmanager
    def own_turn(self) -> Iterator[LocalEngine]:
        with self._turn:
            self._check_is_open()
            if self._is_running:
                raise KeyclipError("engine_busy", "A progress callback cannot start a job on its own engine.")
            try:
                self._is_running = True
                yield self.engine
            finally:
                self._is_running = False
                self.engine.storage.clear_scratch()

    def _check_is_open(self) -> None:
        if self._is_closed:
            raise KeyclipError("engine_closed", "This engine is closed. Make a new one.")


@contextmanager
def system_errors_translated() -> Iterator[None]:
    try:
        with file_errors_translated():
            yield
    except ModuleNotFoundError as error:
        raise missing_extra(error) from None
