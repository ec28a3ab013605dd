"""Fits the network, a batch at a time. Stopped and resumed, it gives the same weights as in one go."""

import hashlib
import json
import math
import shutil
import time
from collections.abc import Callable

from keyclip.errors import KeyclipError
from keyclip.storage.blobs import file_sha256, whole_file
from keyclip_captioner.trained.attention_gru import AttentionGru
from keyclip_captioner.trained.checkpoints import Epoch, TrainingFolder, TrainingProgress
from keyclip_captioner.trained.encoded_picture_cache import EncodedPictureCache
from keyclip_captioner.trained.model_format import ENCODER_FILE, MANIFEST_FILE, NETWORK_FILE, CaptionerManifest
from keyclip_captioner.trained.picture_encoders import InceptionEncoder
from keyclip_captioner.trained.quiet_tensorflow import Tensor, keras, tf
from keyclip_captioner.trained.training_batches import CaptionsByPicture, TrainingBatches, split_by_picture
from keyclip_captioner.trained.training_options import TrainingOptions
from keyclip_captioner.trained.training_plots import plot_loss
from keyclip_captioner.trained.vocabulary import Vocabulary

CHECKPOINT_EVERY_S = 300
_MAX_GRADIENT_NORM = 5


class Trainer:
    def __init__(
        self,
        captions: CaptionsByPicture,
        features: EncodedPictureCache,
        options: TrainingOptions,
        training_folder: TrainingFolder,
    ) -> None:
        self._encoder, self._options, self._training_folder = features.encoder, options, training_folder
        parts = split_by_picture(captions, options.held_out, options.seed)
        self.progress = TrainingProgress(
            options=options,
            encoder_fingerprint=self._encoder.fingerprint,
            data_fingerprint=hashlib.sha256(json.dumps(parts).encode()).hexdigest(),
        )
        stored = training_folder.resume(self.progress)
        self.vocabulary = Vocabulary.commonest(
            (text for texts in parts[0].values() for text in texts), options.vocabulary
        )
        self.examples, self.held_out = (
            TrainingBatches(part, self.vocabulary, features, options.batch_size) for part in parts
        )

        keras.utils.set_random_seed(options.seed)
        self._network = AttentionGru(self._encoder.depth, self.vocabulary.size, options.units)
        self._optimizer = keras.optimizers.Adam(options.learning_rate, global_clipnorm=_MAX_GRADIENT_NORM)
        self._optimizer.build(self._network.trainable_variables)
        self._variables = [*self._network.weights, *self._optimizer.variables]
        self._best_weights = self._network.get_weights()
        if stored:
            self.progress, arrays = stored
            self.progress.options = options  # Only its epochs can differ.
            for index, variable in enumerate(self._variables):
                variable.assign(arrays[f"now_{index}"])
            self._best_weights = [arrays[f"best_{index}"] for index in range(len(self._best_weights))]

        batch = [self._network.features_spec, self._network.tokens_spec]
        self._learn = tf.function(self._learn_batch, input_signature=batch, autograph=False)
        self._judge = tf.function(self._network.cross_entropy, input_signature=batch, autograph=False)

    def run_epoch(self, on_progress: Callable[[float], object]) -> Epoch:
        """Finish the epoch under way, and put it in the checkpoint and the plot."""
        try:
            epoch = Epoch(loss=self._learn_epoch(on_progress), held_out_loss=self._held_out_loss())
        except tf.errors.NotFoundError:
            detail = "The cached features were deleted during the training. Run the same command again."
            raise KeyclipError("invalid_dataset", detail) from None
        self.progress.epochs.append(epoch)
        self.progress.batches = self.progress.loss_sum = self.progress.tokens = 0
        if self.progress.best_epoch == len(self.progress.epochs):
            self._best_weights = self._network.get_weights()
        self._save_checkpoint()
        with whole_file(self._training_folder.loss_plot, self._training_folder.staging) as file:
            file.write(plot_loss(self.progress))
        return epoch

    def publish(self) -> None:
        """Write the best epoch's captioner. This ends the training, as the network takes that epoch's weights."""
        folder, staging = self._training_folder.folder, self._training_folder.staging
        self._network.set_weights(self._best_weights)
        models = {NETWORK_FILE: self._network}
        if isinstance(self._encoder, InceptionEncoder):
            models[ENCODER_FILE] = self._encoder.model
        for name, model in models.items():
            model.save_weights(staging / name)
            with (staging / name).open("rb") as saved, whole_file(folder / name, staging) as file:
                shutil.copyfileobj(saved, file)
            (staging / name).unlink()
        manifest = CaptionerManifest(
            encoder=self._options.encoder,
            units=self._options.units,
            max_words=self.examples.max_words,
            epoch=self.progress.best_epoch,
            sha256={name: file_sha256(folder / name) for name in models},
            words=self.vocabulary.words,
        )
        with whole_file(folder / MANIFEST_FILE, staging) as file:
            file.write(manifest.model_dump_json(indent=1).encode())

    def _learn_epoch(self, on_progress: Callable[[float], object]) -> float:
        progress, saved_s = self.progress, time.monotonic()
        for features, tokens in self.examples.batches((self._options.seed, len(progress.epochs)), progress.batches):
            loss_sum, count = map(float, self._learn(features, tokens))
            if not math.isfinite(loss_sum):
                detail = "The loss is no longer a number. Start again in a new folder, with a lower --learning-rate."
                raise KeyclipError("invalid_option", detail)
            progress.batches += 1
            progress.loss_sum += loss_sum
            progress.tokens += count
            if time.monotonic() - saved_s >= CHECKPOINT_EVERY_S:
                self._save_checkpoint()
                saved_s = time.monotonic()
            on_progress(progress.batches / self.examples.batch_count)
        return progress.loss_sum / progress.tokens

    def _learn_batch(self, features: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        with tf.GradientTape() as tape:
            loss_sum, count = self._network.cross_entropy(features, tokens)
            loss = loss_sum / count
        variables = self._network.trainable_variables
        self._optimizer.apply([tf.convert_to_tensor(part) for part in tape.gradient(loss, variables)], variables)
        return loss_sum, count

    def _held_out_loss(self) -> float | None:
        if not self.held_out.captions:
            return None
        sums = [tf.stack(self._judge(*batch)) for batch in self.held_out.batches((0, 0))]
        loss_sum, count = tf.add_n(sums)
        return float(loss_sum / count)

    def _save_checkpoint(self) -> None:
        arrays = {f"now_{index}": variable.numpy() for index, variable in enumerate(self._variables)}
        arrays |= {f"best_{index}": weights for index, weights in enumerate(self._best_weights)}
        self._training_folder.save(self.progress, arrays)
