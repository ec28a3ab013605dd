"""Says what to install, before any work is done. Light to import."""

from importlib.util import find_spec

from keyclip.errors import KeyclipError


def require_tensorflow() -> None:
    if not all(find_spec(name) for name in ("tensorflow", "keras")):
        detail = (
            "The paper's captioner needs TensorFlow. In Keyclip's clone, with its environment (.venv) active, run: "
            'pip install -c constraints.txt ".[tensorflow]"'
        )
        raise KeyclipError("model_unavailable", detail)
