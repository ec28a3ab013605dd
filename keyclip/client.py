"""A typed client for a Keyclip server."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Self

import httpx

from keyclip.errors import KeyclipError
from keyclip.job import Job, display_name
from keyclip.options import Options

_PROGRESS_EVERY_S = 0.5
_LONG_POLL_S = 30


class Client:
    """Every failure, of the request or of the job, raises `KeyclipError`."""

    def __init__(self, url: str = "http://127.0.0.1:8000") -> None:
        self._url = url if "://" in url else f"http://{url}"
        with self._translated_errors():
            self._http = httpx.Client(base_url=self._url, timeout=httpx.Timeout(300, connect=10))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def summarize(self, video: str | PathLike[str], options: Options | None = None) -> Job:
        """Upload a video and wait for its result."""
        return self.wait(self.submit(video, options).id)

    def submit(self, video: str | PathLike[str], options: Options | None = None) -> Job:
        fields = (options or Options()).model_dump(mode="json", exclude_defaults=True)
        path = Path(video)
        with path.open("rb") as file:
            response = self._request("POST", "/v1/jobs", data=fields, files={"file": (display_name(path.name), file)})
        return Job.model_validate_json(response.content)

    def get(self, job_id: str, wait_s: float = 0) -> Job:
        """The job as it is now, or as soon as it ends within `wait_s`."""
        return Job.model_validate_json(self._request("GET", f"/v1/jobs/{job_id}", params={"wait": wait_s}).content)

    def wait(self, job_id: str, on_progress: Callable[[Job], object] | None = None) -> Job:
        while True:
            job = self.get(job_id, _PROGRESS_EVERY_S if on_progress else _LONG_POLL_S)
            if on_progress:
                on_progress(job)
            if job.error:
                raise KeyclipError(job.error.code, job.error.detail)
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
        raise KeyclipError("unexpected_reply", f"{self._url} answered {response.status_code}. Is it a Keyclip server?")

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except (httpx.TransportError, httpx.InvalidURL) as error:
            raise KeyclipError("unreachable", f"Cannot reach {self._url}: {error}. Is the server running?") from error
