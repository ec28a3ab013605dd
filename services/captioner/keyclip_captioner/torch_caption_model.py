"""A pretrained captioner in PyTorch: as a GPU runs it, and as it is converted for the processor."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image

from keyclip.arrays import Floats, Ints
from keyclip_captioner.caption_model import CaptionSetup
from keyclip_captioner.checked_captions import ANSWER_START, PROMPTS

transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]


class TorchCaptionModel:
    def __init__(self, folder: Path, device: torch.device, dtype: torch.dtype) -> None:
        self.network: Any = transformers.AutoModelForImageTextToText.from_pretrained(
            folder, dtype=dtype, use_safetensors=True, trust_remote_code=False
        )
        self.network.to(device)
        self.setup = _read_setup(folder, self.network.config.image_token_id)
        self._cache = transformers.DynamicCache()

    @torch.inference_mode()
    def encode(self, pixels: Floats) -> Floats:
        return _as_array(self.picture_tokens(self._as_tensor(pixels)))

    @torch.inference_mode()
    def embed(self, tokens: Ints) -> Floats:
        return _as_array(self.network.get_input_embeddings()(self._as_tensor(tokens)))

    @torch.inference_mode()
    def extend(self, rows: Sequence[int] | None, embeddings: Floats, mask: Floats, positions: Ints) -> Floats:
        if rows is None:
            self._cache = transformers.DynamicCache()
        else:
            self._cache.reorder_cache(self._as_tensor(rows))
        return _as_array(self.last_logits(*map(self._as_tensor, (embeddings, mask, positions)), cache=self._cache))

    def picture_tokens(self, pixels: torch.Tensor) -> Any:
        """Every picture fills its one tile, so its patches take the positions in order."""
        vision = self.network.model.vision_model
        patches = vision.embeddings.patch_embedding(pixels).flatten(2).transpose(1, 2)
        encoded = vision.encoder(inputs_embeds=patches + vision.embeddings.position_embedding.weight)
        return self.network.model.connector(vision.post_layernorm(encoded.last_hidden_state))

    def last_logits(self, *inputs: torch.Tensor, cache: transformers.Cache) -> Any:
        """From the embeddings, mask and positions that `extend` takes."""
        named = dict(zip(("inputs_embeds", "attention_mask", "position_ids"), inputs, strict=True))
        hidden = self.network.model.text_model(**named, past_key_values=cache, use_cache=True).last_hidden_state
        return self.network.lm_head(hidden[:, -1])

    def _as_tensor(self, values: object) -> Any:
        tensor = torch.as_tensor(values, device=self.network.device)
        return tensor.to(self.network.dtype) if tensor.is_floating_point() else tensor


def _as_array(tensor: torch.Tensor) -> Floats:
    return tensor.float().cpu().numpy()


def _read_setup(folder: Path, image_token: int) -> CaptionSetup:
    # SmolVLM2's own processor adds only video prompts, and needs another package for them.
    processor: Any = transformers.Idefics3Processor.from_pretrained(folder, trust_remote_code=False)
    pictures = processor.image_processor
    pictures.do_image_splitting = False  # By default it enlarges a picture and cuts it into up to 17 tiles.
    prompts = []
    for prompt in PROMPTS:
        question = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": prompt}]}
        text = f"{processor.apply_chat_template([question], add_generation_prompt=True)} {ANSWER_START}"
        inputs = processor(text=[text], images=[[Image.new("RGB", (64, 64))]], return_tensors="pt")
        prompts.append(inputs["input_ids"][0].tolist())
    return CaptionSetup(
        side_px=pictures.max_image_size["longest_edge"],
        pixel_mean=pictures.image_mean,
        pixel_deviation=pictures.image_std,
        prompts=prompts,
        image_token=image_token,
        end_token=processor.tokenizer.eos_token_id,
    )
