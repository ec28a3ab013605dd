"""A package index on loopback with empty wheels, and an environment whose pip knows no other index."""

import os
import subprocess
import sys
import threading
import venv
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module, metadata
from pathlib import Path
from zipfile import ZipFile


def write_wheel(folder, name, version, requires=(), files=None):
    """`files` may name the wheel's metadata folder as `{info}`."""
    info = f"{name}-{version}.dist-info"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    contents = {
        f"{info}/METADATA": "\n".join([*lines, *(f"Requires-Dist: {needed}" for needed in requires), ""]),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    } | {path.format(info=info): text for path, text in (files or {}).items()}
    folder.mkdir(parents=True, exist_ok=True)
    with ZipFile(path := folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for member, text in contents.items():
            wheel.writestr(member, text)
        wheel.writestr(f"{info}/RECORD", "".join(f"{member},,\n" for member in [*contents, f"{info}/RECORD"]))
    return path


def _parts(name):
    paths = ("__init__.py", "bin/torch_shm_manager", "bin/test_api", "include/ATen/ATen.h", "test/basic")
    return {f"{name}/{path}": "" for path in paths}


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.server.refuses(self.path):
            self.send_error(403)
        else:
            super().do_GET()

    def log_message(self, *_arguments):
        pass


@contextmanager
def stand_in_index(folder):
    """PyPI is at /pypi, and PyTorch's own index at /whl. As on the real ones, only PyPI's torch needs CUDA."""
    for name, version in {"torch": "2.0", "torchvision": "0.2"}.items():
        write_wheel(folder / "pypi" / name, name, version, ["cuda"] if name == "torch" else ["torch"])
        for build in ("cpu", "cu130"):
            write_wheel(folder / "whl" / build / name, name, f"{version}+{build}", files=_parts(name))
    write_wheel(folder / "pypi/cuda", "cuda", "13")
    for version, torch in {"1.0": "torch>=2", "1.1": "torch"}.items():
        write_wheel(folder / "pypi/timm", "timm", version, [torch, "torchvision"])
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.url, server.requests, server.refuses = f"http://127.0.0.1:{server.server_port}", [], lambda path: False
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


class Environment:
    """It borrows modules from the tests' own, which is quicker than installing them."""

    def __init__(self, folder, index, borrowed=("pip",)):
        venv.create(folder, symlinks=True)
        self.python, (self.packages,) = folder / "bin/python", folder.glob("lib/*/site-packages")
        for name in borrowed:
            module = Path(import_module(name).__file__)
            source = module.parent if module.stem == "__init__" else module
            (self.packages / source.name).symlink_to(source)
        self.variables = {
            "PATH": os.defpath,
            "HOME": str(folder),
            "PYTHON": sys.executable,
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{index.url}/pypi",
            "KEYCLIP_TORCH_INDEX": f"{index.url}/whl",
        }

    def add(self, name, version, requires=(), files=None):
        with ZipFile(write_wheel(self.python.parent, name, version, requires, files)) as wheel:
            wheel.extractall(self.packages)

    def run(self, *command, **variables):
        return subprocess.run(
            command, env=self.variables | variables, capture_output=True, text=True, check=False, timeout=120
        )

    def versions(self):
        found = (metadata.PathDistribution(folder) for folder in self.packages.glob("*.dist-info"))
        return {package.name: package.version for package in found if package.name != "keyclip"}
