"""The default models need neither timm nor training's libraries, which are installed at their first use."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from keyclip.models.download import model_folder
from keyclip.settings import Settings
from tests.support.repository_paths import ROOT
from tests.support.stand_in_index import Environment, stand_in_index

BORROWED = "annotated_types filelock packaging pydantic pydantic_core typing_extensions typing_inspection"
REQUIRES = ["torch; extra == 'all'", *(f"{name}; extra == 'timm'" for name in ("torch", "timm", "torchvision"))]
PINS = {"{info}/extra_metadata/constraints.txt": "timm==1.0\ntorch==2.0\ntorchvision==0.2\n"}
FIRST_USE = """from keyclip.install.extras import KeyclipError, install_extra
try:
    install_extra("timm")
except KeyclipError as error:
    print(error.code, error.detail)"""
WITHOUT_TIMM = """import sys
sys.modules.update(dict.fromkeys(["timm", "torchvision"]))
from pathlib import Path
import torch
from keyclip.models.torch_networks import load_network
from keyclip_captioner.torch_caption_model import _read_setup
detector, captioner, folder = map(Path, sys.argv[1:])
with torch.no_grad():
    torch.save(load_network("detector", detector)[0](torch.load(folder / "pixels")), folder / "outputs")
print(_read_setup(captioner, 0).side_px)"""


@pytest.fixture
def index(tmp_path):
    with stand_in_index(tmp_path / "index") as started:
        yield started


def installation(folder, index, torch_version, installer="pip"):
    environment = Environment(folder / "venv", index, [*installer.split(), *BORROWED.split()])
    environment.add("keyclip", "1", REQUIRES, PINS)
    if torch_version:
        environment.add("torch", torch_version)
    return environment


def first_use(environment):
    return environment.run(environment.python, "-c", FIRST_USE, PYTHONPATH=str(ROOT))


def test_workers_install_the_pinned_timm_once_with_the_torchvision_of_their_pytorch(tmp_path, index):
    environment = installation(tmp_path, index, "2.0+cpu")
    with ThreadPoolExecutor() as workers:
        results = list(workers.map(first_use, [environment] * 2))
    assert sorted(result.stdout + result.stderr for result in results) == [
        "",
        "Installing timm, torchvision. This happens once.\n",
    ]
    assert environment.versions() == {"torch": "2.0+cpu", "torchvision": "0.2+cpu", "timm": "1.0"}


@pytest.mark.slow
def test_an_environment_that_the_pins_do_not_fit_keeps_its_versions_and_gets_what_fits(tmp_path, index):
    environment = installation(tmp_path, index, "1.9")
    assert first_use(environment).stdout == ""
    assert environment.versions() == {"torch": "1.9", "torchvision": "0.2", "timm": "1.1"}


def test_a_cpu_build_never_gets_the_torchvision_of_another(tmp_path, index):
    environment = installation(tmp_path, index, "2.0+cpu")
    index.refuses = lambda path: path.startswith("/whl")
    assert first_use(environment).stdout.startswith("missing_extra This needs timm, torchvision. The installation fail")
    assert environment.versions() == {"torch": "2.0+cpu"}


def test_without_an_installer_the_message_gives_the_command(tmp_path, index):
    result = first_use(installation(tmp_path, index, "2.0", installer=""))
    assert result.stdout.endswith("To install by hand, run: pip install timm torchvision\n")


def test_pytorch_is_never_fetched_unasked(tmp_path, index):
    assert "as keyclip[all]" in first_use(installation(tmp_path, index, None)).stdout
    assert index.requests == []


@pytest.mark.slow
def test_the_default_models_load_without_timm_and_the_detector_computes_the_same(tmp_path):
    import torch
    import transformers

    settings = Settings()
    detector, captioner = (model_folder(name, settings) for name in (settings.detector, settings.captioner))
    pixels = torch.randn(1, 3, 192, 320, generator=torch.Generator().manual_seed(1))
    torch.save(pixels, tmp_path / "pixels")
    command = [sys.executable, "-c", WITHOUT_TIMM, detector, captioner, tmp_path]
    assert subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout == "512\n"
    with_timm = transformers.AutoModelForObjectDetection.from_pretrained(detector)
    assert with_timm.config.backbone_config.model_type == "timm_backbone"
    with torch.no_grad():
        expected = with_timm(pixels)
    torch.testing.assert_close(torch.load(tmp_path / "outputs"), (expected.logits, expected.pred_boxes))
