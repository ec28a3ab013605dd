"""The docs' examples run, and their tables match the code."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from keyclip.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(("language", "runner"), [("sh", ["bash", "-euc"]), ("python", [sys.executable, "-c"])])
def test_the_api_pages_examples_run(server, tour, tmp_path, language, runner):
    if language == "sh" and not shutil.which("curl"):
        pytest.skip("needs curl")
    shutil.copy(tour, tmp_path / "sample.mp4")
    blocks = re.findall(rf"```{language}\n(.*?)```", (DOCS / "api.md").read_text(), re.DOTALL)
    script = "\n".join(blocks).replace("http://127.0.0.1:8000", server.url)
    result = subprocess.run([*runner, script], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert "flower" in result.stdout


def test_the_settings_page_lists_every_setting():
    listed = re.findall(r"(?m)^\| `KEYCLIP_(\w+)`", (DOCS / "settings.md").read_text())
    assert sorted(listed) == sorted(name.upper() for name in Settings.model_fields)
