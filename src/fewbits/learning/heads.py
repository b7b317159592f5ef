"""From a language model's outputs to the loss of each token, in little memory."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn.functional import cross_entropy, linear

# On a CPU, the logits of this many tokens stay in cache while they are normalised.
_CPU_ROWS, _GPU_ROWS = 16, 1024
# So do this many, of a part of the vocabulary.
_CELLS_AT_ONCE = 1 << 20


def detach_head(model: Any, run: Callable[[], Any]) -> Any:
    """Make `model` give its head's inputs as logits, and return that head.

    Writing whole logits to memory costs as much as computing them. A model whose logits are more
    than a linear head's outputs, as `run` shows, is left as it is, and None is returned.
    """
    head = model.get_output_embeddings()
    if type(head) is not torch.nn.Linear:
        return None
    logits = run()
    vars(head)["forward"] = lambda hidden: hidden
    try:
        if torch.equal(linear(run(), head.weight, head.bias), logits):
            return head
    except (RuntimeError, IndexError):
        pass
    del head.forward
    return None


def token_nats(head: Any, outputs: Any, wanted: Any) -> Any:
    """The loss of each of the `wanted` tokens, from a row of `outputs` each."""
    if head is None:
        rows = _CPU_ROWS if outputs.device.type == "cpu" else _GPU_ROWS
        pairs = zip(outputs.split(rows), wanted.split(rows), strict=True)
        return torch.cat(
            [cross_entropy(part.float(), ids, reduction="none") for part, ids in pairs]
        )
    words = max(_CELLS_AT_ONCE // len(outputs), 256)
    totals = []
    for first in range(0, head.out_features, words):
        part = slice(first, first + words)
        logits = linear(outputs, head.weight[part], None if head.bias is None else head.bias[part])
        tops = logits.amax(1, keepdim=True)
        totals.append(logits.sub_(tops).exp_().sum(1).double().log() + tops[:, 0])
    chosen = (outputs.double() * head.weight[wanted]).sum(1)
    chosen += 0 if head.bias is None else head.bias[wanted]
    # Rounding must not make a certain token's loss negative.
    return (torch.stack(totals).logsumexp(0) - chosen).clamp(min=0)
