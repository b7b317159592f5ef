"""Reads a model's config.json, and refuses by name whatever the network does not implement."""

from typing import Any, NamedTuple

from fewbits.core.errors import FewbitsError, whole_number

# The one value that each of these options may have, if it is set at all.
_ONLY = {
    "model_type": "llama",
    "hidden_act": "silu",
    "attention_bias": False,
    "mlp_bias": False,
    "rope_type": "default",
    "rope_interleaved": False,
    "partial_rotary_factor": 1,
    "sliding_window": None,
    "quantization_config": None,
    "auto_map": None,
}


class Config(NamedTuple):
    """The shape of a Llama network."""

    layers: int
    width: int
    inner_width: int
    heads: int
    key_heads: int
    head_width: int
    vocabulary: int
    positions: int
    start_token: int
    tied: bool
    epsilon: float
    rope_base: float


def parse_config(options: dict[str, Any]) -> Config:
    """The network that `options` describe. Their defaults are those of transformers."""
    rope = options.get("rope_scaling") or options.get("rope_parameters") or {}
    options = {"model_type": "unnamed", **options, "rope_type": rope.get("type"), **rope}
    options = {name: value for name, value in options.items() if value is not None}
    for name, allowed in _ONLY.items():
        if options.get(name, allowed) != allowed:
            option = "rope_scaling's rope_type" if name == "rope_type" else name
            raise FewbitsError(
                f"exact inference does not implement {option} = {options[name]!r}; "
                "choose a plain Llama model, such as the SmolLM2 family"
            )

    def size(name: str, default: int | None = None) -> int:
        return whole_number(f"the model's {name}", options.get(name, default), 1)

    width, heads, vocabulary = size("hidden_size"), size("num_attention_heads"), size("vocab_size")
    config = Config(
        layers=size("num_hidden_layers"),
        width=width,
        inner_width=size("intermediate_size"),
        heads=heads,
        key_heads=size("num_key_value_heads", heads),
        head_width=size("head_dim", width // heads),
        vocabulary=vocabulary,
        positions=size("max_position_embeddings", 2048),
        start_token=whole_number("bos_token_id", options.get("bos_token_id", 0), 0, vocabulary - 1),
        tied=bool(options.get("tie_word_embeddings")),
        epsilon=float(options.get("rms_norm_eps", 1e-6)),
        rope_base=float(options.get("rope_theta", 10_000)),
    )
    if not (config.rope_base >= 1 and config.epsilon > 0):
        raise FewbitsError("rope_theta must be at least 1, and rms_norm_eps above 0")
    if heads % config.key_heads or config.head_width % 2:
        raise FewbitsError(
            "num_key_value_heads must divide num_attention_heads, and head_dim must be even"
        )
    return config
