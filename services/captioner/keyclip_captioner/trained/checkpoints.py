"""The folder that a training writes to, and its checkpoint."""

import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import numpy as np
from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, Field

from keyclip.arrays import Arrays, load_arrays, save_arrays
from keyclip.errors import KeyclipError
from keyclip.storage.blobs import whole_file
from keyclip_captioner.trained.model_format import MANIFEST_FILE, TRAINING_FOLDER
from keyclip_captioner.trained.training_options import TrainingOptions

# Its presence makes the folder a training's own.
_MARK = f"{TRAINING_FOLDER}/.keyclip-captioner"


class Epoch(BaseModel):
    """Cross-entropy per token."""

    loss: float
    held_out_loss: float | None


class TrainingProgress(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    format: Literal[1] = 1
    options: TrainingOptions = Field(alias="recipe")
    encoder_fingerprint: str
    data_fingerprint: str
    epochs: list[Epoch] = []
    # Of the epoch under way:
    batches: int = 0
    loss_sum: float = 0
    tokens: float = 0

    @property
    def best_epoch(self) -> int:
        """Counted from 1: that of the lowest held-out loss, or with nothing held out, the last."""
        return min(range(len(self.epochs), 0, -1), key=lambda number: self.epochs[number - 1].held_out_loss or 0)


class TrainingFolder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.loss_plot = folder / TRAINING_FOLDER / "loss.png"
        self.staging = folder / TRAINING_FOLDER / ".partial"
        self._checkpoint = folder / TRAINING_FOLDER / "checkpoint.npz"

    def check(self, options: TrainingOptions) -> None:
        """Refuse now what would be refused after the pictures have been encoded."""
        if not (self.folder / _MARK).exists() and any(file.is_file() for file in self.folder.rglob("[!.]*")):
            raise _refusal(f"{self.folder} holds files, and no training to go on with. Choose a new folder with -o.")
        if not (stored := self._load()):
            if (self.folder / MANIFEST_FILE).exists():
                raise _refusal(f"{self.folder} holds a captioner, but not its checkpoint. Choose a new folder with -o.")
            return
        progress = stored[0]
        earlier, now = progress.options.model_dump(exclude={"epochs"}), options.model_dump()
        if changed := [f"--{name.replace('_', '-')} {value}" for name, value in earlier.items() if value != now[name]]:
            raise self._differs(f"other options: {' '.join(changed)}")
        if (begun := len(progress.epochs) + bool(progress.batches)) > options.epochs:
            raise _refusal(f"{self.folder} has reached epoch {begun}. Give --epochs {begun} or more.")

    @contextmanager
    def claimed(self, options: TrainingOptions) -> Iterator[None]:
        self.check(options)
        (self.folder / _MARK).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / _MARK).touch()
        try:
            lock = FileLock(self.folder / f"{_MARK}.lock").acquire(timeout=0)
        except Timeout:
            raise _refusal(f"Another training is writing to {self.folder}.") from None
        with lock:
            for leftover in self.staging.glob("*"):
                leftover.unlink()
            self.staging.mkdir(exist_ok=True)
            yield

    def resume(self, fresh: TrainingProgress) -> tuple[TrainingProgress, Arrays] | None:
        if (stored := self._load()) and stored[0].encoder_fingerprint != fresh.encoder_fingerprint:
            raise self._differs("other encoder weights")
        if stored and stored[0].data_fingerprint != fresh.data_fingerprint:
            raise self._differs("other pictures or captions")
        return stored

    def save(self, progress: TrainingProgress, arrays: Arrays) -> None:
        with whole_file(self._checkpoint, self.staging) as file:
            save_arrays(file, arrays | {"progress": np.array(progress.model_dump_json())})

    def _load(self) -> tuple[TrainingProgress, Arrays] | None:
        if not os.path.lexists(self._checkpoint):
            return None
        try:
            arrays = load_arrays(self._checkpoint)
            return TrainingProgress.model_validate_json(str(arrays.pop("progress"))), arrays
        except ValueError, KeyError, EOFError, zipfile.BadZipFile:
            detail = f"{self._checkpoint} is damaged, or from another version of Keyclip. Choose a new folder with -o."
            raise _refusal(detail) from None

    def _differs(self, what: str) -> KeyclipError:
        return _refusal(f"{self.folder} was begun with {what}. Use those to go on, or choose a new folder with -o.")


def _refusal(detail: str) -> KeyclipError:
    return KeyclipError("bad_output", detail)
