"""A typed client for a Keyclip server."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import Self

import httpx

from keyclip.errors import CANCELED, KeyclipError
from keyclip.job import Job, JobPage, display_name
from keyclip.options import Options

_PROGRESS_EVERY_S = 0.5
_LONG_POLL_S = 30
_OUTAGE_S = 120


class Client:
    """Every failure, of the request or of the job, raises `KeyclipError`."""

    def __init__(self, url: str = "http://127.0.0.1:8000", api_key: str | None = None) -> None:
        self._url = url if "://" in url else f"http://{url}"
        with self._translated_errors():
            headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
            self._http = httpx.Client(base_url=self._url, headers=headers, timeout=httpx.Timeout(300, connect=10))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def summarize(self, video: str | PathLike[str], options: Options | None = None) -> Job:
        """Upload a video and wait for its result."""
        return self.wait(self.submit(video, options).id)

    def submit(
        self,
        video: str | PathLike[str],
        options: Options | None = None,
        *,
        in_place: bool = False,
        webhook_url: str | None = None,
        idempotency_key: str | None = None,
    ) -> Job:
        """Upload a video or, with `in_place`, name a path or s3:// URL that the server reads itself."""
        fields = (options or Options()).model_dump(mode="json", exclude_defaults=True)
        fields |= {"webhook_url": webhook_url} if webhook_url else {}
        headers = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        with ExitStack() as files:
            if in_place:
                part: object = {"source": (None, str(video))}
            else:
                part = {"file": (display_name(Path(video).name), files.enter_context(Path(video).open("rb")))}
            response = self._request("POST", "/v1/jobs", data=fields, files=part, headers=headers)
        return Job.model_validate_json(response.content)

    def jobs(self) -> Iterator[Job]:
        """All your jobs, the newest first, without their results."""
        query: dict[str, str] = {}
        while True:
            page = JobPage.model_validate_json(self._request("GET", "/v1/jobs", params=query).content)
            yield from page.jobs
            if page.next_cursor is None:
                return
            query = {"cursor": page.next_cursor}

    def cancel(self, job_id: str) -> Job:
        return Job.model_validate_json(self._request("POST", f"/v1/jobs/{job_id}/cancel").content)

    def delete(self, job_id: str) -> None:
        self._request("DELETE", f"/v1/jobs/{job_id}")

    def get(self, job_id: str, wait_s: float = 0) -> Job:
        """The job as it is now, or as soon as it ends within `wait_s`."""
        return Job.model_validate_json(self._request("GET", f"/v1/jobs/{job_id}", params={"wait": wait_s}).content)

    def wait(self, job_id: str, on_progress: Callable[[Job], object] | None = None) -> Job:
        """The job once it has succeeded. A restart of the server is waited out, as the job survives it."""
        answered_s = time.monotonic()
        while True:
            try:
                job = self.get(job_id, _PROGRESS_EVERY_S if on_progress else _LONG_POLL_S)
            except KeyclipError as error:
                if error.code not in ("unreachable", "unavailable") or time.monotonic() - answered_s > _OUTAGE_S:
                    raise
                time.sleep(1)
                continue
            answered_s = time.monotonic()
            if on_progress:
                on_progress(job)
            if job.error:
                raise KeyclipError(job.error.code, job.error.detail)
            if job.status == "canceled":
                raise CANCELED.error()
            if job.finished:
                return job

    def file(self, job_id: str, path: str) -> bytes:
        """A file of the result, such as `summary.vtt` or a keyframe's `path`."""
        return self._request("GET", f"/v1/jobs/{job_id}/files/{path}").content

    def _request(self, method: str, path: str, **arguments: object) -> httpx.Response:
        with self._translated_errors():
            response = self._http.request(method, path, **arguments)  # type: ignore[arg-type]
        if response.is_success:
            return response
        if response.headers.get("content-type") == "application/problem+json":
            raise KeyclipError(response.json()["code"], response.json()["detail"])
        if response.status_code in (502, 503, 504):  # From a proxy, while the server restarts.
            raise KeyclipError("unreachable", f"{self._url} answered {response.status_code}. Is the server running?")
        raise KeyclipError("unexpected_reply", f"{self._url} answered {response.status_code}. Is it a Keyclip server?")

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except (httpx.TransportError, httpx.InvalidURL) as error:
            raise KeyclipError("unreachable", f"Cannot reach {self._url}: {error}. Is the server running?") from error
