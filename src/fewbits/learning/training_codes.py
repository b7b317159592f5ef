"""The prequential code of a training run: the area under its loss curve."""

from typing import Any

import numpy as np

from fewbits.core.errors import one_of, warn
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array
from fewbits.core.units import LN2, Unit
from fewbits.learning.log_files import as_log
from fewbits.learning.training_logs import plain_name, series

# The final loss is the mean over this share of the tokens, since one batch's loss is noisy.
FINAL_SHARE = 0.01
_LATE_START = 10
_IN_BITS = {"bits", "bpt", "bpc", "bpb"}


@frozen
class TrainingCode(Result):
    """The length of the training data under the model that was learning it.

    `bits` is `tokens × final_bits_per_token + learning_bits`: the data under the finished model,
    and what that model cost to learn. `columns` says how the log was understood.
    """

    bits: float
    bytes: float
    tokens: float
    bits_per_token: float
    final_bits_per_token: float
    learning_bits: float
    columns: str
    _tokens: Array
    _losses: Array


def training_code(
    log: Any,
    *,
    loss: str | None = None,
    tokens: str | None = None,
    unit: Unit | None = None,
    tokens_per_step: float | None = None,
    cumulative: bool | None = None,
) -> TrainingCode:
    """Add up a training log's loss. It is a code only for a first pass over the data.

    `log` is a path (a table, JSON Lines or `trainer_state.json`), a dataframe, a dict of columns or
    a list of records. `loss` and `tokens` name columns that are not found by their usual names.
    Each loss is the mean a token since the row before, in nats unless `unit` or the column's name
    says bits. `cumulative` says whether the tokens are a running total, where that is unclear. A
    log that counts only steps needs `tokens_per_step`; if it has a loss at step 0, that is
    its first step.
    """
    ends, losses, name, columns = series(as_log(log), loss, tokens, tokens_per_step, cumulative)
    unit = unit or ("bits" if _IN_BITS & set(plain_name(name).split("_")) else "nats")
    losses = losses / LN2 if one_of("unit", unit, ("bits", "nats")) == "nats" else losses
    spans = np.diff(ends, prepend=0)
    if len(spans) > 2 and spans[0] > _LATE_START * spans[1:].max():
        warn(f"the log starts at {ends[0]:,.0f} tokens, and all of them count at its first loss")
    total = float(ends[-1])
    tail = np.diff(np.maximum(ends - (1 - FINAL_SHARE) * total, 0), prepend=0)
    bits, final = float(spans @ losses), float(np.average(losses, weights=tail))
    return TrainingCode(
        bits=bits,
        bytes=bits / 8,
        tokens=total,
        bits_per_token=bits / total,
        final_bits_per_token=final,
        learning_bits=bits - final * total,
        columns=f"{columns}; in {unit}",
        _tokens=ends,
        _losses=losses,
    )
