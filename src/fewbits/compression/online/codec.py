"""The network as one more input of the context mixer."""

from functools import partial

import numpy as np

from fewbits.coding.coder import Coder
from fewbits.compression.mix.cells import set_chance
from fewbits.compression.mix.codec import Mix, Stepper
from fewbits.compression.mix.contexts import hash_factors
from fewbits.compression.mix.features import N_FEATURES
from fewbits.compression.mix.predictor import Predictor, new_predictor
from fewbits.compression.mix.routes import MIX, code_bytes, next_route
from fewbits.compression.mix.tunings import HASHED, TUNINGS, Tuning
from fewbits.compression.model import MIX_ID, ONLINE_ID
from fewbits.compression.online.network import (
    BYTES,
    Design,
    Network,
    Rates,
    learn,
    new_network,
    predict,
)
from fewbits.core.jit import kernel, step
from fewbits.core.types import Array


class Online(Mix):
    """`mix`, with the network's opinion in the cells of its first direct context."""

    name = "online"
    block_memory = 1 << 29
    slice_size = 1 << 12

    def __init__(self, number: int, tuning: Tuning, design: Design) -> None:
        profiles = [each._replace(direct=("partial", *each.direct[1:])) for each in tuning.profiles]
        super().__init__(number, tuning._replace(profiles=tuple(profiles)))
        self.design = design

    def start(self, scale: int) -> Stepper:
        factors = np.array([hash_factors(context) for context in self.design.contexts])
        network, predictor = new_network(self.design, scale), new_predictor(self.tuning, scale)
        return partial(_code_bytes, network, factors, predictor)


@kernel
def _code_bytes(
    network: Network,
    factors: Array,
    predictor: Predictor,
    coder: Coder,
    text: Array,
    start: int,
    chances: Array,
) -> None:
    tree = np.empty(2 * BYTES, np.float32)
    for index in range(len(chances)):
        advising = next_route(predictor) == MIX
        if advising:
            _choose_rows(network, factors, predictor.memory.values)
            predict(network)
            _advise(predictor, network.chances, tree)
        code_bytes(predictor, coder, text, start + index, chances[index : index + 1])
        if advising:
            learn(network, text[start + index], start + index)


@step
def _choose_rows(network: Network, factors: Array, features: Array) -> None:
    for context in range(len(factors)):
        key = np.int64(factors[context, N_FEATURES])
        for feature in range(N_FEATURES):
            key += np.int64(factors[context, feature]) * features[feature]
        network.rows[context] = (key * 0x2545F4914F6CDD1D >> 40) & (len(network.energies) - 1)


@step
def _advise(predictor: Predictor, chances: Array, tree: Array) -> None:
    """Turn the bytes' chances into the next bit's after each partial byte, for the mixer."""
    first = predictor.contexts.by_byte[HASHED]
    for byte in range(BYTES):
        tree[BYTES + byte] = chances[byte]
    for node in range(BYTES - 1, 0, -1):
        tree[node] = tree[2 * node] + tree[2 * node + 1]
    for node in range(1, BYTES):
        set_chance(predictor.cells, first + node, tree[2 * node + 1] / tree[node])


_CONTEXTS = (
    "c1, c2, c3, c4, c56, c1 c2, c1 c2 c3, word, word1, word2, word word1, word gap, letters, "
    "word1 letters, word2 letters, gap, shape, column, mark, short_byte"
)

# A released row never changes: add another.
MODELS = {
    ONLINE_ID: Online(
        ONLINE_ID,
        TUNINGS[MIX_ID],
        Design(
            contexts=tuple(_CONTEXTS.split(", ")),
            widths=(256, 256),
            most_rows=1 << 17,
            bias_scale=0.3,
            hidden_scale=3.5,
            output_scale=1.7,
            rates=Rates(0.6, 0.9999, 0.003, 0.01, last_share=0.1, halfway=30_000.0),
        ),
    )
}
