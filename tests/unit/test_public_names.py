"""What `import keyclip` and --help offer, before any model is loaded."""

import re
import subprocess
import sys
from importlib.metadata import version

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import keyclip
from keyclip.options import EXPORT_CHOICES
from keyclip_cli.main import app


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True).stdout


def test_importing_loads_nothing_until_a_name_is_used():
    check = "import sys, keyclip; print([name for name in sys.modules if name.startswith(('keyclip.', 'pydantic'))])"
    assert python("-c", check) == "[]\n"
    names = [name for name in keyclip.__all__ if name != "__version__"]
    assert [getattr(keyclip, name).__name__ for name in names] == names
    assert set(names) < set(dir(keyclip))
    assert keyclip.Features.__name__ == "Features"
    assert {"Summary", "Clip", "Progress"} < set(names)
    assert not hasattr(keyclip, "absent")


def test_the_package_runs_as_the_command():
    assert python("-m", "keyclip", "--version").strip() == keyclip.__version__ == version("keyclip")


def test_the_base_install_has_every_name_and_says_which_extra_is_missing():
    script = """import sys
sys.modules.update(dict.fromkeys(["numpy", "av", "cv2", "filelock", "celery", "redis", "PIL", "psutil", "scipy"]))
from keyclip import *
try:
    summarize("ride.mp4")
except KeyclipError as error:
    print(error.code, error.detail)"""
    assert re.fullmatch(r"missing_extra .*keyclip\[all\]\.\n", python("-c", script))


@pytest.mark.parametrize("command", ["", *get_command(app).commands])
def test_help_shows_examples_and_no_types(command):
    page = CliRunner().invoke(app, [*command.split(), "--help"]).stdout
    assert f"keyclip {command}" in page.partition("\nExamples:\n")[2]
    assert not re.search("[<>{}]", page)
    for parameter in get_command(app).commands[command].params if command else ():
        assert parameter.hidden or (parameter.help and (parameter.metavar or parameter.is_flag))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("summarize a.mp4 --order name", "'--order': 'name' is not one of 'recorded', 'given'."),
        ("summarize a.mp4 --max-clips x", "'--max-clips': give a whole number."),
        ("gateway --port 0", "'--port': give 1 or more."),
    ],
)
def test_a_flags_wrong_value_is_refused_in_plain_words(arguments, message):
    result = CliRunner().invoke(app, arguments.split())
    assert (result.exit_code, result.stderr.splitlines()[-1]) == (2, f"Error: Invalid value for {message}")


def test_help_lists_the_exports():
    assert EXPORT_CHOICES in " ".join(CliRunner().invoke(app, ["summarize", "--help"]).stdout.split())


@pytest.mark.parametrize(
    ("video", "arguments", "code", "detail"),
    [
        (__file__, {"duration": "soon"}, "invalid_option", "duration: give seconds"),
        (__file__, {"durration": 5}, "invalid_option", "durration: Keyclip does not know this name."),
        (__file__, {"max_clips": object()}, "invalid_option", "max_clips: give a whole number."),
        (__file__, {"export": "html"}, "invalid_option", "export: give an output folder"),
        (__file__, {"output": 3}, "invalid_option", "output: give a path"),
        (__file__, {"output": __file__}, "bad_output", "is not a folder"),
        (__file__, {"on_progress": True}, "invalid_option", "on_progress: give a function"),
        (__file__, {"device": "abacus"}, "invalid_setting", "device: choose 'auto'"),
        (__file__, {"combine": True}, "invalid_option", "pass a list of videos"),
        (__file__, {"clips": "absent.csv"}, "file_error", "absent.csv: No such file or directory."),
        (None, {}, "invalid_option", "video: give a path"),
        ("a\0b", {}, "invalid_option", "video: give a path"),
        ([], {}, "invalid_option", "video: the list is empty."),
        ("/", {}, "not_a_video", "This is a folder"),
        ([__file__, "absent.mp4"], {}, "file_error", "absent.mp4: No such file or directory."),
    ],
)
def test_a_wrong_argument_is_named(video, arguments, code, detail):
    with pytest.raises(keyclip.KeyclipError, match=re.escape(detail)) as refusal:
        keyclip.summarize(video, **arguments)
    assert refusal.value.code == code


def test_settings_and_options_in_each_others_place_are_pointed_home():
    with pytest.raises(keyclip.KeyclipError, match="duration: this is an option"):
        keyclip.Engine(duration=5)
    with keyclip.Engine() as engine, pytest.raises(keyclip.KeyclipError, match="model: this is a setting"):
        engine.summarize(__file__, model="label-free")
