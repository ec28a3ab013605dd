"""A typed client for a Keyclip server."""

import json
import logging
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, Self

import httpx
from pydantic_core import to_jsonable_python

from keyclip import tus_client
from keyclip.errors import CANCELED, KeyclipError
from keyclip.local_video_paths import checked_music
from keyclip.options import Options, parse_options
from keyclip.schemas.job import Job, JobPage
from keyclip.schemas.library import LibraryPage, LibraryVideo
from keyclip.schemas.search import JobHit, JobHits, read_search
from keyclip.storage.file_change_guard import open_pinned
from keyclip.text_cleaning import printable
from keyclip.transcripts.sidecars import transcript_paths

log = logging.getLogger(__name__)

_PROGRESS_EVERY_S = 0.5
_LONG_POLL_S = 30
_OUTAGE_S = 120
_SILENCE_S = 300
_JOINING_S = 3 * 3600

Video = str | PathLike[str]


class QueueFullError(KeyclipError):
    """The server took nothing, and asks for the job again after `retry_after_s`."""

    def __init__(self, code: str, detail: str, retry_after_s: float) -> None:
        super().__init__(code, detail)
        self.retry_after_s = retry_after_s


def _form_fields(options: Mapping[str, Any]) -> dict[str, Any]:
    """Transcripts and music are sent as files instead."""
    fields = dict(options)
    for name in ("clips", "sentences"):
        if isinstance(fields.get(name), list | dict):
            fields[name] = json.dumps(fields[name], ensure_ascii=False, separators=(",", ":"))
    if parse_options({"transcript": fields.get("transcript")}).transcript_files:
        del fields["transcript"]
    if fields.get("music"):
        del fields["music"]
    return fields


def _music_parts(music: str | None, files: ExitStack) -> list[tuple[str, tuple[str, BinaryIO]]]:
    if not music:
        return []
    path = checked_music(Path(music))
    return [("music", (printable(path.name), files.enter_context(open_pinned(path))))]


class Client:
    """Has a Keyclip server do the work. Every failure, of the request or of the job, raises `KeyclipError`.

    Arguments:
        url: The server's address.
        api_key: One of the server's `KEYCLIP_API_KEYS`, if it has any.
    """

    def __init__(self, url: str = "http://127.0.0.1:8000", api_key: str | None = None) -> None:
        self._url = url if "://" in url else f"http://{url}"
        with self._translated_errors():
            headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
            self._http = httpx.Client(
                base_url=self._url, headers=headers, timeout=httpx.Timeout(_SILENCE_S, connect=10)
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def summarize(self, video: Video | Sequence[Video], options: Options | None = None) -> Job:
        """Upload a video and wait for its result."""
        return self.wait(self.submit(video, options).id)

    def submit(
        self,
        video: Video | Sequence[Video],
        options: Options | None = None,
        *,
        in_place: bool = False,
        names: Sequence[str] | None = None,
        webhook_url: str | None = None,
        idempotency_key: str | None = None,
    ) -> Job:
        """Upload a video or, with `in_place`, name a path or s3:// URL that the server reads itself.

        Several videos make one reel. `names` are their paths under the media root, for editor timelines. The
        options' `transcript`, or else any sidecar, is uploaded too, and so is their `music`.
        """
        videos = [video] if isinstance(video, str | PathLike) else list(video)
        options = options or Options()
        fields = _form_fields(options.model_dump(mode="json", exclude_defaults=True))
        fields |= {"webhook_url": webhook_url} if webhook_url else {}
        headers = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        # What lies beside a `source` is the server's to find.
        wanted = options.model_copy(update={"transcribe": False}) if in_place else options
        transcripts = [
            (f"{'sidecar' if is_found else 'transcript'}[{index}]", (printable(path.name), path.read_bytes()))
            for index, own in enumerate(transcript_paths(list(map(Path, videos)), wanted))
            for path, is_found in own
        ]
        with ExitStack() as files:
            parts: Sequence[tuple[str, tuple[str | None, str | BinaryIO]]]
            music = _music_parts(options.music, files)
            if in_place:
                parts = [("source", (None, str(path))) for path in videos]
            else:
                named = zip(map(Path, videos), names or [Path(path).name for path in videos], strict=True)
                parts = self._video_parts(
                    [(printable(name), files.enter_context(open_pinned(path))) for path, name in named], files
                )
            # The server takes as long as a copy of them does to join resumable uploads.
            arguments = {
                "data": fields,
                "headers": headers,
                "timeout": httpx.Timeout(_SILENCE_S, connect=10, read=_JOINING_S),
            }
            response = self._request("POST", "/v1/jobs", files=[*music, *parts, *transcripts], **arguments)
        return Job.model_validate_json(response.content)

    def recut(self, job_id: str, **changes: object) -> Job:
        """Start a new job from a finished one, with these options changed. None resets one.

        A new `transcript` or `music` is uploaded. Corrected `sentences` are added to those of earlier cuts.
        """
        body, url = to_jsonable_python(changes), f"/v1/jobs/{job_id}/recut"
        paths = parse_options({"transcript": body.get("transcript")}).transcript_files
        if not paths and not body.get("music"):
            return Job.model_validate_json(self._request("POST", url, json=body).content)
        parts = [
            (
                "transcript" if all(paths) else f"transcript[{index}]",
                (printable(Path(path).name), Path(path).read_bytes()),
            )
            for index, path in enumerate(paths)
            if path
        ]
        with ExitStack() as files:
            sent = [*parts, *_music_parts(body.get("music"), files)]
            return Job.model_validate_json(self._request("POST", url, data=_form_fields(body), files=sent).content)

    def jobs(self) -> Iterator[Job]:
        """All your jobs, the newest first, without their results."""
        return (job for page in self._pages(JobPage, "/v1/jobs") for job in page.jobs)

    def library(self, name: str = "") -> Iterator[LibraryVideo]:
        """Your videos whose names have all of these words, each with its cuts. The one with the newest job is first."""
        return (video for page in self._pages(LibraryPage, "/v1/library", name=name) for video in page.videos)

    def _pages[Page: (JobPage, LibraryPage)](self, schema: type[Page], path: str, **query: str) -> Iterator[Page]:
        while True:
            yield (page := schema.model_validate_json(self._request("GET", path, params=query).content))
            if page.next_cursor is None:
                return
            query["cursor"] = page.next_cursor

    def rename(self, job_id: str, name: str) -> LibraryVideo:
        """Give the job's video another name in the library. An empty one gives it its file's again."""
        answer = self._request("PATCH", f"/v1/jobs/{job_id}/library-entry", json={"name": name})
        return LibraryVideo.model_validate_json(answer.content)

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
                raise job.error.error()
            if job.status == "canceled":
                raise CANCELED.error()
            if job.finished:
                return job

    def search(
        self,
        text: str | None = None,
        *,
        like: Video | bytes | None = None,
        limit: int | None = None,
        all: bool = False,
        job_ids: Sequence[str] = (),
    ) -> list[JobHit]:
        """As `keyclip.search`, among the videos of all your jobs, or of those in `job_ids`."""
        asked = read_search(text, like if like is None or isinstance(like, bytes) else Path(like), limit, all)
        query = {"q": asked.text, "limit": asked.limit, "all": asked.all, "jobs": ",".join(job_ids)}
        method, params = "GET" if asked.text else "POST", {name: value for name, value in query.items() if value}
        found = JobHits.model_validate_json(
            self._request(method, "/v1/search", params=params, content=asked.picture).content
        )
        if found.waiting_videos:
            log.warning("The server is still indexing %s of your videos, and left them out.", found.waiting_videos)
        return found.hits

    def thumbnail(self, hit: JobHit) -> bytes | None:
        """A JPEG, unless the file has sound only."""
        return self._request("GET", hit.thumbnail).content if hit.thumbnail else None

    def reel(self, hits: Sequence[JobHit]) -> Job:
        """Start a job that cuts these hits into a reel."""
        body = {"hits": [hit.model_dump() for hit in hits]}
        return Job.model_validate_json(self._request("POST", "/v1/search/reel", json=body).content)

    def recipe(self) -> dict[str, str]:
        """Ids of the server's pipeline and models. While they stay the same, so does the result of a request."""
        return dict(self._request("GET", "/v1/recipe").json())

    def file(self, job_id: str, path: str) -> bytes:
        """One of the result's `files`, such as `summary.vtt` or a keyframe's `path`."""
        return b"".join(self.stream(job_id, path))

    def stream(self, job_id: str, path: str) -> Iterator[bytes]:
        """The same in blocks, for a file as large as a reel."""
        with self._translated_errors(), self._http.stream("GET", f"/v1/jobs/{job_id}/files/{path}") as response:
            yield from self._checked(response).iter_bytes()

    def _video_parts(
        self, videos: Sequence[tuple[str, BinaryIO]], cleanup: ExitStack
    ) -> list[tuple[str, tuple[str | None, str | BinaryIO]]]:
        """Large ones are sent ahead, resumably, and deleted again if no job comes of them."""
        sizes_bytes = [file.seek(0, os.SEEK_END) for _, file in videos]
        if sum(sizes_bytes) < tus_client.RESUMABLE_FROM_BYTES:
            return [("file", video) for video in videos]
        urls: list[str] = []

        @cleanup.push
        def delete_after_failure(kind: object, *_: object) -> None:
            with suppress(KeyclipError):
                for url in urls if kind else ():
                    tus_client.delete_upload(self._request, url)

        for name, file in videos:
            urls.append(tus_client.create_upload(self._request, file, name))
            tus_client.send_upload(self._request, urls[-1], file, _OUTAGE_S)
        return [("upload", (None, url)) for url in urls]

    def _request(self, method: str, path: str, **arguments: object) -> httpx.Response:
        with self._translated_errors():
            return self._checked(self._http.request(method, path, **arguments))  # type: ignore[arg-type]

    def _checked(self, response: httpx.Response) -> httpx.Response:
        if response.is_success:
            return response
        response.read()
        if response.headers.get("content-type") == "application/problem+json" and response.content:
            code, detail = response.json()["code"], response.json()["detail"]
            if code == "queue_full":
                raise QueueFullError(code, detail, float(response.headers["retry-after"]))
            raise KeyclipError(code, detail)
        if response.status_code in (502, 503, 504):  # From a proxy, while the server restarts.
            raise KeyclipError("unreachable", f"{self._url} answered {response.status_code}. Is the server running?")
        raise KeyclipError("unexpected_reply", f"{self._url} answered {response.status_code}. Is it a Keyclip server?")

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except (httpx.TransportError, httpx.InvalidURL) as error:
            raise KeyclipError("unreachable", f"Cannot reach {self._url}: {error}. Is the server running?") from error
