"""Keyclip turns a long video into its key clips. docs/python.md shows how to use it from Python.

>>> import keyclip
>>> summary = keyclip.summarize("ride.mp4", duration=60)
"""

from importlib import import_module
from typing import TYPE_CHECKING

# `Features` is public too. It needs NumPy, so here it would break `import *` on the base install.
__all__ = [
    "Client",
    "Clip",
    "Diagnosis",
    "Engine",
    "Hit",
    "KeyclipError",
    "Options",
    "Progress",
    "Summary",
    "__version__",
    "doctor",
    "download_models",
    "extract_features",
    "index",
    "search",
    "summarize",
]

# Each name is imported at its first use, so that `import keyclip` is instant.
_MODULES = {
    "Client": "keyclip.client",
    "Clip": "keyclip.schemas.summary",
    "Diagnosis": "keyclip.diagnosis.findings",
    "Engine": "keyclip.python_api",
    "Features": "keyclip.schemas.features",
    "Hit": "keyclip.schemas.search",
    "KeyclipError": "keyclip.errors",
    "Options": "keyclip.options",
    "Progress": "keyclip.schemas.job",
    "Summary": "keyclip.schemas.summary",
    "__version__": "keyclip.version",
    "doctor": "keyclip.machine_api",
    "download_models": "keyclip.machine_api",
    "extract_features": "keyclip.python_api",
    "index": "keyclip.python_api",
    "search": "keyclip.python_api",
    "summarize": "keyclip.python_api",
}

if TYPE_CHECKING:
    from keyclip.client import Client
    from keyclip.diagnosis.findings import Diagnosis
    from keyclip.errors import KeyclipError
    from keyclip.machine_api import doctor, download_models
    from keyclip.options import Options
    from keyclip.python_api import Engine, extract_features, index, search, summarize
    from keyclip.schemas.features import Features as Features
    from keyclip.schemas.job import Progress
    from keyclip.schemas.search import Hit
    from keyclip.schemas.summary import Clip, Summary
    from keyclip.version import __version__
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'keyclip' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)

    def __dir__() -> list[str]:
        return sorted({*__all__, *globals()})
