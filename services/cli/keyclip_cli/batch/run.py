"""Runs `summarize`: writes each result, reports a bad video and goes on, and skips what is done."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from keyclip.errors import KeyclipError
from keyclip.pipeline.recipe import used_part
from keyclip.schemas.summary import REEL_FILE, SUMMARY_FILE, Summary, keyframe_path
from keyclip.storage.result_replacement import store_result, stored_summary
from keyclip_cli.batch.backends import Result, Summarizer
from keyclip_cli.batch.index_csv import INDEX_FILE, Row, update_index
from keyclip_cli.batch.plan import Plan, Task, Video
from keyclip_cli.batch.video_discovery import NOT_VIDEOS, check_is_file
from keyclip_cli.terminal import ShowProgress, explain, progress_bar, report, say, show_summary, warn

_NO_VIDEO_AFTER_ALL = ("still_image", "sound_only")


def summarize_all(plan: Plan, summarizer: Summarizer) -> bool:
    """False if any video failed."""
    if plan.index_folder:
        plan.index_folder.check([INDEX_FILE])
    with progress_bar() as show:
        batch = _Batch(plan, summarizer, show)
        try:
            batch.run()
        finally:  # A run that is stopped has changed results too.
            rows = [batch.rows[video.path] for task in plan.tasks for video in task.videos if video.path in batch.rows]
            if plan.index_folder:
                update_index(plan.index_folder, rows)
    if plan.index_folder:
        made = len(rows) - batch.failed - batch.skipped
        counts = f"{made} summarised, {batch.skipped} done before, {batch.failed} failed."
        say(f"{counts} See {plan.index_folder.path / INDEX_FILE}")
    if plan.passed_over:
        say(f"Passed over: {', '.join(f'{count} {kind}' for kind, count in sorted(plan.passed_over.items()))}.")
    return not batch.failed


class _Batch:
    def __init__(self, plan: Plan, summarizer: Summarizer, show: ShowProgress) -> None:
        self._plan, self._summarizer, self._show = plan, summarizer, show
        # Once, so that a file which changes meanwhile is not taken for done.
        self._sha256 = cache(summarizer.sha256)
        self._pending = list(plan.tasks)
        self.rows: dict[Path, Row] = {}
        self.failed = self.skipped = 0

    def run(self) -> None:
        while self._pending:
            tasks, self._pending = self._pending, []
            for task, result in self._summarizer.run(self._to_do(tasks), self._show):
                try:
                    if not isinstance(result, Result):
                        raise result
                    self._store(task, result)
                except (KeyclipError, OSError) as error:
                    self._fail(task, error)

    def _store(self, task: Task, result: Result) -> None:
        made_from = self._made_from(task) if self._plan.index_folder and self._is_unchanged(task) else ""
        hashes = [self._sha256(path) for path in task.paths]
        try:
            kept_in = store_result(task.folder, result.summary, result.read, made_from, hashes)
        except KeyclipError:
            self._show("", 0)
            for warning in result.summary.warnings:
                warn(warning)
            raise
        self._show("", 0)
        show_summary(result.summary, task.folder.path)
        if kept_in:
            say(f"The result that was there is of another video. It is now in {kept_in}")
        self._note(task, result.summary)

    def _is_unchanged(self, task: Task) -> bool:
        with suppress(KeyclipError, OSError):
            return all(self._summarizer.sha256(path) == self._sha256(path) for path in task.paths)
        return False

    def _to_do(self, tasks: list[Task]) -> Iterator[Task]:
        for task in tasks:
            try:
                self._hash_videos(task)
                if task.folder.holds(self._made_from(task)) and self._plan.index_folder:
                    self._note(task, Summary.model_validate_json((task.folder.path / SUMMARY_FILE).read_bytes()))
                    self.skipped += 1
                    continue
                task.folder.check(
                    [SUMMARY_FILE, "summary.vtt", "summary.srt", keyframe_path(0), *[REEL_FILE] * task.options.reel]
                )
            except ValueError:
                self._fail(task, KeyclipError("bad_output", f"Its {SUMMARY_FILE} is damaged. Delete that."))
            except (KeyclipError, OSError) as error:
                self._fail(task, error)
            else:
                yield task

    def _hash_videos(self, task: Task) -> None:
        for index, path in enumerate(task.paths):
            try:
                check_is_file(path)
                self._sha256(path)
            except KeyclipError as error:
                raise KeyclipError(error.code, error.detail, index) from None

    def _made_from(self, task: Task) -> str:
        if not self._plan.index_folder:
            return ""
        facts = [
            self._sha256(task.videos[0].path),
            task.options.model_dump_json(),
            used_part(self._summarizer.recipe(), task.options),
        ]
        return hashlib.sha256(ascii(facts).encode()).hexdigest()

    def _note(self, task: Task, summary: Summary) -> None:
        if self._plan.index_folder:
            (video,), place = task.videos, task.folder.path.relative_to(self._plan.index_folder.path)
            self.rows[video.path] = Row(video.name, "succeeded", "", place.as_posix(), len(summary.clips), summary.text)

    def _fail(self, task: Task, error: KeyclipError | OSError) -> None:
        """A combined reel is made without the bad video, unless the user's own clips count on its place."""
        self._show("", 0)
        video = _culprit(task, error)
        if video and len(task.videos) > 1 and not task.options.clips:
            self._pending.append(replace(task, videos=[one for one in task.videos if one is not video]))
        if isinstance(error, KeyclipError):
            if video and video.is_found and error.code in _NO_VIDEO_AFTER_ALL:
                self._plan.passed_over[NOT_VIDEOS] += 1
                return
            error = KeyclipError(error.code, error.detail.removeprefix(f"{video.path.name}: " if video else ""))
        report(error, video.path if video else None)
        self.failed += 1
        if video:
            if earlier := stored_summary(task.folder.path):
                self._note(task, earlier)
            row = self.rows.get(video.path, Row(video.name, "failed"))
            self.rows[video.path] = row._replace(status="failed", error=explain(error))


def _culprit(task: Task, error: KeyclipError | OSError) -> Video | None:
    if len(task.videos) == 1:
        return task.videos[0]
    if isinstance(error, KeyclipError):
        return None if error.video is None else task.videos[error.video]
    return next((video for video in task.videos if str(video.path) == str(error.filename)), None)
