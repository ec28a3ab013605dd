"""`./run` takes the build of PyTorch that suits the machine, from real pip and a stand-in index."""

import shutil
import socket
import subprocess
import sys

import pytest

from keyclip.install import pytorch_build
from tests.support.repository_paths import ROOT
from tests.support.stand_in_index import Environment, stand_in_index, write_wheel

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a choice of builds")

BACKEND = """import shutil
def build_editable(folder, *_):
    return shutil.copy("keyclip-1-py3-none-any.whl", folder).rpartition("/")[2]
build_wheel = build_editable
"""
PROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
COMMAND = {
    "command.py": "def main(): print('ran')",
    "{info}/entry_points.txt": "[console_scripts]\nkeyclip=command:main",
}


@pytest.fixture
def index(tmp_path):
    with stand_in_index(tmp_path / "index") as started:
        yield started


@pytest.fixture(scope="module")
def drivers(tmp_path_factory):
    """Folders with a stand-in for NVIDIA's driver, by whether it finds a GPU. They hide a real one."""
    if not shutil.which("g++"):
        pytest.skip("needs g++")
    folders = {has_gpu: tmp_path_factory.mktemp("driver") for has_gpu in (True, False)}
    for has_gpu, folder in folders.items():
        source = f'extern "C" int cuInit(unsigned) {{ return {0 if has_gpu else 100}; }}'
        compiler = ["g++", "-shared", "-x", "c++", "-", "-o", folder / "libcuda.so.1"]
        subprocess.run(compiler, input=source, text=True, check=True)
    return {has_gpu: str(folder) for has_gpu, folder in folders.items()}


@pytest.fixture
def environment(tmp_path, index, drivers):
    """That of a clone in `tmp_path`, with the real `run`, on a machine without a GPU."""
    (tmp_path / "keyclip/install").mkdir(parents=True)
    for name in ("run", ".python-version", "keyclip/install/pytorch_build.py", "keyclip/install/bytecode.py"):
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / "pyproject.toml").write_text(PROJECT)
    (tmp_path / "backend.py").write_text(BACKEND)
    (tmp_path / "constraints.txt").write_text("torch==2.0\ntorchvision==0.2 ; sys_platform == 'linux'\n")
    write_wheel(tmp_path, "keyclip", "1", ["torch"], COMMAND)
    made = Environment(tmp_path / ".venv", index)
    made.variables["LD_LIBRARY_PATH"] = drivers[False]
    return made


@pytest.fixture
def choose(tmp_path, environment):
    """Runs only the step that chooses."""
    script = [environment.python, "-P", pytorch_build.__file__, tmp_path / "constraints.txt"]
    return lambda *packages, **variables: environment.run(*script, *packages, **variables)


def test_without_a_gpu_run_takes_the_cpu_build_once_and_shows_its_progress(tmp_path, environment, index):
    result = environment.run(tmp_path / "run", "--version")
    assert result.stdout == "ran\n", result.stderr
    assert environment.versions() == {"torch": "2.0+cpu"}
    assert "Downloading torch-2.0" in result.stderr
    kept = [path.name for path in sorted(environment.packages.glob("torch/**/*")) if path.is_file()]
    assert kept == ["__init__.py", "torch_shm_manager"]
    index.requests.clear()
    again = environment.run(tmp_path / "run", "--version")
    assert (again.stdout, again.stderr, index.requests) == ("ran\n", "", [])


def test_where_the_index_cannot_be_reached_run_says_so_and_takes_the_ordinary_build(tmp_path, environment):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        unreachable = f"http://127.0.0.1:{closed.getsockname()[1]}"
        result = environment.run(tmp_path / "run", "--version", KEYCLIP_TORCH_INDEX=unreachable)
    assert result.stdout == "ran\n", result.stderr
    assert environment.versions() == {"torch": "2.0", "cuda": "13"}
    assert "Taking the ordinary build" in result.stderr


def test_an_index_that_never_answers_is_given_up(monkeypatch, capsys):
    monkeypatch.setattr(pytorch_build, "_LONGEST_LOOKUP_S", 2)
    monkeypatch.setattr(pytorch_build, "suitable_build", lambda: "cpu")
    monkeypatch.setenv("PIP_CONFIG_FILE", "/dev/null")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("KEYCLIP_TORCH_INDEX", f"http://127.0.0.1:{silent.getsockname()[1]}")
        pytorch_build.install(["torch"], {"torch": "0.0"})
    assert "Taking the ordinary build" in capsys.readouterr().err


def test_a_download_that_fails_stops_run_and_does_not_cost_the_large_build(tmp_path, environment, index):
    index.refuses = lambda path: path.startswith("/whl") and path.endswith(".whl")
    result = environment.run(tmp_path / "run", "--version")
    assert (result.returncode, environment.versions()) == (1, {})
    assert result.stderr.endswith("set KEYCLIP_TORCH_BUILD=pypi.\n")


def test_a_gpu_or_the_setting_leaves_pytorch_to_pypi(choose, index, drivers):
    for variables in ({"LD_LIBRARY_PATH": drivers[True]}, {"KEYCLIP_TORCH_BUILD": "pypi"}):
        result = choose("torch", **variables)
        assert (result.returncode, result.stderr, index.requests) == (0, "", [])


def test_the_setting_names_another_build(choose, environment):
    assert choose("torch", "torchvision", KEYCLIP_TORCH_BUILD="cu130").returncode == 0
    assert environment.versions() == {"torch": "2.0+cu130", "torchvision": "0.2+cu130"}


@pytest.mark.parametrize(("installed", "added"), [("2.0", {}), ("2.0+cu130", {"torchvision": "0.2+cu130"})])
def test_an_installed_build_stays_and_torchvision_follows_it(choose, environment, installed, added):
    environment.add("torch", installed)
    assert choose("torch", "torchvision").returncode == 0
    assert environment.versions() == {"torch": installed} | added
