"""Prefix codes and the arithmetic coder."""

from collections import Counter

import bitarray.util
import numpy as np
from constriction import stream

import fewbits as fb
from harness import Case
from inputs import PROSE, huge_alphabet


def word_counts(n):
    return {f"word{rank}": 10**7 // rank for rank in range(1, n + 1)}


def lengths(n):
    return [2 * rank.bit_length() for rank in range(1, n + 1)]


def message(n):
    """Up to 1,000 labels with a long tail, and their probabilities."""
    symbols = (huge_alphabet(n) % min(n, 1000)).astype(np.int32)
    return symbols, np.bincount(symbols) / n


def peer_encode(given):
    encoder = stream.queue.RangeEncoder()
    encoder.encode(given[0], stream.model.Categorical(given[1], perfect=False))
    return encoder.get_compressed()


def peer_decode(given):
    _, words, length, chances = given
    model = stream.model.Categorical(chances, perfect=False)
    return stream.queue.RangeDecoder(words).decode(model, length)


def streams(n):
    given = message(n)
    return fb.arithmetic_encode(*given), peer_encode(given), n, given[1]


def coded_prose(n):
    text = np.resize(np.frombuffer(PROSE, np.uint8), n).tolist()
    code = fb.huffman_code(Counter(text))
    words = {symbol: bitarray.bitarray(word) for symbol, word in code.codewords.items()}
    return code, words, code.encode(text)


def cases():
    yield Case("kraft_sum", "a vocabulary", 10**4, lengths, fb.kraft_sum)
    yield Case("canonical_code", "a vocabulary", 10**4, lengths, fb.canonical_code)
    yield Case("shannon_code", "a vocabulary", 10**4, word_counts, fb.shannon_code)
    yield Case(
        "huffman_code",
        "a vocabulary",
        10**4,
        word_counts,
        fb.huffman_code,
        peer_name="bitarray",
        peer=bitarray.util.huffman_code,
    )
    yield Case(
        "huffman_code",
        "its `decode`, prose",
        10**5,
        coded_prose,
        lambda given: given[0].decode(given[2]),
        peer_name="bitarray",
        peer=lambda given: list(bitarray.bitarray(given[2]).decode(given[1])),
    )
    yield Case(
        "arithmetic_interval",
        "a long tail",
        200,
        message,
        lambda given: fb.arithmetic_interval(*given),
        tiny=10,
    )
    yield Case(
        "arithmetic_encode",
        "a long tail",
        10**5,
        message,
        lambda given: fb.arithmetic_encode(*given),
        peer_name="constriction",
        peer=peer_encode,
    )
    yield Case(
        "arithmetic_decode",
        "a long tail",
        10**5,
        streams,
        lambda given: fb.arithmetic_decode(given[0], *given[2:]),
        peer_name="constriction",
        peer=peer_decode,
    )
