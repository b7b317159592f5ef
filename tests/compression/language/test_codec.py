import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

import fewbits
import tiny_llama
from fewbits import FewbitsError
from fewbits.compression.language import codec
from fewbits.compression.language.parameters import unpack
from fewbits.compression.model import Job
from tiny_llama import prose

TEXT = prose(300)


@pytest.fixture
def spec(tiny):
    return f"lm:{tiny}"


@pytest.mark.parametrize(
    "data",
    [
        b"a",
        b"\r\n",
        b"\xff\xfe\xc3 of \xf1\x80",
        b"\0of\0\0",
        "\ufeffthe né 日本語 🙂".encode(),
        b" " * 700,
        tiny_llama.SPECIAL.encode(),
        tiny_llama.MISSING,
        b"one\r\ntwo\nthree\r\r\n\r",
        prose(3200, newline="\r\n"),
    ],
    ids=lambda data: repr(data[:12]),
)
def test_any_bytes_come_back_from_the_model_itself(spec, data):
    model, data = codec.load(spec), data + TEXT[:90]
    payload = model.encode(data, Job())
    assert model.decode(payload, len(data), Job()) == data
    bits = model.byte_bits(data, Job())
    assert len(bits) == len(data)
    assert bits.min() >= 0
    assert 8 * (len(payload) - 5) == pytest.approx(bits.sum(), abs=16)


@pytest.mark.parametrize("kind", ["lm", "lm-best"])
def test_the_archive_records_the_setting_and_not_the_path(tiny, spec, kind):
    blob = fewbits.compress(TEXT, f"{kind}:{tiny}")
    assert fewbits.archive_info(blob).blocks == {f"{kind}:tiny": 1}
    assert fewbits.decompress(blob, model=spec) == TEXT


def test_binary_input_never_reaches_the_network(spec, monkeypatch):
    monkeypatch.delattr(codec, "code_tokens")
    data = np.arange(5000, dtype="<i4").tobytes()
    assert fewbits.decompress(fewbits.compress(data, spec)) == data
    assert fewbits.code_length(data, spec) == fewbits.code_length(data)


def test_a_block_that_mix_codes_shorter_goes_to_mix(spec):
    assert fewbits.archive_info(fewbits.compress(b"xyz" * 300, spec)).blocks == {"mix": 1}


def test_the_document_teaches_beyond_the_window(spec):
    once = prose(1000)
    assert fewbits.code_length(once + b"\n" + once, spec) < 1.2 * fewbits.code_length(once, spec)


def test_given_text_shortens_the_code_and_its_tokens_are_checked(tiny, spec, tmp_path):
    given = prose(500, "other") + b"\n" + TEXT
    assert fewbits.code_length(TEXT, spec, given=given) < fewbits.code_length(TEXT, spec) / 3
    given = prose(150, "other")
    blob = fewbits.compress(TEXT, spec, given=given)
    assert fewbits.decompress(blob, model=spec, given=given) == TEXT

    # The same vocabulary, split up otherwise, as another release of the library might.
    other, description = shutil.copytree(tiny, tmp_path / "other"), tiny_llama.tokenizer()
    description["model"]["ignore_merges"] = False
    (other / "tokenizer.json").write_text(json.dumps(description))
    with pytest.raises(FewbitsError, match="given text splits into other tokens"):
        fewbits.decompress(blob, model=f"lm:{other}", given=given)
    assert fewbits.decompress(fewbits.compress(TEXT, spec), model=f"lm:{other}") == TEXT


def test_decoding_needs_neither_tokenizers_nor_torch(spec):
    script = (
        "import sys; sys.modules.update(tokenizers=None, torch=None); import fewbits; "
        "sys.stdout.buffer.write(fewbits.decompress(sys.stdin.buffer.read(), model=sys.argv[1]))"
    )
    command, blob = [sys.executable, "-c", script, spec], fewbits.compress(TEXT, spec)
    assert subprocess.run(command, input=blob, stdout=subprocess.PIPE, check=True).stdout == TEXT


def test_only_a_named_model_with_the_same_weights_is_used(spec, tmp_path, monkeypatch):
    blob, needed = fewbits.compress(TEXT, spec), codec.load(spec).recorded.fingerprint.hex()
    other = tiny_llama.save(tmp_path, seed="other")
    with pytest.raises(
        FewbitsError, match=rf"needs the model tiny \(fingerprint {needed}.*other w"
    ):
        fewbits.decompress(blob, model=f"lm:{other}")
    monkeypatch.delattr(codec, "locate")
    with pytest.raises(FewbitsError, match="only if you name it"):
        fewbits.decompress(blob)


def test_hostile_payloads_and_parameters_fail_cleanly(spec):
    model, rng = codec.load(spec), np.random.default_rng(0)
    payload = model.encode(TEXT[:200], Job())
    wrong = [payload[:cut] for cut in range(8)]
    wrong += [payload[:5] + bytes([fill]) * 200 for fill in (0, 255)]
    wrong += [payload[:at] + rng.bytes(1) + payload[at + 1 :] for at in [*range(8)] * 4]
    refused = 0
    for candidate in wrong:
        try:
            assert len(model.decode(candidate, 200, Job())) <= 400
        except FewbitsError:
            refused += 1
    assert refused > 10
    for parameters in (b"", b"\xff" * 40):
        with pytest.raises(FewbitsError):
            unpack(parameters)
    assert unpack(bytes(10) + b"\x1b[2J").name == "?[2J"


def test_progress_counts_up_within_a_block(spec):
    seen = []
    fewbits.compress(TEXT, spec, progress=lambda done, total: seen.append(done))
    assert seen == sorted(seen)
    assert len(set(seen)) > 5
    assert seen[-1] == len(TEXT)
