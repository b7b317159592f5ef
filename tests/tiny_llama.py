"""A tiny Llama model and texts for it, built from integers so that they are the same anywhere."""

import hashlib
import json

import numpy as np
from safetensors.numpy import save_file

# Like the real one, the tokenizer has no token for some bytes.
MISSING = b"\x04\x13\xc0\xf1"
SPECIAL = "<|endoftext|>"

# No size is a multiple of what the kernels work in.
CONFIG = {
    "model_type": "llama",
    "hidden_size": 72,
    "intermediate_size": 100,
    "num_hidden_layers": 2,
    "num_attention_heads": 6,
    "num_key_value_heads": 3,
    "vocab_size": 515,
    "max_position_embeddings": 96,
    "bos_token_id": 0,
    "rms_norm_eps": 1e-5,
    "rope_theta": 1000,
}


def integers(seed, count):
    """Bytes that look random and depend on no library's generator."""
    return np.frombuffer(hashlib.shake_128(seed.encode()).digest(count), np.uint8).astype(int)


WORDS = ["of"] + [
    bytes(np.uint8(97 + integers(str(n), 5 + n % 7) % 26)).decode() for n in range(255)
]


def prose(words, seed="prose", width=60, newline="\n"):
    """Random words, wrapped at `width`."""
    lines = [""]
    for draw in integers(seed, words):
        word = WORDS[draw * draw // 255]
        if len(lines[-1]) + len(word) > width:
            lines.append("")
        lines[-1] += word + " "
    return newline.join(line.strip() for line in lines).encode()


def tensors(config, seed="weights"):
    width, inner, count = config["hidden_size"], config["intermediate_size"], config["vocab_size"]
    keys = width // config["num_attention_heads"] * config["num_key_value_heads"]
    shapes = {"model.embed_tokens": (count, width), "model.norm": (width,)}
    if not config.get("tie_word_embeddings"):
        shapes["lm_head"] = (count, width)
    layer = {
        "input_layernorm": (width,),
        "post_attention_layernorm": (width,),
        "self_attn.q_proj": (width, width),
        "self_attn.k_proj": (keys, width),
        "self_attn.v_proj": (keys, width),
        "self_attn.o_proj": (width, width),
        "mlp.gate_proj": (inner, width),
        "mlp.up_proj": (inner, width),
        "mlp.down_proj": (width, inner),
    }
    for number in range(config["num_hidden_layers"]):
        shapes |= {f"model.layers.{number}.{name}": shape for name, shape in layer.items()}
    made = {}
    for name, shape in shapes.items():
        whole = integers(seed + name, int(np.prod(shape))).reshape(shape) - 128
        # Larger queries and keys make attention selective, and gains lie around 1.
        whole = 2 * whole if name.endswith(("q_proj", "k_proj")) else whole
        made[f"{name}.weight"] = np.float32(whole + 1024 * (len(shape) == 1)) / 1024
    return made


def tokenizer(byte_level=True):
    """Byte-level BPE as in SmolLM2, or else with byte fallback as in Llama 2."""
    model = {"type": "BPE", "merges": [], "ignore_merges": True}
    if byte_level:
        hidden = [*range(33), *range(127, 161), 173]
        letters = [chr(256 + hidden.index(b) if b in hidden else b) for b in range(256)]
        tokens = [letter for byte, letter in enumerate(letters) if byte not in MISSING]
        tokens += [letters[32] + word for word in WORDS]
        splitter = {"type": "ByteLevel", "add_prefix_space": True, "trim_offsets": True}
    else:
        tokens = [f"<0x{byte:02X}>" for byte in range(256)] + ["▁", "o", "f", "of", "▁of"]
        model |= {"byte_fallback": True, "merges": ["o f", "▁ of"]}
        splitter = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first"}
    model["vocab"] = {token: number for number, token in enumerate([SPECIAL, *tokens])}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    special = {"id": 0, "content": SPECIAL, "special": True, **flags}
    return {"version": "1.0", "added_tokens": [special], "pre_tokenizer": splitter, "model": model}


def save(folder, seed="weights", byte_level=True, **options):
    """Write the model, and return the folder."""
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(CONFIG | options))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer(byte_level)))
    save_file(tensors(CONFIG | options, seed), folder / "model.safetensors", {"format": "pt"})
    return folder
