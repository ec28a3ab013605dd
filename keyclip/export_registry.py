"""Which exports there are. Each is a module in the renderer's `exports` package.

Their source is read and never run, so that the gateway and the client need none of the renderer's libraries.
"""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from importlib.util import find_spec
from pathlib import Path

from keyclip.errors import given


@dataclass(frozen=True)
class Export:
    """A module sets a field that has a default by a literal constant in capitals, as in `POSITION = 30`."""

    name: str
    """The module's name."""
    description: str
    """The first line of the module's docstring."""
    position: int = 1000
    """Exports, and their files in a result, are listed by this and then by name."""
    is_in_all: bool = True
    """Whether `all` asks for it."""
    needs_media_root: bool = False
    """Its files point at the user's originals, so a server has to be told where those lie."""
    content_types: Mapping[str, str] = field(default_factory=dict)
    """By file suffix, where Python's `mimetypes` has no type or the wrong one."""


def _read_export(module: Path) -> Export:
    tree = ast.parse(module.read_bytes())
    constants = {export_field.name.upper() for export_field in fields(Export)}
    declared = {}
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if name in constants:
                declared[name.lower()] = ast.literal_eval(given(value))
    return Export(module.stem, (ast.get_docstring(tree) or "").partition("\n")[0], **declared)


def _find_exports() -> dict[str, Export]:
    renderer = Path(given(given(find_spec("keyclip_renderer")).origin)).parent
    exports = map(_read_export, (renderer / "exports").glob("[a-z]*.py"))
    return {export.name: export for export in sorted(exports, key=lambda export: (export.position, export.name))}


EXPORTS = _find_exports()
