"""Compose's first step: makes the secrets that are missing. Each folder is a volume, mounted only where needed."""

import argparse
import base64
import secrets
from pathlib import Path

from keyclip.storage.blobs import whole_file

_SHOWN = {
    "KEYCLIP_API_KEY": "gateway/api-key",
    "KEYCLIP_WEBHOOK_SECRET": "gateway/webhook-secret",
    "GRAFANA_ADMIN_PASSWORD": "grafana/password",
}


def _keep_or_write(path: Path, text: str) -> str:
    if not path.exists():
        with whole_file(path) as file:
            file.write(text.encode())
    return path.read_text()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="Print those that people need.")
    arguments = parser.parse_args()
    folder: Path = arguments.folder

    for name in ("gateway/api-key", "grafana/password", "grafana/secret-key"):
        _keep_or_write(folder / name, secrets.token_hex(24))
    _keep_or_write(folder / "gateway/webhook-secret", f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}")
    password = _keep_or_write(folder / "redis/password", secrets.token_hex(24))
    _keep_or_write(folder / "redis/redis.conf", f"requirepass {password}\n")
    if arguments.show:  # Not otherwise, as a container's output goes to its log.
        for label, name in _SHOWN.items():
            print(f"{label}={(folder / name).read_text()}")


if __name__ == "__main__":
    main()
