"""Next-token training makes labels linearly readable: distilgpt2's layers shorten the code for
labels more than those of an untrained copy do.

Each run takes its own four source files of Python's standard library, and cuts passages of 80
characters from them. A passage's label is its file, and its features are a layer's mean over its
tokens. Layer 0 is the embeddings. Each model is judged by its best layer. distilbert, trained on
masked tokens instead, is shown for comparison.
"""

from __future__ import annotations

import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fewbits.core.errors import FewbitsError, require
from fewbits.core.types import Array
from fewbits.core.verdicts import compare, judge
from fewbits.experiments.design import Check, Findings, Setting
from fewbits.learning.pretrained import load
from fewbits.learning.probes import probe
from fewbits.views.pages import Chart, Grid

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FILES = 4
_CHARACTERS = 80
_PASSAGES, _QUICK_PASSAGES = 32, 4
_BATCH = 16
_NAMES = ("distilgpt2", "untrained distilgpt2", "distilbert")


def run(setting: Setting) -> Findings:
    """Probe every layer of each model on each run's passages."""
    torch = require("torch", "torch")
    runs = len(setting.seeds(5, 2))
    each = _QUICK_PASSAGES if setting.quick else _PASSAGES
    passages = _passages(runs, each, np.random.default_rng(setting.seed))
    labels = np.repeat(np.arange(_FILES), each)
    ratios: dict[str, list[list[float]]] = {name: [] for name in _NAMES}
    controls = np.zeros((len(_NAMES), runs))
    for index, (model, tokenizer) in enumerate(_models(torch, setting.seed)):
        for number, texts in enumerate(passages):
            layers = {str(n): x for n, x in enumerate(_layers(torch, model, tokenizer, texts))}
            found = probe(layers, labels, orders=1, rng=number, executor=setting.executor)
            ratios[_NAMES[index]].append([found[layer].compression for layer in found])
            controls[index, number] = found[found.best].control_by_order[0]
            if setting.progress:
                setting.progress(index * runs + number + 1, len(_NAMES) * runs)
    best = {name: np.max(ratios[name], axis=1) for name in _NAMES}
    checks = [
        Check(
            "distilgpt2's best layer compresses the labels more than the untrained copy's",
            compare(best["distilgpt2"], best["untrained distilgpt2"]),
        ),
        Check(
            "shuffled labels have a compression of 1",
            judge(controls.mean(axis=0), above=0.95, below=1.05),
            control=True,
        ),
    ]
    means = {name: np.mean(ratios[name], axis=0) for name in _NAMES}
    header = ("model", *(f"layer {layer}" for layer in range(len(means["distilgpt2"]))))
    rows = [(name, *(f"{ratio:.2f}" for ratio in means[name])) for name in _NAMES]

    def draw(ax: Axes) -> None:
        for name in _NAMES:
            errors = np.std(ratios[name], axis=0, ddof=1) / np.sqrt(runs)
            ax.errorbar(range(len(errors)), means[name], errors, marker="o", capsize=3, label=name)
        ax.axhline(1, color="0.4", linewidth=0.8)
        ax.set(xlabel="layer", ylabel="compression, ± a standard error")
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1))

    return Findings(checks, [Grid("Mean compression", header, rows), Chart("By layer", draw)])


def _passages(runs: int, each: int, random: np.random.Generator) -> list[list[str]]:
    """For each run, `each` passages a file. No two overlap, and no two runs share a file."""
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))
    texts = [" ".join(path.read_text("utf-8", "replace").split()) for path in paths]
    texts = [text for text in texts if len(text) > 4 * _PASSAGES * _CHARACTERS]
    if len(texts) < runs * _FILES:
        raise FewbitsError("this Python has too few of its standard library's source files")
    return [
        [
            texts[file][start : start + _CHARACTERS]
            for file in files
            for start in _CHARACTERS * random.choice(len(texts[file]) // _CHARACTERS, each, False)
        ]
        for files in random.choice(len(texts), (runs, _FILES), replace=False)
    ]


def _models(torch: Any, seed: int) -> Iterator[tuple[Any, Any]]:
    model, tokenizer = load("distilbert/distilgpt2", "AutoModel")
    yield model, tokenizer
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        model = type(model)(model.config).eval()
    yield model, tokenizer
    yield load("distilbert/distilbert-base-uncased", "AutoModel")


def _layers(torch: Any, model: Any, tokenizer: Any, texts: list[str]) -> Array:
    """Layers × passages × features."""
    encoded = [torch.tensor(ids) for ids in tokenizer(texts)["input_ids"]]
    # Passages of like length share a batch, so that little of it is padding.
    order = np.argsort([len(ids) for ids in encoded])
    means = []
    for batch in np.array_split(order, max(len(order) // _BATCH, 1)):
        ids = torch.nn.utils.rnn.pad_sequence([encoded[at] for at in batch], True, -1)
        real = ids >= 0
        with torch.inference_mode():
            states = model(ids * real, attention_mask=real, output_hidden_states=True).hidden_states
        means.append((torch.stack(states) * real[..., None]).sum(2) / real.sum(1, keepdim=True))
    return np.asarray(torch.cat(means, 1))[:, np.argsort(order)]
