"""Prints the gateway's OpenAPI document, for the page's types. It needs no server and no Redis."""

import json
import tempfile
from pathlib import Path

from keyclip.export_registry import EXPORTS
from keyclip.settings import Settings
from keyclip_gateway.app import create_app


def without_export_names(schema: dict[str, object]) -> dict[str, object]:
    """The page asks for `all`, so a new export need not change its types."""
    return {key: value for key, value in schema.items() if (key, value) != ("enum", list(EXPORTS))}


with tempfile.TemporaryDirectory() as folder:
    # The defaults, whatever the environment sets. Nothing connects to the Redis that is named here.
    settings = Settings.model_construct(data_dir=Path(folder), redis_url=f"unix://{folder}/redis.sock")
    document = json.dumps(create_app(settings, Path(folder)).openapi())
print(json.dumps(json.loads(document, object_hook=without_export_names)))
