import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import tiny_llama
from fewbits.coding.coder import decoder, encoder, finish
from fewbits.compression.language.layout import flatten, flattest, unflagged
from fewbits.compression.language.sources import locate
from fewbits.compression.language.weights import load_weights

PARTS = [b" ", b"\n", b"\r", b"\r\n", b"word", b"of", b"\0", b"\x04", b"\xff", "é▁".encode()]
texts = st.lists(st.sampled_from(PARTS) | st.binary(max_size=3), max_size=60).map(b"".join)


@pytest.mark.parametrize("byte_level", [True, False])
def test_tokens_spell_any_bytes(tmp_path, byte_level):
    vocabulary = load_weights(
        locate(str(tiny_llama.save(tmp_path, byte_level=byte_level)))
    ).vocabulary
    assert len(vocabulary.tokenize(b" of" * 1000)) == 1000

    @given(texts)
    @example(bytes(range(256)))
    @example(tiny_llama.SPECIAL.encode())
    @example("€".encode() * 1000 + b" " * 3000)
    def check(data):
        assert vocabulary.spell(vocabulary.tokenize(data)) == data

    check()


def test_the_real_tokens_are_the_tokenizers(real):
    from tokenizers import Tokenizer

    source = locate(real)
    vocabulary, text = (
        load_weights(source).vocabulary,
        tiny_llama.prose(900) + " 2026 né 日本".encode(),
    )
    expected = Tokenizer.from_file(str(source.tokenizer)).encode(text.decode()).ids
    assert vocabulary.tokenize(text).tolist() == expected
    awkward = bytes(range(256)) + tiny_llama.SPECIAL.encode()
    assert vocabulary.spell(vocabulary.tokenize(awkward)) == awkward


@given(texts, st.integers(0, 12))
def test_layout_comes_back_from_its_code(data, width):
    flat, coder = flatten(data, width), encoder(1000)
    bits = flat.code(coder).sum()
    stream, decoded = finish(coder), unflagged(flat.text, width)
    decoded.code(decoder(stream))
    assert decoded.restore() == data
    assert abs(8 * len(stream) - bits) <= 16


def test_wrapped_prose_is_joined_and_ragged_lines_are_not():
    wrapped = tiny_llama.prose(3000, newline="\r\n")
    flat = flattest(wrapped)
    assert flat.text == b" ".join(wrapped.split())
    assert flat.code(encoder(0)).sum() < wrapped.count(b"\n")
    counts = np.random.default_rng(0).integers(6, 16, 300)
    ragged = b"\n".join(tiny_llama.prose(count, str(n), 999) for n, count in enumerate(counts))
    assert flattest(ragged).text == ragged
