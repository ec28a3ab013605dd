"""The registry of exports: each module here is one, and `--export` knows it by the module's name.

A module has a function `files(result: JobResult) -> Iterator[OutputFile]`, and is imported only for a job that asks for
it. It describes itself with the first line of its docstring and a few constants: see `keyclip.export_registry.Export`.
"""

from collections.abc import Iterator
from importlib import import_module

from keyclip_renderer.export_interface import JobResult, OutputFile


def export_files(name: str, result: JobResult) -> Iterator[OutputFile]:
    yield from import_module(f"{__name__}.{name}").files(result)
