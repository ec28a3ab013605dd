"""The examples of the API's manual run: today's, and those of the first release as they were."""

import re
import shutil
import subprocess
import sys

import pytest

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
