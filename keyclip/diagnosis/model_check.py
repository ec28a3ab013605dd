"""Whether each model that the settings name is here, can be fetched, or is wrong."""

from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, get_args

from keyclip.diagnosis.findings import Finding, note, ok, problem
from keyclip.errors import KeyclipError
from keyclip.install.extras import missing_packages
from keyclip.models.registry import MODELS, fetch_model, load_model, model_name
from keyclip.pipeline.table import STEPS
from keyclip.settings import ENV_PREFIX, Settings

if TYPE_CHECKING:
    from keyclip.models.conversion import Kind


def check_models(settings: Settings) -> Iterator[Finding]:
    used = _used_here()
    if "scorer" in used:
        yield _check_scorer(settings)
    if "text_reader" in used and settings.text_reader != "default":
        yield _check_text_reader(settings)
    for name, kinds in pretrained_models(settings).items():
        yield _check_pretrained(name, kinds, settings)


def pretrained_models(settings: Settings) -> dict[str, list[Kind]]:
    """Each one that a service of this installation loads, with what it is converted to."""
    if missing_packages("models"):
        return {}
    from keyclip.models.conversion import Kind

    used = _used_here()
    if model_name("embedder", settings) == model_name("image_encoder", settings):
        used.discard("embedder")
    models: dict[str, list[Kind]] = {}
    for kind in get_args(Kind):
        if kind in used:
            models.setdefault(model_name(kind, settings), []).append(kind)
    return models


def _used_here() -> set[str]:
    services = {service for service in {step.service for step in STEPS} if not missing_packages(service)}
    return {name for step in STEPS if step.service in services for name in step.models}


def _check_scorer(settings: Settings) -> Finding:
    try:
        fetch_model("scorer", settings)
    except KeyclipError as error:
        return problem("models", error.detail, "Set KEYCLIP_MODEL to a file from `keyclip train`, or unset it.")
    return ok("models", f"The scorer, {settings.model}, is ready.")


def _check_text_reader(settings: Settings) -> Finding:
    try:
        load_model("text_reader", settings)
    except KeyclipError as error:
        return problem("models", error.detail, "Correct KEYCLIP_TEXT_READER, or unset it.")
    return ok("models", f"The text reader, {settings.text_reader}, is ready.")


def _check_pretrained(name: str, kinds: list[Kind], settings: Settings) -> Finding:
    from keyclip.models.conversion import converted_path
    from keyclip.models.download import folder_on_disk

    setting = MODELS[kinds[0]].setting
    subject = f"The {setting.replace('_', ' ')}, {name.partition('@')[0]},"
    correction = f"Correct {ENV_PREFIX}{setting.upper()}, or unset it."
    folder = folder_on_disk(name, settings)
    # A captioner's tokenizer is read from its download.
    if all(converted_path(kind, settings).exists() for kind in kinds) and (folder or "captioner" not in kinds):
        return ok("models", f"{subject} is ready.")
    if not folder:
        return _check_absent(name, subject, correction)
    if kinds == ["captioner"] and Path(name).is_dir():
        try:
            if _is_trained_captioner(settings):
                return ok("models", f"{subject} is ready.")
        except KeyclipError as error:
            return problem("models", error.detail, correction)
    if not (folder / "config.json").exists() or not any(folder.glob("*.safetensors")):
        if Path(name).is_dir():
            return problem("models", f"{subject} has no config.json, or no safetensors weights.", correction)
        return _check_absent(name, subject, correction)  # Its download was cut short.
    return ok("models", f"{subject} is here. It is prepared for this machine at its first use.")


def _is_trained_captioner(settings: Settings) -> bool:
    return resolve_name("keyclip_captioner.captioner_lookup:find_captioner")(settings)[1] is not None


def _check_absent(name: str, subject: str, correction: str) -> Finding:
    from huggingface_hub import is_offline_mode
    from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

    try:
        validate_repo_id(name.partition("@")[0])
    except ValueError:
        return problem("models", f"{subject} is neither a folder nor a name on Hugging Face.", correction)
    if is_offline_mode():
        detail = f"{subject} is not downloaded, and HF_HUB_OFFLINE forbids fetching it."
        advice = "Run `keyclip download` without that variable, or copy the models from a machine that has them."
        return problem("models", detail, advice)
    advice = "It is fetched at its first use. `keyclip download` fetches it now."
    return note("models", f"{subject} is not downloaded yet.", advice)
