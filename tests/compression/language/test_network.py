from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
from scipy.special import log_softmax

import tiny_llama
from fewbits.compression.language import linear
from fewbits.compression.language.network import Reader
from fewbits.compression.language.sources import locate
from fewbits.compression.language.weights import load_weights
from fewbits.core.jit import kernel


def read(reader, tokens, strides=9999):
    parts = np.split(tokens, range(strides, tokens.shape[1], strides), axis=1)
    return np.stack([np.array(step) for part in parts for step in reader.read(part)], axis=1)


def log_chances(name, tokens):
    """Ours, in nats."""
    weights = load_weights(locate(str(name)))
    logits = read(Reader(weights, 1, 1024), tokens[None])[0, :, : weights.config.vocabulary]
    return log_softmax(logits * np.log(2), axis=1)


def oracle(name, tokens):
    torch = pytest.importorskip("torch")
    model = pytest.importorskip("transformers").LlamaForCausalLM
    with torch.no_grad():
        logits = model.from_pretrained(name, dtype=torch.float32)(torch.tensor(tokens[None])).logits
    return logits[0].log_softmax(-1).numpy()


@kernel
def set_rows(inputs, numbers, gains):
    for row in range(len(numbers)):
        linear.set_row(inputs, row, numbers[row], gains, np.float32(1))


@pytest.mark.parametrize("depth", [64, 1536, 8192])
def test_no_sum_overflows_when_inputs_line_up_with_weights(depth):
    rng = np.random.default_rng(depth)
    signs = rng.choice([-1.0, 1.0], (16, depth))
    # These become flat, or a few spikes, once transformed.
    turn = scipy.linalg.hadamard(32) / 32**0.5
    shaped = np.vstack(
        [signs, signs * (np.arange(depth) % 32 < 2), signs * (np.arange(depth) < 32)]
    )
    shaped = (shaped.reshape(-1, 32) @ turn).reshape(shaped.shape)
    weights = np.vstack([shaped, signs]).astype(np.float32)
    numbers = np.vstack([weights, -weights, np.zeros_like(weights[:1])])
    layer, inputs = linear.prepare(weights), linear.new_inputs(len(numbers), depth)
    set_rows(inputs, numbers.copy(), layer.gains)
    out = np.zeros((len(inputs.scales), 64), np.float32)
    linear.apply(layer, 0, 4, inputs, len(numbers), out)
    sizes = np.outer(np.linalg.norm(numbers, axis=1), np.linalg.norm(weights, axis=1))
    assert (np.abs(out[: len(numbers)] - numbers @ weights.T) <= 0.03 * sizes + 1e-6).all()


@pytest.mark.parametrize(
    "options",
    [{}, {"tie_word_embeddings": True, "num_key_value_heads": 6}, {"num_key_value_heads": 1}],
)
def test_the_tiny_model_matches_transformers(tmp_path, options):
    folder = tiny_llama.save(tmp_path, **options)
    tokens = tiny_llama.integers("tokens", 96)
    ours, theirs = log_chances(folder, tokens), oracle(folder, tokens)
    assert (ours - theirs).std() < 0.08 * theirs.std()


def test_the_window_slides_past_the_first_block(tmp_path):
    # With one layer, keys depend on their own tokens alone, so evicting is the same as deleting.
    folder = tiny_llama.save(tmp_path, num_hidden_layers=1)
    tokens = tiny_llama.integers("tokens", 250)
    ours = log_chances(folder, tokens)[224:]
    theirs = oracle(folder, np.delete(tokens, range(32, 192)))[64:]
    assert (ours - theirs).std() < 0.06 * theirs.std()
    unbounded = oracle(folder, tokens)[224:]
    assert (ours - unbounded).std() > 0.2 * theirs.std()


def test_logits_do_not_depend_on_batch_or_threads(weights):
    tokens = tiny_llama.integers("tokens", 7 * 200).reshape(7, 200)
    together = read(Reader(weights, 7, 96), tokens)
    for threads, crews, strides in [(1, 1, 1), (2, 2, 5), (5, 1, 70), (4, 2, 200), (2, 4, 200)]:
        with ThreadPoolExecutor(threads) as pool:
            alone = read(Reader(weights, 1, 96, pool, threads), tokens[3:4], strides)
            several = read(Reader(weights, 4, 96, pool, threads, crews), tokens[2:6], strides)
        assert alone.tobytes() == together[3:4].tobytes()
        assert several.tobytes() == together[2:6].tobytes()


def test_priming_is_reading(weights):
    tokens = np.tile(tiny_llama.integers("tokens", 150), (4, 1))
    primed = Reader(weights, 4, 96, threads=2, crews=2)
    primed.prime(tokens[0, :110], lambda: None)
    assert np.array_equal(
        read(primed, tokens[:, 110:]), read(Reader(weights, 4, 96), tokens)[:, 110:]
    )


def test_the_real_model_is_within_half_a_percent_of_transformers(real):
    text = Path(__file__).with_name("sample.txt").read_bytes()
    tokens = np.append(0, load_weights(locate(real)).vocabulary.tokenize(text))
    ours, theirs = log_chances(real, tokens[:-1]), oracle(real, tokens[:-1])
    coded = np.arange(len(ours)), tokens[1:]
    assert ours[coded].sum() == pytest.approx(theirs[coded].sum(), rel=0.005)
    # The loss to expect, which one text shows only with noise.
    assert (np.exp(theirs) * (theirs - ours)).sum() < 0.005 * -theirs[coded].sum()
