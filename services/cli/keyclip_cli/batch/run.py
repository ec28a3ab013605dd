"""Runs `summarize`: writes each result, reports a bad video and goes on, and skips what is done."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import median

from keyclip.errors import KeyclipError
from keyclip.local_video_paths import LocalVideo, check_is_file
from keyclip.options import Options
from keyclip.pipeline.recipe import used_part
from keyclip.schemas.summary import SUMMARY_FILE, Summary
from keyclip.storage.kept_sentences import with_kept_sentences
from keyclip.storage.result_replacement import check_room_for_result, store_result, stored_summary
from keyclip.transcripts.sidecars import transcript_paths
from keyclip.video_discovery import NOT_VIDEOS
from keyclip_cli.batch.backends import Backend, Result
from keyclip_cli.batch.index_csv import INDEX_FILE, Row, summary_row, update_index
from keyclip_cli.batch.reporter import Reporter
from keyclip_cli.batch.worklist import WorkItem, Worklist
from keyclip_cli.terminal import explain

_NO_VIDEO_AFTER_ALL = ("still_image", "sound_only")
_LEAST_SHORT_CLIPS, _SHORT_CLIP_S = 3, 55


def summarize_all(worklist: Worklist, backend: Backend, reporter: Reporter) -> bool:
    """False if any video failed."""
    if worklist.index_folder:
        worklist.index_folder.check([INDEX_FILE])
    batch = _Batch(worklist, backend, reporter)
    try:
        batch.run()
    finally:  # A run that is stopped has changed results too.
        rows = [batch.rows[video.path] for item in worklist.items for video in item.videos if video.path in batch.rows]
        if worklist.index_folder:
            update_index(worklist.index_folder, rows)
    if worklist.index_folder:
        made = len(rows) - batch.failed - batch.skipped
        counts = f"{made} summarised, {batch.skipped} done before, {batch.failed} failed."
        reporter.note(f"{counts} See {worklist.index_folder.path / INDEX_FILE}")
        if _are_short_clips(list(batch.durations_s.values()), worklist.items[0].options):
            reporter.note("These are short clips. For one reel from all of them, add --combine.")
    if worklist.passed_over:
        kinds = ", ".join(f"{count} {kind}" for kind, count in sorted(worklist.passed_over.items()))
        reporter.note(f"Passed over: {kinds}.")
    return not batch.failed


def _are_short_clips(durations_s: Sequence[float], options: Options) -> bool:
    wants_reel = not options.keeps_events and not options.query
    return wants_reel and len(durations_s) >= _LEAST_SHORT_CLIPS and median(durations_s) <= _SHORT_CLIP_S


class _Batch:
    def __init__(self, worklist: Worklist, backend: Backend, reporter: Reporter) -> None:
        self._worklist, self._backend, self._reporter = worklist, backend, reporter
        # Once, so that a file which changes meanwhile is not taken for done.
        self._sha256 = cache(backend.sha256)
        self._started_from: dict[Path, str] = {}
        """By result folder. A sidecar can appear while its video is at work."""
        self._pending = list(worklist.items)
        self.rows: dict[Path, Row] = {}
        self.durations_s: dict[Path, float] = {}
        """Of the recordings that have a result."""
        self.failed = self.skipped = 0

    def run(self) -> None:
        while self._pending:
            items, self._pending = self._pending, []
            for item, result in self._backend.run(self._to_do(items), self._reporter):
                try:
                    if not isinstance(result, Result):
                        raise result
                    self._store(item, result)
                except (KeyclipError, OSError) as error:
                    self._fail(item, error)

    def _store(self, item: WorkItem, result: Result) -> None:
        made_from = self._made_from(item) if self._worklist.index_folder and self._is_unchanged(item) else ""
        hashes = self._hashes(item)
        try:
            kept_in = store_result(item.folder, result.summary, item.options, result.read, made_from, hashes)
        except KeyclipError:
            for warning in result.summary.warnings:
                self._reporter.warning(warning, item.only_path)
            raise
        self._reporter.result(result.summary, item.folder.path, item.only_path)
        if kept_in:
            self._reporter.note(f"The result that was there is now in {kept_in}")
        self._add_row(item, result.summary)

    def _is_unchanged(self, item: WorkItem) -> bool:
        with suppress(KeyclipError, OSError):
            paths = [*item.paths, *self._other_files(item)]
            is_same = self._made_from(item) == self._started_from[item.folder.path]
            return is_same and all(self._backend.sha256(path) == self._sha256(path) for path in paths)
        return False

    def _to_do(self, items: list[WorkItem]) -> Iterator[WorkItem]:
        for listed in items:
            item = listed
            try:
                self._hash_videos(item)
                hashes = partial(self._hashes, item)
                item = replace(item, options=with_kept_sentences(item.options, item.folder, hashes))
                made_from = self._started_from[item.folder.path] = self._made_from(item)
                if item.folder.holds(made_from) and self._worklist.index_folder:
                    self._add_row(item, Summary.model_validate_json((item.folder.path / SUMMARY_FILE).read_bytes()))
                    self._reporter.done_before(item.folder.path, item.only_path)
                    self.skipped += len(item.videos)
                    continue
                check_room_for_result(item.folder, item.options)
            except ValueError:
                self._fail(item, KeyclipError("bad_output", f"Its {SUMMARY_FILE} is damaged. Delete that."))
            except (KeyclipError, OSError) as error:
                self._fail(item, error)
            else:
                yield item

    def _hashes(self, item: WorkItem) -> list[str]:
        return [self._sha256(path) for path in item.paths]

    def _other_files(self, item: WorkItem) -> list[Path]:
        transcripts = [transcript.path for own in transcript_paths(item.paths, item.options) for transcript in own]
        return [*transcripts, *([Path(item.options.music)] if item.options.music else [])]

    def _hash_videos(self, item: WorkItem) -> None:
        for index, path in enumerate(item.paths):
            try:
                check_is_file(path)
                self._sha256(path)
            except KeyclipError as error:
                raise KeyclipError(error.code, error.detail, index) from None

    def _made_from(self, item: WorkItem) -> str:
        if not self._worklist.index_folder:
            return ""
        facts = [
            self._hashes(item),
            [(path.name, self._sha256(path)) for path in self._other_files(item)],
            item.options.model_dump_json(),
            used_part(self._backend.recipe(), item.options),
        ]
        return hashlib.sha256(ascii(facts).encode()).hexdigest()

    def _add_row(self, item: WorkItem, summary: Summary) -> None:
        if self._worklist.index_folder:
            place = item.folder.path.relative_to(self._worklist.index_folder.path).as_posix()
            self.rows |= {video.path: summary_row(video.name, place, summary) for video in item.videos}
            self.durations_s[item.folder.path] = sum(video.duration_s for video in summary.videos)

    def _fail(self, item: WorkItem, error: KeyclipError | OSError) -> None:
        """A combined reel is made without the bad video, unless the user's own clips count on its place."""
        video = _culprit(item, error)
        if video and len(item.videos) > 1 and not item.options.clips:
            self._pending.append(item.without(video))
        if isinstance(error, KeyclipError):
            if video and video.is_found and error.code in _NO_VIDEO_AFTER_ALL:
                self._worklist.passed_over[NOT_VIDEOS] += 1
                return
            error = KeyclipError(error.code, error.detail.removeprefix(f"{video.path.name}: " if video else ""))
        self._reporter.error(error, video.path if video else None)
        self.failed += 1
        if video:
            if earlier := stored_summary(item.folder.path):
                self._add_row(item, earlier)
            row = self.rows.get(video.path, Row(video.name, "failed"))
            self.rows[video.path] = row._replace(status="failed", error=explain(error))


def _culprit(item: WorkItem, error: KeyclipError | OSError) -> LocalVideo | None:
    if len(item.videos) == 1:
        return item.videos[0]
    if isinstance(error, KeyclipError):
        return None if error.video is None else item.videos[error.video]
    return next((video for video in item.videos if str(video.path) == str(error.filename)), None)
