"""What the service's users do: submit, wait, fetch, search, cancel and delete. They note all that they were told."""

import hashlib
import random
import sys
import time
import uuid
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from benchmarks.many_hosts.job_kinds import KINDS
from benchmarks.random_process_kills import until_answered
from harness.measurement import uncached
from keyclip.client import Client
from keyclip.errors import KeyclipError, given
from keyclip.options import parse_options
from keyclip.schemas.job import Job
from keyclip.schemas.search import JobHits
from keyclip.schemas.summary import SUMMARY_FILE, Summary

JOB_DEADLINE_S = 600
# The shares of jobs to which each is done.
_SENT_BEFORE, _DELETED_EARLY, _CANCELED, _SEARCHED, _DELETED_LATE = 0.3, 0.06, 0.03, 0.15, 0.1
_EARLY_S = 12


class _RepeatingClient(Client):
    """The two calls for which the run needs more than `Client` gives: a key to repeat by, and `waiting_videos`."""

    def recut_once(self, job_id: str, changes: dict[str, object], music: Path | None, key: str) -> Job:
        fields = {name: value for name, value in changes.items() if name != "music"}
        body = {"data": fields, "files": {"music": (music.name, music.read_bytes())}} if music else {"json": fields}
        answer = self._request("POST", f"/v1/jobs/{job_id}/recut", headers={"Idempotency-Key": key}, **body)
        return Job.model_validate_json(answer.content)

    def search_answer(self, text: str, job_id: str = "") -> JobHits:
        answer = self._request("GET", "/v1/search", params={"q": text, "all": True, "jobs": job_id})
        return JobHits.model_validate_json(answer.content)


@dataclass
class AcceptedJob:
    id: str
    kind: str
    api_key: str
    is_canceled: bool = False
    is_deleted: bool = False


class Users(ExitStack):
    def __init__(self, gateway_urls: list[str], api_keys: tuple[str, ...], videos: Path) -> None:
        super().__init__()
        self._clients = {
            key: [self.enter_context(_RepeatingClient(url, key)) for url in gateway_urls] for key in api_keys
        }
        self._videos = videos
        self._expected: dict[str, object] = {}
        self._parents: dict[str, list[AcceptedJob]] = {kind: [] for kind in KINDS}
        self.accepted: list[AcceptedJob] = []
        self.done = Counter[str]()
        self.problems: list[tuple[str, str]] = []
        """Each with the name of its check."""

    def note(self, check: str, detail: str) -> None:
        if (check, detail) not in self.problems:
            self.problems.append((check, detail))
            print(f"{check}: {detail}", file=sys.stderr, flush=True)

    def learn_result(self, kind: str) -> None:
        """From an undisturbed job, to which all later ones of its kind are compared."""
        job = self._submit(kind, random.Random(kind), is_new=True)
        self._expected[kind] = self._essence(job, self._ask(job, lambda client: client.wait(job.id)))
        self._parents[kind].append(job)

    def do_job(self, seed: str) -> None:
        rng = random.Random(seed)
        (kind,) = rng.choices(list(KINDS), [kind.weight for kind in KINDS.values()])
        try:
            job = self._submit(kind, rng, is_new=rng.random() > _SENT_BEFORE)
            self.done[f"{KINDS[kind].group} jobs"] += 1
            self._follow(job, rng)
        except KeyclipError as error:
            self.note("refused or unanswered requests", f"{kind}: {error.code}: {error.detail}")

    def check(self, job: AcceptedJob, wait_s: float = 0) -> bool:
        """Whether it has succeeded, with the right result."""
        deadline_s = time.monotonic() + wait_s
        try:
            while not (found := self._ask(job, lambda client: client.get(job.id, min(wait_s, 20)))).finished:
                if time.monotonic() > deadline_s:
                    return self._note("stuck jobs", job, str(found.progress))
            if found.status != "succeeded":
                return not job.is_canceled and self._note("failed jobs", job, str(found.error))
            essence = self._essence(job, found)
        except KeyclipError as error:
            if error.code != "not_found":
                raise
            return self._note("lost jobs or files", job, error.detail)
        return essence == self._expected[job.kind] or self._note("changed results", job, str(essence))

    def search(self, job: AcceptedJob) -> None:
        """A job that has succeeded is found, unless the answer says that videos were left out. No deleted one is."""
        deleted = {other.id for other in self.accepted if other.is_deleted}
        own = self._ask(job, lambda client: client.search_answer("a flower", job.id))
        if not own.hits and not own.waiting_videos:
            self._note("wrong search answers", job, "It was not found.")
        if {hit.job_id for hit in self._ask(job, lambda client: client.search_answer("lava")).hits} & deleted:
            self._note("wrong search answers", job, "A deleted job was found.")
        self.done["searches"] += 2

    def delete(self, job: AcceptedJob) -> None:
        try:
            self._ask(job, lambda client: client.delete(job.id))
        except KeyclipError as error:
            if error.code != "not_found":  # As after a first try whose answer was lost.
                raise
        job.is_deleted = True

    def _follow(self, job: AcceptedJob, rng: random.Random) -> None:
        if (draw := rng.random()) < _DELETED_EARLY + _CANCELED:
            self._ask(job, lambda client: client.get(job.id, rng.uniform(0, _EARLY_S)))
            if draw < _DELETED_EARLY:
                self.delete(job)
                self.done["deletes without waiting"] += 1
            else:
                job.is_canceled = self._ask(job, lambda client: client.cancel(job.id)).status == "canceled"
                self.done["cancelled jobs"] += job.is_canceled
        elif self.check(job, JOB_DEADLINE_S):
            if rng.random() < _SEARCHED:
                self.search(job)
            if rng.random() < _DELETED_LATE:
                self.delete(job)
                self.done["deletes of finished jobs"] += 1
            else:
                self._parents[job.kind].append(job)

    def _submit(self, kind_name: str, rng: random.Random, *, is_new: bool) -> AcceptedJob:
        kind, key = KINDS[kind_name], uuid.uuid4().hex
        if kind.parent:
            parent = rng.choice(self._parents[kind.parent][-10:])
            music = self._videos / str(kind.options["music"]) if "music" in kind.options else None
            job = AcceptedJob("", kind_name, parent.api_key)
            job.id = self._ask(job, lambda client: client.recut_once(parent.id, kind.options, music, key)).id
        else:
            job, options = AcceptedJob("", kind_name, rng.choice(list(self._clients))), parse_options(kind.options)
            with ExitStack() as copies:
                paths = [self._videos / name for name in kind.videos]
                sent = [copies.enter_context(uncached(path, self._videos)) for path in paths] if is_new else paths
                job.id = self._ask(
                    job, lambda client: client.submit(sent, options, names=kind.videos, idempotency_key=key)
                ).id
        self.accepted.append(job)
        return job

    def _essence(self, job: AcceptedJob, found: Job) -> object:
        """All of a result but its timings: the summary, and each file's bytes."""
        summary = given(found.result)
        files = self._ask(job, lambda client: {path: client.file(job.id, path) for path in summary.files})
        agrees = Summary.model_validate_json(files.pop(SUMMARY_FILE)) == summary
        digests = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
        return agrees, digests, summary.model_dump(exclude={"timings_s"})

    def _ask[T](self, job: AcceptedJob, call: Callable[[_RepeatingClient], T]) -> T:
        """Each try goes to either gateway, as behind a load balancer."""
        return until_answered(lambda: call(random.choice(self._clients[job.api_key])), JOB_DEADLINE_S)

    def _note(self, check: str, job: AcceptedJob, detail: str) -> bool:
        self.note(check, f"{job.kind} {job.id}: {detail}")
        return False
