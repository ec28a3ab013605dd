"""The Locust user: takes a video, submits it, polls until its job ends, and deletes the job."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from locust import User, task
from locust.env import Environment
from locust.exception import StopUser

from keyclip.client import QueueFullError
from keyclip.errors import KeyclipError
from keyclip.options import Options
from keyclip.schemas.job import Job, now
from loadtest.machine_usage import machine_use
from loadtest.request_plan import Draw
from loadtest.request_results import STAGES, RequestRow
from loadtest.target_server import Target

_LONG_POLL_S = 10
_AFTER_REFUSAL_S = 1


@dataclass
class Load:
    """What the users share."""

    target: Target
    record: Callable[[RequestRow], None]
    patience_s: float
    deadline_s: float
    """No request starts after it."""
    videos: deque[tuple[Draw, Path]] = field(default_factory=deque)


class Uploader(User):
    load: Load
    _job: Job | None

    def on_start(self) -> None:
        # Keyclip's client streams an upload, where Locust's would first read all of it into memory.
        self._client = self.load.target.client()

    def on_stop(self) -> None:
        self._client.__exit__()

    @task
    def summarize(self) -> None:
        if not self.load.videos or time.monotonic() > self.load.deadline_s:
            raise StopUser
        draw, video = self.load.videos.popleft()
        self._refusals, self._job = 0, None
        with machine_use() as use:
            started_at, started_s = now(), time.monotonic()
            try:
                outcome = self._request(draw, video, started_s + self.load.patience_s)
            except KeyclipError as error:
                outcome = error.code
            total_s = time.monotonic() - started_s
        facts = {"started_at": started_at, "outcome": outcome, "total_s": total_s, "refusals": self._refusals}
        facts |= {"video_mb": video.stat().st_size / 1e6} | _measured(self._job, total_s)
        facts |= use if self.load.target.is_local else {}
        facts |= {"server_mb": gauge()} if (gauge := self.load.target.memory_mb) else {}
        self.load.record(RequestRow.model_validate(draw._asdict() | facts))
        video.unlink()
        if job := self._job:
            with suppress(KeyclipError):  # The study looks for leftovers when it ends.
                self._call("DELETE", "/v1/jobs/{id}", lambda: self._client.delete(job.id))

    def _request(self, draw: Draw, video: Path, deadline_s: float) -> str:
        options = Options(beam_width=draw.beam_width, transcribe=False)  # The study is of the paper's path.
        while (left_s := deadline_s - time.monotonic()) > 0:
            if (job := self._job) is None:
                self._submit(video, options)
            elif job.finished:
                return job.error.code if job.error else job.status
            else:
                self._poll(job.id, min(left_s, _LONG_POLL_S))
        return "timeout"

    def _submit(self, video: Path, options: Options) -> None:
        try:
            self._job = self._call("POST", "/v1/jobs", lambda: self._client.submit(video, options))
        except QueueFullError:
            self._refusals += 1
            time.sleep(_AFTER_REFUSAL_S)

    def _poll(self, job_id: str, wait_s: float) -> None:
        self._job = self._call("GET", "/v1/jobs/{id}", lambda: self._client.get(job_id, wait_s))

    def _call[T](self, method: str, route: str, call: Callable[[], T]) -> T:
        with self.environment.events.request.measure(method, route) as request:
            return call()
        raise request["exception"]  # Locust has counted it, and kept it from passing.


def _measured(job: Job | None, total_s: float) -> dict[str, object]:
    if not (job and job.status == "succeeded" and job.result and job.started_at):
        return {}
    captions = [clip.caption for clip in job.result.clips if clip.caption and clip.keyframe and not clip.keyframe.blank]
    return {f"{stage}_s": job.result.timings_s.get(stage) for stage in STAGES} | {
        "video_s": job.result.videos[0].duration_s,
        "rps": 1 / total_s,
        "queued_s": (job.started_at - job.created_at).total_seconds(),
        "captions": len(captions),
        "caption_words": fmean(len(caption.split()) for caption in captions) if captions else None,
    }


class Swarm:
    """Locust, run inside this process."""

    def __init__(self, load: Load) -> None:
        Uploader.load = load
        self.environment = Environment(user_classes=[Uploader])
        self._runner = self.environment.create_local_runner()
        self._runner.cpu_warning_emitted = True  # It would warn of the encoding between batches.

    def run(self, users: int) -> None:
        """Until the load's videos, or its time, are used up."""
        try:
            self._runner.spawn_users({Uploader.__name__: users}, wait=True)
        finally:
            self._runner.user_greenlets.kill()
        for error in self._runner.exceptions.values():
            raise RuntimeError(f"A Locust user failed:\n{error['traceback']}{error['msg']}")
