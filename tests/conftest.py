import os
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from keyclip.settings import Settings
from tests.support import synthetic_videos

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
def tour(tmp_path_factory):
    """36 s with sound: a temple, a person and a flower, 12 s each."""

    def picture(t):
        return synthetic_videos.drifting(["china", "portrait", "flower"][int(t // 12)], t, (640, 360))

    return synthetic_videos.write_video(
        tmp_path_factory.mktemp("tour") / "tour.mp4", picture, 36, sound=synthetic_videos.speech(36)
    )
