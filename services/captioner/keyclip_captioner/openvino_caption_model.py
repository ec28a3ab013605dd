"""A pretrained captioner on the processor."""

from collections.abc import Sequence

import numpy as np

from keyclip.arrays import Floats, Ints
from keyclip.models.conversion import converted_folder
from keyclip.models.openvino_model import OpenVinoGraph
from keyclip.settings import Settings, usable_cores
from keyclip_captioner.caption_model import LANGUAGE_FILE, SETUP_FILE, TOKENS_FILE, VISION_FILE, CaptionSetup

_MOST_THREADS = 16


class OpenVinoCaptionModel:
    def __init__(self, settings: Settings) -> None:
        folder, threads = converted_folder("captioner", settings), min(usable_cores(), _MOST_THREADS)
        self.setup = CaptionSetup.model_validate_json((folder / SETUP_FILE).read_bytes())
        self._tokens = np.load(folder / TOKENS_FILE, mmap_mode="r")
        graphs = [OpenVinoGraph(folder / name, settings.precision) for name in (VISION_FILE, LANGUAGE_FILE)]
        self._vision, self._language = (graph.request(None, threads) for graph in graphs)
        self.extend(None, self.embed(np.zeros((1, 1), int)), np.zeros((1, 1, 1, 1), np.float32), np.zeros((1, 1), int))
        for graph in graphs:
            graph.release_pages()

    def encode(self, pixels: Floats) -> Floats:
        """One picture at a time stays in the processor's caches."""
        return np.concatenate([self._vision.infer([picture[None]])[0] for picture in pixels])

    def embed(self, tokens: Ints) -> Floats:
        return np.asarray(self._tokens[tokens])

    def extend(self, rows: Sequence[int] | None, embeddings: Floats, mask: Floats, positions: Ints) -> Floats:
        if rows is None:
            self._language.reset_state()
        chosen = np.array(range(len(embeddings)) if rows is None else rows, np.int32)
        logits: Floats = self._language.infer([embeddings, mask, positions, chosen])[0]
        return logits
