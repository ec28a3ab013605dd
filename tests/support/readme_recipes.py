"""Reads the README's recipes, and runs them."""

import re
import subprocess
import sys

import av

from tests.support.repository_paths import ROOT

README_SERVER = "http://127.0.0.1:8000"
_RUNNERS = {"sh": ["bash", "-euc"], "python": [sys.executable, "-c"]}


def recipe_blocks(heading):
    """The language and the code of each block in a recipe."""
    recipe = (ROOT / "README.md").read_text().split(f"\n### {heading}\n")[1].split("\n##")[0]
    return re.findall(r"```(sh|python)\n(.*?)```", recipe, re.DOTALL)


def run_blocks(blocks, folder):
    """Runs the blocks in turn, and gives what they print."""
    assert blocks
    printed = ""
    for language, code in blocks:
        result = subprocess.run([*_RUNNERS[language], code], cwd=folder, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
        printed += result.stdout
    return printed


def picture_size(path):
    with av.open(path) as container:
        frame = next(container.decode(video=0))
        return frame.width, frame.height
