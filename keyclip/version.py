"""The installed version. pyproject.toml sets it."""

from importlib.metadata import version

__version__ = version("keyclip")
