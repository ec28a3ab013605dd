"""Has Python compile the modules that Keyclip imports. Compiling all that is installed would take 0.3 GB more."""

import importlib
import pkgutil
import sys
from contextlib import suppress


def import_every_module() -> None:
    sys.dont_write_bytecode = False  # Like pip, which compiles whatever PYTHONDONTWRITEBYTECODE says.
    for name in [found.name for found in pkgutil.iter_modules() if found.ispkg and found.name.startswith("keyclip")]:
        for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
            if not module.name.endswith("__main__"):
                with suppress(Exception):  # It needs another extra. Any other fault is reported when it is used.
                    importlib.import_module(module.name)


if __name__ == "__main__":
    import_every_module()
