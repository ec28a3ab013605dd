"""How users have a job done: the command, an engine, curl and the client. Each ends with all its files."""

import json
import os
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path

from harness import measurement
from keyclip.client import Client
from keyclip.errors import given
from keyclip.options import parse_options
from keyclip.python_api import Engine

Fields = dict[str, str | bool]


class Caller(ABC):
    @abstractmethod
    def summarize(self, source: Path, fields: Fields, *, combine: bool = False) -> None:
        """`source` is a video, or a folder of them."""

    @abstractmethod
    def recut(self, changes: Fields) -> None:
        """Of what was last summarised."""

    @abstractmethod
    def search(self, text: str) -> None:
        """In what was last summarised."""


class CommandCaller(Caller):
    def __init__(self, scratch: Path, server_url: str | None = None) -> None:
        self._scratch, self._where = scratch, [f"--server={server_url}"] if server_url else []

    def summarize(self, source: Path, fields: Fields, *, combine: bool = False) -> None:
        self._arguments, self._fields = [source, *self._where, *["--combine"] * combine], fields
        self.recut({})

    def recut(self, changes: Fields) -> None:
        flags = [
            f"--{name}={value}" if isinstance(value, str) else f"--{'' if value else 'no-'}{name}"
            for name, value in (self._fields | changes).items()
        ]
        measurement.command_s("summarize", *self._arguments, *flags, "-o", self._scratch / os.urandom(4).hex())

    def search(self, text: str) -> None:
        measurement.command_s("search", text, self._arguments[0], "--all")


class EngineCaller(Caller):
    def __init__(self, engine: Engine, scratch: Path) -> None:
        self._engine, self._scratch = engine, scratch

    def summarize(self, source: Path, fields: Fields, *, combine: bool = False) -> None:
        for videos in _videos_of_each_job(source, combine=combine):
            self._videos, self._fields = videos, fields
            self.recut({})

    def recut(self, changes: Fields) -> None:
        output = self._scratch / os.urandom(4).hex()
        self._engine.summarize(self._videos, output, on_progress=None, **(self._fields | changes))

    def search(self, text: str) -> None:
        self._engine.search(text, self._videos, all=True)


def _videos_of_each_job(source: Path, *, combine: bool) -> list[list[Path]]:
    videos = sorted(source.iterdir()) if source.is_dir() else [source]
    return [videos] if combine else [[video] for video in videos]


class _ServerCaller(Caller):
    last_job_id: str

    def summarize(self, source: Path, fields: Fields, *, combine: bool = False) -> None:
        for job_id in [self._submit(videos, fields) for videos in _videos_of_each_job(source, combine=combine)]:
            self._fetch(job_id)
            self.last_job_id = job_id

    def recut(self, changes: Fields) -> None:
        self._fetch(self._recut(self.last_job_id, changes))

    @abstractmethod
    def _submit(self, videos: list[Path], fields: Fields) -> str: ...

    @abstractmethod
    def _recut(self, job_id: str, changes: Fields) -> str: ...

    @abstractmethod
    def _fetch(self, job_id: str) -> None: ...


class ClientCaller(_ServerCaller):
    def __init__(self, client: Client) -> None:
        self._client = client

    def search(self, text: str) -> None:
        self._client.search(text, job_ids=[self.last_job_id], all=True)

    def _submit(self, videos: list[Path], fields: Fields) -> str:
        return self._client.submit(videos, parse_options(fields)).id

    def _recut(self, job_id: str, changes: Fields) -> str:
        return self._client.recut(job_id, **changes).id

    def _fetch(self, job_id: str) -> None:
        for path in given(self._client.wait(job_id).result).files:
            self._client.file(job_id, path)


class CurlCaller(_ServerCaller):
    def __init__(self, server_url: str) -> None:
        self._jobs_url, self._search_url = f"{server_url}/v1/jobs", f"{server_url}/v1/search"

    def search(self, text: str) -> None:
        curl("-G", "--data-urlencode", f"q={text}", f"{self._search_url}?jobs={self.last_job_id}&all=true")

    def _submit(self, videos: list[Path], fields: Fields) -> str:
        return self._post(self._jobs_url, fields, *(f"-Ffile=@{video}" for video in videos))

    def _recut(self, job_id: str, changes: Fields) -> str:
        return self._post(f"{self._jobs_url}/{job_id}/recut", changes)

    def _post(self, url: str, fields: Fields, *files: str) -> str:
        return str(json.loads(curl(*(f"-F{name}={value}" for name, value in fields.items()), *files, url))["id"])

    def _fetch(self, job_id: str) -> None:
        while not (job := json.loads(curl(f"{self._jobs_url}/{job_id}?wait=300")))["finished_at"]:
            pass
        if job["error"]:
            raise RuntimeError(job["error"]["detail"])
        curl(*(f"{self._jobs_url}/{job_id}/files/{path}" for path in job["result"]["files"]))


def curl(*arguments: str) -> bytes:
    return subprocess.run(["curl", "-sSf", *arguments], check=True, capture_output=True).stdout
