"""The examples of the API's manual run: today's, and those of the first release as they were."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.readme_recipes import README_SERVER, picture_size, recipe_blocks, run_blocks
from tests.support.repository_paths import DOCS, STORED


@pytest.mark.parametrize("page", [DOCS / "api.md", STORED / "api-manual-1.md"], ids=["current", "released"])
@pytest.mark.parametrize(("language", "runner"), [("sh", ["bash", "-euc"]), ("python", [sys.executable, "-c"])])
def test_the_api_pages_examples_run(server, tour, tmp_path, page, language, runner):
    if language == "sh" and not shutil.which("curl"):
        pytest.skip("needs curl")
    shutil.copy(tour, tmp_path / "sample.mp4")
    blocks = re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
    script = "\n".join(blocks).replace("http://127.0.0.1:8000", server.url)
    result = subprocess.run([*runner, script], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert "flower" in result.stdout


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_readmes_calls_fetch_a_reel(server, tour, tmp_path):
    shutil.copy(tour, tmp_path / "video.mp4")
    blocks = [(kind, code) for kind, code in recipe_blocks("Call it from a program") if README_SERVER in code]
    run_blocks([(kind, code.replace(README_SERVER, server.url)) for kind, code in blocks], tmp_path)
    job = json.loads((tmp_path / "job.json").read_text())
    assert job["status"] == "succeeded"
    assert job["result"]["clips"][0]["caption"]
    assert picture_size(tmp_path / "reel.mp4") == picture_size(tour)
