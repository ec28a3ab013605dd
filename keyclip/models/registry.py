"""Every model that a step can declare, and the one way in which each is named, fetched and loaded."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pkgutil import resolve_name

from keyclip.models.identity import model_id
from keyclip.settings import Settings


@dataclass(frozen=True)
class ModelEntry:
    """Functions are given as `module:name`, and take the settings."""

    setting: str
    """The one that names the model."""
    load: str
    fetch: str | None = None
    """Downloads and checks it before any worker starts. Its module is light to import."""
    has_precision: bool = False
    """Whether the `precision` setting changes what it computes."""
    shipped: tuple[str, str] | None = None
    """The package and the file that the name `default` stands for."""
    default_name: str | None = None
    """Names the model where its setting does not."""
    fact: str | None = None
    """For an entry that is no model but a fact about one: gives it. It is then all that the entry's id depends on."""
    is_remote: bool = False
    """The LLM server runs it, if there is one. It then goes by its name there, as each host may use another address."""

    @property
    def is_lazy(self) -> bool:
        """It is fetched and loaded at its first use, so that those who never need it are spared both."""
        return self.fetch is None


_SCORER_SAMPLING = "keyclip.models.scorer_needs:scorer_sampling"

MODELS = {
    "detector": ModelEntry(
        "detector",
        "keyclip_features.objects:Detector",
        "keyclip.models.vision_downloads:fetch_detector",
        has_precision=True,
    ),
    "image_encoder": ModelEntry(
        "image_text_model",
        "keyclip.models.image_encoder:ImageEncoder",
        "keyclip.models.vision_downloads:fetch_image_encoder",
        has_precision=True,
    ),
    "text_encoder": ModelEntry("image_text_model", "keyclip.models.text_encoder:TextEncoder", has_precision=True),
    "embedder": ModelEntry(
        "embedder",
        "keyclip.models.image_encoder:load_embedder",
        "keyclip.models.vision_downloads:fetch_embedder",
        has_precision=True,
        default_name="keyclip.models.scorer_needs:scorer_embedder",
    ),
    "scorer_sampling": ModelEntry("model", _SCORER_SAMPLING, fetch=_SCORER_SAMPLING, fact=_SCORER_SAMPLING),
    "text_reader": ModelEntry(
        "text_reader", "keyclip_features.slides.ocr:TextReader", has_precision=True, shipped=("rapidocr", "models")
    ),
    "transcriber": ModelEntry("transcriber", "keyclip_speech.whisper:Whisper"),
    "text_embedder": ModelEntry("text_embedder", "keyclip_speech.sentence_embeddings:SentenceEncoder"),
    "scorer": ModelEntry(
        "model",
        "keyclip_classifier.scoring.scorer:load_scorer",
        "keyclip_classifier.scorer_check:check_scorer",
        shipped=("keyclip_classifier.scoring", "tvsum-forest.npz"),
    ),
    "sentence_scorer": ModelEntry(
        "model",
        "keyclip_classifier.sentence_scoring.sentence_model:load_sentence_model",
        shipped=("keyclip_classifier.sentence_scoring", "ami-sentences.npz"),
    ),
    "llm": ModelEntry("llm_model", "keyclip_classifier.notes.llm_client:load_llm", is_remote=True),
    "captioner": ModelEntry(
        "captioner",
        "keyclip_captioner.captioner_loader:load_captioner",
        "keyclip_captioner.captioner_lookup:fetch_captioner",
        has_precision=True,
    ),
    "visual_vocabulary": ModelEntry(
        "image_text_model",
        "keyclip.models.visual_vocabulary:VisualVocabulary",
        "keyclip.models.visual_vocabulary:fetch_vectors",
        has_precision=True,
    ),
    "picture_judge": ModelEntry(
        "image_text_model",
        "keyclip_captioner.picture_evidence:PictureJudge",
        "keyclip_captioner.captioner_lookup:fetch_picture_judge",
        has_precision=True,
    ),
    "caption_detector": ModelEntry(
        "detector",
        "keyclip_captioner.picture_evidence:load_detector",
        "keyclip.models.vision_downloads:fetch_detector",
        has_precision=True,
    ),
}


def model_name(name: str, settings: Settings) -> str:
    """Its name on the hub, or its path."""
    entry = MODELS[name]
    given: str = getattr(settings, entry.setting)
    if entry.is_remote:
        return f"remote:{given}" if settings.llm_url else "none:"
    if entry.shipped and given == "default":
        return str(files(entry.shipped[0]) / entry.shipped[1])
    return str(resolve_name(entry.default_name)(settings)) if entry.default_name and not given else given


def model_version(name: str, settings: Settings) -> str:
    """Changes whenever the model might compute something else, and is the same on every host."""
    if fact := MODELS[name].fact:
        return str(resolve_name(fact)(settings))
    precision = f"-{settings.precision}" if MODELS[name].has_precision else ""
    return model_id(model_name(name, settings), settings) + precision


def fetch_model(name: str, settings: Settings) -> None:
    if fetch := MODELS[name].fetch:
        resolve_name(fetch)(settings)


@cache
def load_model(name: str, settings: Settings) -> object:
    return resolve_name(MODELS[name].load)(settings)
