"""The trained part: a dense layer over the features, Bahdanau attention, and a GRU decoder."""

from keyclip_captioner.trained.picture_encoders import GRID
from keyclip_captioner.trained.quiet_tensorflow import Tensor, keras, tf
from keyclip_captioner.trained.vocabulary import PADDING, START


class BahdanauAttention(keras.layers.Layer):  # type: ignore[misc]
    def __init__(self, units: int) -> None:
        super().__init__()
        self.key = keras.layers.Dense(units)
        self.query = keras.layers.Dense(units, use_bias=False)
        self.score = keras.layers.Dense(1, use_bias=False)

    def call(self, cells: Tensor, keys: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The mix of cells that the state asks for, and each cell's share of it. `keys` is `key(cells)`."""
        shares = tf.nn.softmax(self.score(tf.tanh(keys + self.query(state)[:, None]))[..., 0])
        return tf.einsum("bc,bcd->bd", shares, cells), shares


class AttentionGru(keras.Model):  # type: ignore[misc]
    """The names of its attributes are part of the stored format."""

    def __init__(self, depth: int, tokens: int, units: int) -> None:
        super().__init__()
        self.units = units
        self.features_spec = tf.TensorSpec((None, GRID * GRID, depth), tf.float16)
        self.tokens_spec = tf.TensorSpec((None, None), tf.int32)
        self.dense_encoder = keras.layers.Dense(units // 2, activation="relu")
        self.attention = BahdanauAttention(units)
        self.embedding = keras.layers.Embedding(tokens, units // 2)
        self.gru = keras.layers.GRUCell(units)
        self.hidden = keras.layers.Dense(units)
        self.classifier = keras.layers.Dense(tokens)
        # Layers make their weights when they first run.
        cells, keys, state = self.project_cells(tf.zeros((1, GRID * GRID, depth)))
        self.logits(self.step(cells, keys, state, tf.constant([START]))[0])
        self.built = True

    def project_cells(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """What is the same for every word, cells and their keys, and the first state."""
        cells = self.dense_encoder(tf.cast(features, tf.float32))
        return cells, self.attention.key(cells), tf.zeros((tf.shape(features)[0], self.units))

    def step(self, cells: Tensor, keys: Tensor, state: Tensor, token: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """What the word after `token` is chosen from, the next state, and the attention."""
        context, shares = self.attention(cells, keys, state)
        state, _ = self.gru(tf.concat([context, self.embedding(token)], axis=-1), state)
        return tf.concat([state, context], axis=-1), state, shares

    def logits(self, outputs: Tensor) -> Tensor:
        return self.classifier(self.hidden(outputs))

    def follow(self, features: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The logits and the attention after each of the given tokens."""
        cells, keys, state = self.project_cells(features)
        first = (tf.zeros((tf.shape(state)[0], self.units + self.units // 2)), state, tf.zeros_like(cells[..., 0]))
        outputs, _, shares = tf.scan(
            lambda before, token: self.step(cells, keys, before[1], token), tf.transpose(tokens), first
        )
        return self.logits(tf.transpose(outputs, (1, 0, 2))), tf.transpose(shares, (1, 0, 2))

    def cross_entropy(self, features: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Its sum over the tokens that are not padding, and their number."""
        logits, _ = self.follow(features, tokens[:, :-1])
        counted = tf.cast(tokens[:, 1:] != PADDING, tf.float32)
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(tokens[:, 1:], logits)
        return tf.reduce_sum(losses * counted), tf.reduce_sum(counted)
