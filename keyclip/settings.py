"""Settings, read from `KEYCLIP_*` variables. docs/settings.md lists them."""

import os
from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import Field, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from keyclip.errors import KeyclipError, describe_invalid

ENV_PREFIX = "KEYCLIP_"


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, env_ignore_empty=True, frozen=True)

    redis_url: str | None = None
    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("keyclip"))
    cache_dir: Path = Field(default_factory=lambda: platformdirs.user_cache_path("keyclip"))
    feature_cache_gb: PositiveFloat = 2
    allowed_hosts: str = "localhost,127.0.0.1"

    model: str = "default"
    captioner: str = "HuggingFaceTB/SmolVLM-256M-Instruct@d039ab0d4b9311b617e8ffec1d06c8464364aeb3"
    detector: str = "facebook/detr-resnet-50@1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
    embedder: str = "facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056"
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    precision: Literal["auto", "float32"] = "auto"

    # Each feature process holds its own models, so a large machine does not get one per core unasked.
    feature_processes: PositiveInt = Field(default_factory=lambda: min(usable_cores(), 8))
    chunks_in_flight: PositiveInt = 16

    max_duration_hours: PositiveFloat = 48
    max_pixels: PositiveInt = 8192 * 4320
    max_upload_gb: PositiveFloat = 200
    decoder_deadline_s: PositiveInt = 30

    def as_environment(self) -> dict[str, str]:
        """The variables that give a child process these settings."""
        values = self.model_dump(mode="json", exclude_none=True)
        return {ENV_PREFIX + name.upper(): str(value) for name, value in values.items()}


def load_settings(**overrides: object) -> Settings:
    """Settings from the environment. Overrides that are None do not count."""
    given = {name: value for name, value in overrides.items() if value is not None}
    try:
        return Settings(**given)  # type: ignore[arg-type]
    except ValidationError as error:
        raise KeyclipError("invalid_setting", describe_invalid(error, ENV_PREFIX)) from None
