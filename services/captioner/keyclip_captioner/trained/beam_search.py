"""Greedy and beam decoding of a batch. Each is one graph, traced once for all batch sizes and widths."""

import numpy as np

from keyclip_captioner.trained.attention_gru import AttentionGru
from keyclip_captioner.trained.quiet_tensorflow import Tensor, tf
from keyclip_captioner.trained.vocabulary import END, FIRST_WORD, PADDING, START


class Decoder:
    """Both ways return tokens, a row per picture: from one to `max_words` words, the end, then padding."""

    def __init__(self, network: AttentionGru, max_words: int) -> None:
        self._network, self._length = network, max_words + 1
        tokens = np.arange(network.classifier.units)
        allowed = np.tile((tokens >= FIRST_WORD) | (tokens == END), (self._length, 1))
        allowed[0, END] = False
        allowed[-1] = tokens == END
        self._bans = tf.constant(np.where(allowed, 0, -np.inf), tf.float32)
        self._only_padding = tf.constant(np.where(tokens == PADDING, 0, -np.inf), tf.float32)
        self.greedy = tf.function(self._greedy, input_signature=[network.features_spec])
        self.beam = tf.function(self._beam, input_signature=[network.features_spec, tf.TensorSpec((), tf.int32)])

    def _greedy(self, features: Tensor) -> Tensor:
        cells, keys, state = self._network.project_cells(features)
        token = tf.fill([tf.shape(features)[0]], START)
        written = tf.zeros((tf.shape(features)[0], self._length), tf.int32)
        for position in tf.range(self._length):
            odds, state = self._next(cells, keys, state, token, position)
            token = tf.argmax(odds, axis=-1, output_type=tf.int32)
            written += token[:, None] * tf.one_hot(position, self._length, dtype=tf.int32)
            if tf.reduce_all(_has_ended(token)):
                break
        return written

    def _beam(self, features: Tensor, width: Tensor) -> Tensor:
        """The most probable sentence that the beam finds. A picture's beams are neighbouring rows."""
        pictures, choices = tf.shape(features)[0], self._bans.shape[1]
        cells, keys, state = (tf.repeat(part, width, axis=0) for part in self._network.project_cells(features))
        token = tf.fill([pictures * width], START)
        written = tf.zeros((pictures * width, self._length), tf.int32)
        first_rows = tf.range(pictures) * width
        # Only one beam is alive at first, or all would pick the same word.
        scores = tf.where(tf.range(pictures * width) % width == 0, 0.0, -np.inf)
        for position in tf.range(self._length):
            odds, state = self._next(cells, keys, state, token, position)
            best, picks = tf.math.top_k(tf.reshape(scores[:, None] + odds, (pictures, width * choices)), width)
            parents = tf.reshape(first_rows[:, None] + picks // choices, [-1])
            scores, token, state = tf.reshape(best, [-1]), tf.reshape(picks % choices, [-1]), tf.gather(state, parents)
            written = tf.gather(written, parents) + token[:, None] * tf.one_hot(position, self._length, dtype=tf.int32)
            # Scores only fall, so nothing can overtake a leader that has ended.
            if tf.reduce_all(_has_ended(tf.gather(token, first_rows))):
                break
        return tf.gather(written, first_rows)

    def _next(
        self, cells: Tensor, keys: Tensor, state: Tensor, token: Tensor, position: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The log probability of each token that may follow, and the next state."""
        outputs, state, _ = self._network.step(cells, keys, state, token)
        odds = tf.nn.log_softmax(self._network.logits(outputs)) + self._bans[position]
        return tf.where(_has_ended(token)[:, None], self._only_padding, odds), state


def _has_ended(token: Tensor) -> Tensor:
    return (token == END) | (token == PADDING)
