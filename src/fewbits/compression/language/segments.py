"""Codes a block's tokens as segments side by side, in one loop for the encoder and the decoder.

The decoder learns one token of each segment a step, so its speed grows with their number. The
encoder knows them all and reads many steps at once, which exact inference makes no different.
"""

import contextlib
import itertools
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from fewbits.coding.coder import Coder, is_decoding
from fewbits.compression.language.adaptation import code_token, new_adapter
from fewbits.compression.language.attention import BLOCK
from fewbits.compression.language.network import Reader
from fewbits.compression.language.repeats import BOUNDARY, add_given, new_repeats
from fewbits.compression.language.weights import Weights
from fewbits.compression.model import Job
from fewbits.core.aligned import padded
from fewbits.core.parallel import cores, workers
from fewbits.core.types import Array

# Phases have too few tasks for more.
_MOST_THREADS = 16


def code_tokens(
    coder: Coder,
    weights: Weights,
    tokens: Array,
    given: Array,
    *,
    segments: int,
    window: int,
    job: Job,
) -> Array:
    """Code `tokens`, or fill them in if decoding, and return the bits of each."""
    start_token, lengths = weights.config.start_token, weights.vocabulary.lengths
    steps = -(-len(tokens) // segments)
    # The given tokens, then a row for each segment: a boundary and its tokens.
    history = np.pad(given, (1, segments * (steps + 1)))
    rows = history[len(given) + 1 :].reshape(segments, steps + 1)
    history[0] = rows[:, 0] = BOUNDARY
    rows[:, 1:].flat[: len(tokens)] = tokens
    repeats = new_repeats(history, window)
    add_given(repeats, len(given) + 1)
    adapter = new_adapter(lengths, weights.config.vocabulary)
    bits = np.zeros(len(tokens))

    # Each segment follows the start token and the end of the given text.
    lead = np.append(start_token, given[-window:])
    # The threads share memory, which an executor of another kind cannot do.
    shared = job.executor if isinstance(job.executor, ThreadPoolExecutor) else None
    threads = min(workers(shared), cores(), _MOST_THREADS)
    with contextlib.nullcontext(shared) if shared else ThreadPoolExecutor(threads) as pool:
        # Two crews a thread keep the cores busy, if each still has a few segments.
        wanted = 2 * threads if segments >= 4 * threads else threads
        crews = 1 if is_decoding(coder) else math.gcd(segments, wanted)
        seen = min(window, padded(len(lead) + steps, BLOCK))
        reader = Reader(weights, segments, seen, pool, threads, crews)
        reader.prime(lead[:-1], lambda: job.advance(0))
        # The encoder knows every step's tokens. The decoder knows the next once it has coded one.
        stride = 1 if is_decoding(coder) else steps
        inputs = (rows[:, step : step + stride] for step in range(0, steps, stride))
        read = (reader.read(np.where(part == BOUNDARY, lead[-1], part)) for part in inputs)
        for step, logits in enumerate(itertools.chain.from_iterable(read)):
            done = 0
            for segment, index in enumerate(range(step, len(tokens), steps)):
                at = len(given) + 2 + index + segment
                bits[index] = code_token(coder, adapter, repeats, at, logits[segment])
                done += int(lengths[history[at]])
            job.advance(done)
    tokens[:] = rows[:, 1:].flat[: len(tokens)]
    return bits
