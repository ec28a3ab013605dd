"""Every command, flag, setting, extra and import of the first release's manual is still there."""

import inspect
import shlex
import tomllib
from pkgutil import resolve_name

import pytest
from typer.main import get_command

from keyclip.client import Client
from keyclip.options import Options
from keyclip.settings import Settings
from keyclip_cli.main import app
from tests.support.command_flags import missing_flags
from tests.support.repository_paths import ROOT
from tests.support.stored_samples import RELEASED_NAMES


def test_commands_keep_their_flags():
    assert missing_flags(app, RELEASED_NAMES["commands"]) == []
    assert missing_flags(app, {"summarize": ["--output", "--unheard-of"]}) == ["summarize --unheard-of"]


@pytest.mark.parametrize("line", RELEASED_NAMES["command_lines"])
def test_the_manuals_command_lines_are_understood(line):
    name, *arguments = shlex.split(line)
    with get_command(app).commands[name].make_context(name, arguments) as parsed:
        assert parsed.args == []


def test_settings_options_and_extras_are_still_there():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert set(RELEASED_NAMES["extras"]) <= set(project["optional-dependencies"])
    assert set(RELEASED_NAMES["settings"]) <= {f"KEYCLIP_{name.upper()}" for name in Settings.model_fields}
    assert set(RELEASED_NAMES["options"]) <= set(Options.model_fields)


@pytest.mark.parametrize("name", RELEASED_NAMES["imports"])
def test_a_documented_class_is_still_defined_in_its_module(name):
    found = resolve_name(name)
    assert f"{found.__module__}:{found.__name__}" == name


@pytest.mark.parametrize(("method", "parameters"), RELEASED_NAMES["client_methods"].items())
def test_the_clients_methods_keep_their_parameters_in_order(method, parameters):
    present = inspect.signature(getattr(Client, method)).parameters
    assert [name for name in present if name in parameters] == parameters
