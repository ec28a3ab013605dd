"""Captions from a pretrained vision-language model."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path

import numpy as np
from PIL import Image
from tokenizers import Tokenizer

from keyclip.arrays import Floats, Ints
from keyclip.errors import given
from keyclip_captioner.caption_cleanup import one_sentence
from keyclip_captioner.caption_decoding import SpecialTokens, decode
from keyclip_captioner.caption_model import CaptionModel
from keyclip_captioner.checked_captions import ANSWER_START

# Words about the frame and not the scene. Denied them, the model names what it sees.
_VAGUE_WORDS = "image images picture photo poster text left right center centre middle foreground background"
# Added to an attention score. Half precision can still hold it.
_HIDDEN = -60_000


class PretrainedCaptioner:
    def __init__(self, model: CaptionModel, folder: Path) -> None:
        self._model, self._setup = model, model.setup
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        vague = (self.tokenizer.encode(f" {word}", add_special_tokens=False).ids for word in _VAGUE_WORDS.split())
        banned = [tokens[0] for tokens in vague if len(tokens) == 1]
        self._special = SpecialTokens(given(self.tokenizer.token_to_id(".")), self._setup.end_token, banned)

    def caption(self, pictures: Sequence[Image.Image], beam_widths: Iterable[int]) -> dict[int, list[str]]:
        """The model's first captions, before any check."""
        encoded = self.encode(pictures)
        return {width: [own[0] for own in self.write(encoded, width)] for width in set(beam_widths)}

    def encode(self, pictures: Sequence[Image.Image]) -> Floats:
        size = (self._setup.side_px,) * 2
        shares = np.array([picture.resize(size, Image.Resampling.LANCZOS) for picture in pictures], np.float32) / 255
        pixels = (shares - self._setup.pixel_mean) / self._setup.pixel_deviation
        return self._model.encode(np.ascontiguousarray(pixels.transpose(0, 3, 1, 2), np.float32))

    def write(self, encoded: Floats, beam_width: int) -> list[list[str]]:
        """The prompts start alike, with the picture. That part is read once, and their answers share a batch."""
        prompts, conversation = self._setup.prompts, _Conversation(self._model)
        shared = np.array([own[0] for own in takewhile(lambda own: len(set(own)) == 1, zip(*prompts, strict=False))])
        embeddings = self._model.embed(np.tile(shared, (len(encoded), 1)))
        embeddings[:, shared == self._setup.image_token] = encoded
        conversation.start(embeddings)

        rows = [picture for picture in range(len(encoded)) for _ in prompts]
        logits = conversation.add(rows, [prompt[len(shared) :] for prompt in prompts] * len(encoded))
        answers = decode(logits, conversation.add_one, beam_width, self._special)
        texts = [one_sentence(ANSWER_START + self.tokenizer.decode(answer)) for answer in answers]
        return [texts[start : start + len(prompts)] for start in range(0, len(texts), len(prompts))]


class _Conversation:
    """Rows of tokens that grow together. Where one gets fewer than another, it has padding that nothing attends to."""

    def __init__(self, model: CaptionModel) -> None:
        self._model, self._is_real = model, np.zeros((0, 0), bool)

    def start(self, embeddings: Floats) -> None:
        self._is_real = np.ones(embeddings.shape[:2], bool)
        self._model.extend(None, embeddings, *self._mask_and_positions(embeddings.shape[1]))

    def add(self, rows: list[int], tokens: Sequence[Sequence[int]]) -> Floats:
        count = max(map(len, tokens))
        padded = np.array([[-1] * (count - len(own)) + list(own) for own in tokens])
        self._is_real = np.hstack([self._is_real[rows], padded >= 0])
        return self._model.extend(rows, self._model.embed(padded.clip(min=0)), *self._mask_and_positions(count))

    def add_one(self, rows: list[int], tokens: list[int]) -> Floats:
        return self.add(rows, [[token] for token in tokens])

    def _mask_and_positions(self, count: int) -> tuple[Floats, Ints]:
        """For the last `count` tokens."""
        length = self._is_real.shape[1]
        is_seen = self._is_real[:, None, None, :] & np.tri(count, length, length - count, dtype=bool)
        return np.where(is_seen, 0, _HIDDEN).astype(np.float32), self._is_real.cumsum(axis=1)[:, -count:] - 1
