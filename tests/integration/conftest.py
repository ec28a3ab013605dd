"""Fixtures that load models or start processes. Unit tests cannot reach them."""

import os
import subprocess

import pytest

from harness.servers import KEYCLIP, serving
from keyclip.engines.local.engine import local_engine
from keyclip.options import Options
from keyclip.settings import Settings
from keyclip.storage.output_folder import OutputFolder
from tests.support import synthetic_videos


@pytest.fixture(scope="session")
def engine():
    with local_engine(Settings()) as started:
        yield started


@pytest.fixture(scope="module", autouse=True)
def _idle_models_unloaded(request, engine):
    """The engine's processes hold 5 GB, which a module that starts its own would need. They start again on demand."""
    own_tests = [item for item in request.session.items if item.path == request.path]
    if not any({"summarize", "produce", "extract"} & set(item.fixturenames) for item in own_tests):
        engine.pool.close()


@pytest.fixture(scope="session")
def summarize(engine):
    def run(video, captions=False, reel=False, **options):
        job = engine.job(video, Options(captions=captions, reel=reel, **options))
        return engine.run_one(job, lambda job: None).summary

    return run


@pytest.fixture(scope="session")
def produce(engine, tmp_path_factory):
    """A result's summary, and a folder with its files."""

    def run(video, captions=False, **options):
        job = engine.run_one(engine.job(video, Options(captions=captions, **options)), lambda job: None)
        folder = OutputFolder(tmp_path_factory.mktemp("result"))
        folder.write(job.summary.files, lambda path: engine.stream(job, path))
        return job.summary, folder.path

    return run


@pytest.fixture(scope="session")
def extract(engine):
    return lambda video: engine.features(
        engine.run_one(engine.job(video, Options(sampling="full"), "join"), lambda job: None)
    )


@pytest.fixture(scope="session")
def keyclip():
    """Runs the installed command."""

    def run(*arguments, cwd=None, **environment):
        command = [*KEYCLIP, *map(str, arguments)]
        environment = os.environ | {"COLUMNS": "200"} | environment
        return subprocess.run(
            command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=2000, check=False
        )

    return run


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as started:
        yield started


@pytest.fixture(scope="session")
def real_data(request):
    return request.config.getoption("--real-data") or pytest.skip("needs --real-data FOLDER")


@pytest.fixture(scope="session")
def tour(tmp_path_factory):
    """36 s with sound: a temple, a person and a flower, 12 s each."""

    def picture(t):
        return synthetic_videos.drifting(["china", "portrait", "flower"][int(t // 12)], t, (640, 360))

    return synthetic_videos.write_video(
        tmp_path_factory.mktemp("tour") / "tour.mp4", picture, 36, sound=synthetic_videos.speech(36)
    )
