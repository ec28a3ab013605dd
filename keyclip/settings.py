"""Settings, read from `KEYCLIP_*` variables. docs/settings.md lists them."""

import os
import re
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Literal

import loky
import platformdirs
from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from keyclip.errors import KeyclipError, describe_invalid

ENV_PREFIX = "KEYCLIP_"
DEFAULT_IMAGE_TEXT_MODEL = "google/siglip-base-patch16-224@7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"


def usable_cores() -> int:
    """Those that this process may run on, or fewer under a container's CPU quota."""
    return int(loky.cpu_count())


def limit_library_threads() -> None:
    """OpenMP, the BLAS libraries and TensorFlow see no quota. They read these variables as they are imported."""
    if (cores := usable_cores()) != os.cpu_count():
        for name in ("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"):
            os.environ.setdefault(name, str(cores))


def split_list(text: str) -> list[str]:
    return [item for part in text.split(",") if (item := part.strip())]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, env_ignore_empty=True, frozen=True)

    redis_url: str | None = None
    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("keyclip"))
    cache_dir: Path = Field(default_factory=lambda: platformdirs.user_cache_path("keyclip"))
    feature_cache_gb: PositiveFloat = 2
    blob_url: Annotated[str | None, Field(pattern="^s3://[^/]")] = None
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], BeforeValidator(str.upper)] = "INFO"
    metrics_host: str = "127.0.0.1"
    metrics_port: Annotated[int | None, Field(ge=1, le=65_535)] = None

    api_keys: SecretStr = SecretStr("")
    api_key: SecretStr | None = None
    """The one that the client sends."""
    allowed_hosts: str = ""
    source_prefixes: str = ""
    webhook_secret: SecretStr | None = None
    webhook_allow: str = ""
    max_queued_jobs: PositiveInt = 1000
    retention_days: PositiveFloat | None = None

    model: str = "default"
    captioner: str = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct@4cde9d208e19519c36917aa170fffc7e381aa0ad"
    detector: str = "facebook/detr-resnet-50@1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
    image_text_model: str = DEFAULT_IMAGE_TEXT_MODEL
    embedder: str | None = None
    """By default, the one that `model` was trained with."""
    text_reader: str = "default"
    transcriber: str = "openai/whisper-base@e37978b90ca9030d5170a5c07aadb050351a65bb"
    text_embedder: str = "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    precision: Literal["auto", "float32"] = "auto"

    llm_url: SecretStr | None = None
    """It may hold a password."""
    llm_model: str = ""
    llm_api_key: SecretStr | None = None
    llm_timeout_s: Annotated[float, Field(gt=0, le=86_400)] = 60

    # Each feature process holds its own models, so a large machine does not get one per core unasked.
    feature_processes: PositiveInt = Field(default_factory=lambda: min(usable_cores(), 8))

    max_duration_hours: PositiveFloat = 48
    max_pixels: PositiveInt = 8192 * 4320
    max_upload_gb: PositiveFloat = 200
    decoder_deadline_s: PositiveInt = 30

    @property
    def max_duration_s(self) -> float:
        return self.max_duration_hours * 3600

    @property
    def artifact_cache_dir(self) -> Path:
        """The local engine's."""
        return self.cache_dir / "videos"

    @property
    def keys(self) -> list[str]:
        return split_list(self.api_keys.get_secret_value())

    @property
    def client_key(self) -> str | None:
        return self.api_key.get_secret_value() if self.api_key else None

    @property
    def webhook_networks(self) -> list[IPv4Network | IPv6Network]:
        return _networks(self.webhook_allow)

    @field_validator("webhook_allow")
    @classmethod
    def _check_networks(cls, text: str) -> str:
        _networks(text)
        return text

    @field_validator("webhook_secret")
    @classmethod
    def _check_secret(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret and not re.fullmatch(
            r"(whsec_)?([A-Za-z0-9+/]{4}){4,}([A-Za-z0-9+/]{2,3}={0,2})?", secret.get_secret_value()
        ):
            raise ValueError("give whsec_ and the base64 of 24 random bytes or more")
        return secret

    @field_validator("llm_url")
    @classmethod
    def _check_llm_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not re.fullmatch(
            r"(?i)https?://([^\s/]*@)?([\w.-]+|\[[\da-f:]+\])(:\d+)?(/\S*)?", url.get_secret_value()
        ):
            raise ValueError("give an http:// or https:// address, such as http://127.0.0.1:11434/v1")
        return url

    @field_validator("source_prefixes")
    @classmethod
    def _check_prefixes(cls, text: str) -> str:
        if not all(re.match("/|s3://[^/]", prefix) for prefix in split_list(text)):
            raise ValueError("give absolute paths or s3:// URLs, with commas between them")
        return text


def _networks(text: str) -> list[IPv4Network | IPv6Network]:
    return [ip_network(item, strict=False) for item in split_list(text)]


def load_settings(**overrides: object) -> Settings:
    """Settings from the environment. Overrides that are None do not count."""
    given = {name: value for name, value in overrides.items() if value is not None}
    try:
        return Settings(**given)  # type: ignore[arg-type]
    except ValidationError as error:
        prefix = "" if all(problem["loc"][0] in given for problem in error.errors()) else ENV_PREFIX
        raise KeyclipError("invalid_setting", describe_invalid(error, prefix)) from None
