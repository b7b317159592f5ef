import json

import numpy as np
import pytest
from safetensors.numpy import save_file

import tiny_llama
from fewbits import FewbitsError
from fewbits.compression.language import weights as module
from fewbits.compression.language.sources import locate


def load(folder):
    module._load.cache_clear()
    return module.load_weights(locate(str(folder)))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"model_type": "gpt2"}, "model_type = 'gpt2'"),
        ({"hidden_act": "gelu"}, "hidden_act"),
        ({"attention_bias": True}, "attention_bias"),
        ({"mlp_bias": True}, "mlp_bias"),
        ({"rope_scaling": {"type": "linear", "factor": 2}}, "rope_scaling.*linear"),
        ({"rope_parameters": {"rope_type": "llama3"}}, "rope_type = 'llama3'"),
        ({"rope_interleaved": True}, "rope_interleaved"),
        ({"quantization_config": {"bits": 4}}, "quantization_config"),
        ({"auto_map": {"AutoModel": "code.Model"}}, "auto_map"),
        ({"num_key_value_heads": 4}, "num_key_value_heads"),
        ({"hidden_size": "wide"}, "hidden_size"),
        ({"rope_theta": 0}, "rope_theta"),
        ({"intermediate_size": 64}, "gate_proj"),
        ({"num_hidden_layers": 1}, "model.layers.1"),
    ],
)
def test_what_is_not_implemented_is_refused_by_name(tmp_path, options, named):
    tiny_llama.save(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps(tiny_llama.CONFIG | options))
    with pytest.raises(FewbitsError, match=named):
        load(tmp_path)


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_cut_or_missing_file_is_named(tmp_path, name):
    file = tiny_llama.save(tmp_path) / name
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(FewbitsError, match=name):
        load(tmp_path)
    file.unlink()
    with pytest.raises(FewbitsError, match=f"has no {name}"):
        load(tmp_path)


def test_the_fingerprint_follows_the_numbers_and_not_the_files(tmp_path, weights):
    folder, tensors = tiny_llama.save(tmp_path), tiny_llama.tensors(tiny_llama.CONFIG)
    (folder / "model.safetensors").unlink()
    shards = {name: f"{number % 2}.safetensors" for number, name in enumerate(tensors)}
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    for shard in set(shards.values()):
        halves = {name: np.float16(tensors[name]) for name in tensors if shards[name] == shard}
        save_file(halves, folder / shard)
    assert load(folder).fingerprint == weights.fingerprint
    tensors["model.norm.weight"][0] += 1e-6
    save_file(tensors, folder / "model.safetensors")
    assert load(folder).fingerprint != weights.fingerprint
    for change in ({"rope_theta": 999}, {"byte_level": False}):
        assert load(tiny_llama.save(folder, **change)).fingerprint != weights.fingerprint
    tensors["model.norm.weight"][0] = np.nan
    save_file(tensors, folder / "model.safetensors")
    with pytest.raises(FewbitsError, match="NaN"):
        load(folder)


def test_the_cache_is_used_and_mended(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("FEWBITS_CACHE", str(tmp_path))
    first = load(tiny).stages.values
    (file,) = tmp_path.iterdir()
    whole, written = file.read_bytes(), file.stat().st_mtime_ns
    assert np.array_equal(load(tiny).stages.values, first)
    assert file.stat().st_mtime_ns == written
    file.write_bytes(whole[:5000] + bytes(50) + whole[5050:])
    assert np.array_equal(load(tiny).stages.values, first)
    monkeypatch.setenv("FEWBITS_CACHE", str(file / "not a folder"))
    assert np.array_equal(load(tiny).stages.values, first)
