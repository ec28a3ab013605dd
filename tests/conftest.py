import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from keyclip.engines.local.engine import local_engine
from keyclip.options import Options
from keyclip.settings import Settings
from keyclip.storage.output_folder import OutputFolder
from loadtest.server import KEYCLIP, serving
from tests import videos

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis_settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--real-data", type=Path, help="A folder with expected.tsv, footage/, formats/ and tvsum/.")
    parser.addoption("--slow", action="store_true", help="Also run the tests that take minutes.")


def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.get_closest_marker("slow") and not config.getoption("--slow"):
            item.add_marker(pytest.mark.skip("needs --slow"))


@pytest.fixture(scope="session")
def real_data(request):
    return request.config.getoption("--real-data") or pytest.skip("needs --real-data FOLDER")


@pytest.fixture(scope="session", autouse=True)
def _private_caches(tmp_path_factory):
    """Downloads are shared with the user's cache. Features and data are not."""
    shared, cache = Settings().cache_dir, tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("KEYCLIP_")]:
            patch.delenv(name)
        for name in ("models", "redis", "seaweedfs"):
            (shared / name).mkdir(parents=True, exist_ok=True)
            (cache / name).symlink_to(shared / name)
        patch.setenv("KEYCLIP_CACHE_DIR", str(cache))
        patch.setenv("KEYCLIP_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def engine():
    with local_engine(Settings()) as started:
        yield started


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
    return lambda video: engine.features(engine.run_one(engine.job(video, Options(), "join"), lambda job: None))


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


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as started:
        yield started


@pytest.fixture(scope="session")
def tour(tmp_path_factory):
    """36 s with sound: a temple, a person and a flower, 12 s each."""

    def picture(t):
        return videos.drifting(["china", "portrait", "flower"][int(t // 12)], t, (640, 360))

    return videos.write_video(tmp_path_factory.mktemp("tour") / "tour.mp4", picture, 36, sound=videos.speech(36))
