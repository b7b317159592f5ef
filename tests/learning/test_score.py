import bz2
import gzip
import html
import lzma
import math
import re
from pydoc_data.topics import topics

import numpy as np
import pandas as pd
import pytest

import fewbits
from fewbits import FewbitsError, FewbitsWarning, score
from fewbits.learning import lengths, tokens
from fewbits.learning.causal_models import CausalModel, Inference

TEXT = topics["assignment"][:700] + " naïve 日本語 🙂 <script>\r\n"
GPT2, SMOL = "distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M"


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A folder with a small random model over SmolLM2's tokens, which miss some bytes."""
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("model")
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMOL)
    config = transformers.GPT2Config(
        vocab_size=len(tokenizer), n_positions=32, n_embd=8, n_layer=1, n_head=2
    )
    config.initializer_range = 0.5
    transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def direct(name, text, given="", window=None, stride=None):
    """Each token from its own forward pass, or all from one if there is no window."""
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    known = [tokenizer.bos_token_id, *tokenizer.encode(given, add_special_tokens=False)]
    ids = torch.tensor([known + tokenizer.encode(text, add_special_tokens=False)])
    with torch.no_grad():
        if not window:
            return model(ids, labels=ids).loss.item() * (ids.shape[1] - 1) / math.log(2)
        nats = 0
        for at in range(len(known), ids.shape[1]):
            start = max(math.ceil((at - window) / stride), 0) * stride
            nats -= model(ids[:, start:at]).logits[0, -1].log_softmax(0)[ids[0, at]].item()
    return nats / math.log(2)


@pytest.mark.parametrize("name", [GPT2, SMOL])
def test_real_models_match_a_direct_computation(name):
    text = TEXT[-250:]
    row = score(text, f"hf:{name}")[0]
    assert row.bits == pytest.approx(direct(name, text), rel=1e-4)
    assert row.bits_per_byte == row.bits / len(text.encode())
    assert row.model_bits == {GPT2: 81_912_576 * 32, SMOL: 134_515_008 * 16}[name]


@pytest.mark.parametrize(
    ("stride", "batch_size", "given"), [(16, 1, ""), (32, 3, ""), (5, 4, TEXT), (16, 2, "Hello")]
)
def test_sliding_windows_pay_for_each_token_once(tiny, monkeypatch, stride, batch_size, given):
    monkeypatch.setattr(tokens, "PIECE_BYTES", 256)
    row = score(TEXT, f"hf:{tiny}", given=given, stride=stride, batch_size=batch_size)[0]
    assert row.bits == pytest.approx(direct(tiny, TEXT, given, 32, stride), rel=1e-5)
    assert row.surprise.sum() == pytest.approx(row.bits)
    assert row.surprise.min() > 0


@pytest.mark.parametrize(
    ("kind", "options", "detached"),
    [("Gemma2", {"final_logit_softcapping": 2.0, "head_dim": 4}, False), ("Phi", {}, True)],
)
def test_heads_with_a_cap_or_a_bias_match_too(tiny, tmp_path, kind, options, detached):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny)
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2, "num_hidden_layers": 1}
    config = getattr(transformers, f"{kind}Config")(
        vocab_size=len(tokenizer), hidden_size=8, intermediate_size=8, **heads, **options
    )
    model = transformers.AutoModelForCausalLM.from_config(config)
    for weights in model.parameters():
        weights.data.normal_(0, 0.5)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    assert (CausalModel(str(tmp_path), Inference()).head is not None) == detached
    assert score(TEXT, f"hf:{tmp_path}")[0].bits == pytest.approx(direct(tmp_path, TEXT), rel=1e-5)


def test_files_that_share_a_batch_are_coded_alone(tiny):
    texts = ["a", "", "Two words", TEXT[:200], "end"]
    found = score(texts, [f"hf:{tiny}", "mix"], batch_size=4)
    assert found[0].bits_by_file == pytest.approx([direct(tiny, t, "", 32, 16) for t in texts])
    assert found["mix"].bits_by_file == pytest.approx(
        [fewbits.code_length(t.encode()) for t in texts]
    )


@pytest.mark.parametrize("lost", [b"\x04", b"\xe9"])
def test_bytes_that_the_tokens_lose_are_paid_for(tiny, lost):
    data = b"one line\ncaf" + lost + b" au lait\n"
    with pytest.warns(FewbitsWarning, match="restore"):
        bits = score(data, f"hf:{tiny}")[0].bits
    assert bits > direct(tiny, data.decode(errors="replace")) + 8


def test_a_sentencepiece_tokenizer_is_cut_at_no_cost(monkeypatch):
    import transformers

    monkeypatch.setattr(tokens, "PIECE_BYTES", 16)
    vocabulary = {token: at for at, token in enumerate(["<unk>", "<s>", "</s>", *"▁ab"])}
    tokenizer = transformers.LlamaTokenizer(vocab=vocabulary, merges=[])
    text = "ab ba " * 10
    pieces, repairs = zip(*tokens.tokenise(tokenizer, text.encode()), strict=True)
    assert len(pieces) > 3
    assert not any(repairs)
    ids = np.concatenate([piece.ids for piece in pieces])
    assert list(ids) == tokenizer.encode(text, add_special_tokens=False)


def test_a_model_that_sees_the_answer_is_refused(tiny, tmp_path):
    import transformers

    config = transformers.BertConfig(
        vocab_size=50, hidden_size=8, num_hidden_layers=1, num_attention_heads=1
    )
    config.initializer_range = 0.5
    transformers.BertForMaskedLM(config).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(tiny).save_pretrained(tmp_path)
    with pytest.raises(FewbitsError, match="later tokens"):
        score("text", f"hf:{tmp_path}")


def test_bad_requests_are_named(tiny, tmp_path):
    for data, model, options, message in [
        (b"", "gzip", {}, "no data"),
        (7, "gzip", {}, "bytes or a string"),
        (b"x", [], {}, "at least one"),
        (b"x", "gpt2", {}, "hf:NAME"),
        (b"x", f"hf:{tmp_path}", {}, "cannot load"),
        (b"x", f"hf:{tiny}", {"window": 33}, "from 1 to 32"),
        (b"x", f"hf:{tiny}", {"window": 8, "stride": 9}, "from 1 to 8"),
        (b"x", f"hf:{tiny}", {"device": "abacus"}, "device"),
    ]:
        with pytest.raises(FewbitsError, match=message):
            score(data, model, **options)


def test_compressors_give_their_own_lengths(cli, tmp_path):
    data = TEXT.encode()
    (tmp_path / "a.txt").write_bytes(data)
    rows = cli("score", tmp_path / "a.txt", "--json").json["rows"]
    expected = [8 * len(tool.compress(data)) for tool in (gzip, bz2, lzma)]
    assert [row["bits"] for row in rows] == pytest.approx([*expected, fewbits.code_length(data)])
    assert rows[0]["ratio"] == pytest.approx(len(data) / len(gzip.compress(data)))
    again = cli("score", tmp_path / "a.txt", "--given", tmp_path / "a.txt", "--json").json["rows"]
    assert all(new["bits"] < old["bits"] / 2 for new, old in zip(again, rows, strict=True))


@pytest.mark.parametrize("column", [np.array, pd.Series, lambda texts: (text for text in texts)])
def test_a_column_is_several_texts(column):
    assert score(column(["one", "three"]), "gzip").file_sizes == (3, 5)


def test_a_files_name_is_not_taken_for_text():
    with pytest.raises(FewbitsError, match="a file's name"):
        score(__file__, "gzip")


def test_the_totals_cross_at_the_break_even_point(tiny):
    found = score(TEXT[:300], [f"hf:{GPT2}", "gzip", "mix", f"hf:{tiny}"])
    big, free, mix, random = found
    assert (big.rival, random.break_even_bytes, free.break_even_bytes) == ("mix", None, 0)
    size = big.break_even_bytes
    assert big.model_bits + size * big.bits_per_byte == pytest.approx(size * mix.bits_per_byte)
    assert big.two_part_bits == big.bits + big.model_bits
    assert len(fewbits.plot(found, chart=1).lines) == 5


def test_the_report_shows_the_text_as_text(tmp_path, monkeypatch):
    text = (TEXT + "語" * 3000) * 2
    fewbits.report(score(text, ["gzip", "mix"]), tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    shown = "".join(re.findall(r"<pre>\n(.*?)</pre>", page, re.DOTALL)[1:])
    assert html.unescape(re.sub(r"</?i[^>]*>", "", shown)) == text.replace("\r", "")
    assert "<script>" not in page
    assert len(set(re.findall(r"class=s\d", shown))) > 4

    monkeypatch.setattr(lengths, "SHOWN_BYTES", 1000)
    surprise = score([TEXT, TEXT, TEXT], "mix")[0].surprise
    assert np.array_equal(surprise, np.tile(score(TEXT, "mix")[0].surprise, 2)[:1000])
