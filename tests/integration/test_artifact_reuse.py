"""With real workers: what has been computed is used again, and never once its model has changed."""

import json
import shutil
from functools import partial
from importlib.resources import files

import httpx
import pytest

from harness.servers import Cluster, stop, wait_until
from keyclip.client import Client
from keyclip.engines.celery.job_store import JobStore
from keyclip.engines.celery.repeating_thread import repeat
from keyclip.engines.celery.worker_presence import Presence
from keyclip.models.download import model_folder
from keyclip.options import Options
from keyclip.pipeline import state_machine
from keyclip.pipeline.recipe import PIPELINE, recipe_of, used_part
from keyclip.pipeline.step_runner import fetch_models
from keyclip.pipeline.table import STEPS_BY_NAME
from keyclip.settings import Settings
from tests.support.synthetic_talks import needs_espeak, spoken
from tests.support.synthetic_videos import drifting, stamped, write_video

BARE = Options(captions=False, reel=False, transcribe=False)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("reuse"), {"KEYCLIP_FEATURE_PROCESSES": "1"}) as started:
        for service in ("classifier", "renderer"):
            started.worker(service, KEYCLIP_MODEL="label-free")
        yield started


@pytest.fixture(scope="module")
def url(cluster):
    return cluster.gateway()[0]


@pytest.fixture
def client(url):
    with Client(url) as started:
        yield started


@pytest.fixture
def start_worker(cluster, tmp_path):
    """Replaces the service's worker. Returns a function that lists the steps of the tasks which it has run."""
    running = {}

    def start(service, **environment):
        if service in running:
            stop(running[service])
        fetch_models(service, Settings())  # The first time, that takes longer than a worker is waited for.
        log = tmp_path / f"{service}-{len(environment)}.log"
        running[service] = cluster.worker(service, log, **environment)
        wait_until(lambda: Presence(cluster.redis).ready_processes(service))
        return lambda: [json.loads(line)["step"] for line in log.read_text().splitlines() if "Task ended" in line]

    yield start
    for worker in running.values():
        stop(worker)


def altered_copy(name, folder):
    """The same model but for one file, which is all that tells two models apart."""
    folder.mkdir()
    for path in model_folder(name, Settings()).iterdir():
        (folder / path.name).symlink_to(path.resolve())
    (folder / "notes.txt").write_text("Tuned further.")
    return str(folder)


@pytest.mark.slow
def test_a_recut_after_a_change_of_captioner_or_embedder_uses_the_new_one(client, start_worker, tmp_path):
    start_worker("features")
    captioned = start_worker("captioner")
    job = client.summarize(write_video(tmp_path / "a.mp4", lambda t: drifting("flower", t), 4), Options(reel=False))
    client.wait(client.recut(job.id).id)
    assert captioned() == ["caption"]

    captioned = start_worker("captioner", KEYCLIP_CAPTIONER=altered_copy(Settings().captioner, tmp_path / "captioner"))
    measured = start_worker("features", KEYCLIP_EMBEDDER="facebook/dinov2-small")
    client.wait(client.recut(job.id).id)
    assert (captioned(), measured()) == (["caption"], ["probe", "measure", "join", "list_text_frames", "find_topics"])


def test_waiting_jobs_share_a_batch_of_captions_and_each_gets_its_own(cluster, client, start_worker, tmp_path):
    start_worker("features")
    # A captioner that is too busy to take any, so that the jobs are planned for its models.
    presence, recipe = Presence(cluster.redis), recipe_of(Settings(), STEPS_BY_NAME["caption"].models)
    presence.announce("captioner", "busy", recipe)
    announcing = repeat(lambda: presence.announce("captioner", "busy", recipe))
    subjects = {"flower": ("flower",), "portrait": ("woman", "uniform"), "china": ("pagoda", "building", "temple")}
    videos = [write_video(tmp_path / f"{name}.mp4", partial(drifting, name, size=(640, 360)), 3) for name in subjects]
    jobs = [client.submit(video, Options(reel=False)) for video in videos]
    wait_until(lambda: all(client.get(job.id).progress.stage == "caption" for job in jobs))
    announcing.set()
    presence.withdraw("captioner", "busy", recipe)
    start_worker("captioner")
    for job, words in zip(jobs, subjects.values(), strict=True):
        assert any(word in client.wait(job.id).result.text.lower() for word in words)
    lines = (tmp_path / "captioner-0.log").read_text().splitlines()
    assert [json.loads(line)["tasks"] for line in lines if "Batch shared" in line] == [3]


@needs_espeak
def test_two_recuts_of_one_parent_transcribe_it_once(client, start_worker, tmp_path):
    start_worker("features")
    heard = start_worker("speech")
    said = spoken("The bread is in the oven, and it will be ready in an hour.")
    video = write_video(tmp_path / "talk.mp4", stamped, 4, sound=said)
    parent = client.summarize(video, BARE)
    results = [client.wait(client.recut(parent.id, transcribe=True).id).result for _ in range(2)]
    assert heard() == ["find_speech", "transcribe", "split_sentences"]
    assert results[0].clips == results[1].clips
    assert "oven" in results[0].clips[0].speech


def test_a_task_writes_as_little_in_a_job_of_many_videos(cluster, client, url, start_worker, tmp_path):
    start_worker("features")
    videos = [write_video(tmp_path / f"{index}.mp4", stamped, 1 + index / 10) for index in range(12)]
    one, many = (client.summarize(given, BARE) for given in (videos[:1], videos))
    sizes = [len(JobStore(cluster.redis).state(job.id).model_dump_json()) for job in (one, many)]
    assert sizes[1] < sizes[0] + 100
    assert httpx.get(f"{url}/v1/recipe").json()["embedder"] == recipe_of(Settings())["embedder"]


def test_a_caption_in_the_models_words_is_the_users_whatever_is_cached(summarize, tour):
    span = {"start_s": 25, "end_s": 30}
    words = summarize(tour, captions=True, clips=[span]).clips[0].caption
    assert summarize(tour, captions=True, clips=[span | {"caption": words}]).clips[0].own_caption


def test_a_new_shipped_scorer_leaves_no_video_done_before(tmp_path, monkeypatch):
    before = used_part(recipe_of(Settings()), BARE)
    with open(shutil.copy(files("keyclip_classifier.scoring") / "tvsum-forest.npz", tmp_path), "ab") as retrained:  # noqa: PTH123
        retrained.write(b"\0")
    monkeypatch.setattr("keyclip.models.registry.files", lambda _package: tmp_path)
    assert used_part(recipe_of(Settings()), BARE) != before
    monkeypatch.undo()
    assert used_part(recipe_of(Settings(captioner="another/model")), BARE) == before


def test_a_results_clips_sent_to_a_new_job_keep_the_models_captions_as_the_models(summarize, tour):
    clips = summarize(tour, captions=True, duration="12").clips
    again = summarize(tour, captions=True, clips=[clip.model_dump() for clip in clips]).clips
    assert [(clip.caption, clip.own_caption) for clip in again] == [(clip.caption, False) for clip in clips] != []


def test_a_job_waits_while_workers_run_different_versions(cluster, client, start_worker, tmp_path):
    presence, older = Presence(cluster.redis), {PIPELINE: "older"}
    store, job = JobStore(cluster.redis), client.submit(write_video(tmp_path / "b.mp4", stamped, 1.1), BARE)
    (task_id,) = state_machine.open_tasks(store.state(job.id))
    task = store.task(task_id).model_copy(update={"recipe": older})
    cluster.redis.hset(f"keyclip:tasks:{job.id}", task_id.number, task.model_dump_json())
    announcing = repeat(lambda: presence.announce("speech", "elsewhere", older))
    start_worker("features")
    wait_until(lambda: "different versions" in (client.get(job.id).progress.waiting or ""))
    announcing.set()
    assert client.wait(job.id).result.clips
