"""The page of settings matches the code."""

import re

from keyclip.settings import Settings
from tests.support.repository_paths import DOCS


def test_the_settings_page_lists_every_setting():
    listed = re.findall(r"(?m)^\| `KEYCLIP_(\w+)`", (DOCS / "settings.md").read_text())
    assert sorted(listed) == sorted(name.upper() for name in Settings.model_fields)
