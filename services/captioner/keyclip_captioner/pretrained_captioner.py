"""Captions from a pretrained vision-language model."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image

from keyclip.models.torch_device import choose_device, choose_dtype
from keyclip.settings import Settings, usable_cores
from keyclip_captioner.caption_cleanup import one_sentence
from keyclip_captioner.checked_captions import PROMPTS
from keyclip_captioner.half_precision_copy import weights_folder

# An answer that has to start so skips "The image depicts".
_ANSWER_START = "A"
# Words about the frame and not the scene. Denied them, the model names what it sees.
_VAGUE_WORDS = "image images picture photo poster text left right center centre middle foreground background"


@dataclass(frozen=True)
class CaptionTuning:
    """How long a caption gets while it is decoded.

    Attributes:
        least_tokens: The model cannot stop sooner.
        most_tokens: It is cut off here.
        no_repeat_tokens: No run of this many tokens comes twice.
        wrap_up_from_token: From here a full stop gains odds with each token, so the model ends at its next natural
            place.
        wrap_up_logits_per_token: How much it gains.
    """

    least_tokens: int = 2
    most_tokens: int = 20
    no_repeat_tokens: int = 3
    wrap_up_from_token: int = 10
    wrap_up_logits_per_token: float = 0.4


TUNING = CaptionTuning()

warnings.filterwarnings("ignore", "Passing `no_repeat_ngram_size` with `inputs_embeds`")  # As intended.
transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]


class _WrapUp(transformers.LogitsProcessor):
    def __init__(self, full_stop: int) -> None:
        self._full_stop = full_stop

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> Any:
        scores = scores.clone()
        scores[:, self._full_stop] += (
            max(input_ids.shape[1] - TUNING.wrap_up_from_token, 0) * TUNING.wrap_up_logits_per_token
        )
        return scores.log_softmax(dim=-1)


class PretrainedCaptioner:
    def __init__(self, folder: Path, settings: Settings) -> None:
        torch.set_num_threads(min(usable_cores(), 16))
        device = choose_device(settings)
        # SmolVLM2's own processor adds only video prompts, and needs another package for them.
        self._processor: Any = transformers.Idefics3Processor.from_pretrained(folder, trust_remote_code=False)
        pictures = self._processor.image_processor
        if hasattr(pictures, "do_image_splitting"):
            # One tile, scaled to once. By default it enlarges a picture and cuts it into up to 17.
            pictures.do_image_splitting = False
            pictures.size = type(pictures.size)(longest_edge=pictures.max_image_size["longest_edge"])
        dtype = choose_dtype(device, settings)
        self._model: Any = transformers.AutoModelForImageTextToText.from_pretrained(
            weights_folder(folder, dtype, settings), dtype=dtype, use_safetensors=True, trust_remote_code=False
        )
        self._model.to(device)
        tokenizer = self._processor.tokenizer
        self._full_stop: int = tokenizer.convert_tokens_to_ids(".")
        vague = (tokenizer.encode(f" {word}", add_special_tokens=False) for word in _VAGUE_WORDS.split())
        self._vague_tokens = [tokens[0] for tokens in vague if len(tokens) == 1]
        self._end_tokens = [self._full_stop, tokenizer.eos_token_id]
        self._token_ids = cache(self._tokenize)

    def caption(self, pictures: Sequence[Image.Image], beam_widths: Iterable[int]) -> dict[int, list[str]]:
        """The model's first captions, before any check."""
        encoded = self.encode(pictures)
        return {width: self.write(encoded, PROMPTS[0], width) for width in set(beam_widths)}

    @torch.inference_mode()
    def encode(self, pictures: Sequence[Image.Image]) -> list[torch.Tensor]:
        inputs = self._processor.image_processor([[picture] for picture in pictures], return_tensors="pt")
        pixels = inputs["pixel_values"].to(self._model.device, self._model.dtype)
        # On a processor, one picture at a time stays in its caches and is the faster way.
        batches = pixels.split(1 if self._model.device.type == "cpu" else len(pixels))
        return [row for batch in batches for row in self._model.get_image_features(batch).pooler_output]

    @torch.inference_mode()
    def write(self, encoded: Sequence[torch.Tensor], prompt: str, beam_width: int) -> list[str]:
        token_ids = self._token_ids(prompt).repeat(len(encoded), 1)
        prompts: torch.Tensor = self._model.get_input_embeddings()(token_ids)
        prompts[token_ids == self._model.config.image_token_id] = torch.cat(list(encoded))
        return self._decode(prompts, beam_width)

    def _tokenize(self, prompt: str) -> torch.Tensor:
        """With a place for each token of a picture. Every picture has as many."""
        question = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": prompt}]}
        text = f"{self._processor.apply_chat_template([question], add_generation_prompt=True)} {_ANSWER_START}"
        inputs = self._processor(text=[text], images=[[Image.new("RGB", (64, 64))]], return_tensors="pt")
        token_ids: torch.Tensor = inputs["input_ids"].to(self._model.device)
        return token_ids

    def _decode(self, prompts: torch.Tensor, beam_width: int) -> list[str]:
        tokens = self._model.generate(
            inputs_embeds=prompts,
            attention_mask=torch.ones(prompts.shape[:2], dtype=torch.long, device=prompts.device),
            do_sample=False,
            num_beams=beam_width,
            min_new_tokens=TUNING.least_tokens,
            max_new_tokens=TUNING.most_tokens,
            eos_token_id=self._end_tokens,
            pad_token_id=self._processor.tokenizer.pad_token_id,
            no_repeat_ngram_size=TUNING.no_repeat_tokens,
            suppress_tokens=self._vague_tokens,
            logits_processor=[_WrapUp(self._full_stop)],
            **({"early_stopping": True} if beam_width > 1 else {}),
        )
        answers = self._processor.batch_decode(tokens, skip_special_tokens=True)
        return [one_sentence(_ANSWER_START + answer) for answer in answers]
