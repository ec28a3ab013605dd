import os
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from keyclip.settings import Settings

pytest.register_assert_rewrite("tests.support")
hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis_settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--real-data", type=Path, help="A folder with expected.tsv, footage/, formats/ and tvsum/.")
    parser.addoption("--slow", action="store_true", help="Also run the tests that take minutes.")
    parser.addoption("--tvsum", action="store_true", help="With --real-data, also evaluate on all of TVSum.")
    parser.addoption("--fast", action="store_true", help="Run the unit tests alone. They need no model or server.")


def pytest_ignore_collect(collection_path, config):
    return True if config.getoption("--fast") and collection_path == Path(__file__).with_name("integration") else None


def pytest_collection_modifyitems(config, items):
    for item in items:
        for name in ("slow", "tvsum"):
            if item.get_closest_marker(name) and not config.getoption(f"--{name}"):
                item.add_marker(pytest.mark.skip(f"needs --{name}"))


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
