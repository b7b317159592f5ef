"""Many analyses, a row each."""

from collections.abc import Iterable
from concurrent.futures import Executor
from functools import partial
from typing import Any, NamedTuple

from fewbits.core.parallel import ordered_map
from fewbits.core.result import Result, frozen
from fewbits.core.types import Progress
from fewbits.data.symbols import Symbols
from fewbits.sequences.analysis import Analysis, analyze
from fewbits.sequences.reconstruction import supported


class Summary(NamedTuple):
    """The main figures of one analysis. Machine measures are None without a supported machine."""

    name: str
    reading: str
    symbols: int
    labels: int
    order: int
    code: str
    bits: float
    model_bits: float
    entropy_rate: float
    interval: tuple[float, float]
    p_value: float
    states: int | None
    statistical_complexity: float | None
    proved: bool | None


@frozen
class Overview(Result):
    """A row for each file or sequence, and the analysis of all the sequences together, if any."""

    rows: tuple[Summary, ...]
    together: Analysis | None = None


def summaries(
    inputs: Iterable[tuple[str, Symbols]],
    *,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> tuple[Summary, ...]:
    """Analyse each named input with `options`."""
    return tuple(
        ordered_map(partial(_summary, options), inputs, executor=executor, progress=progress)
    )


def _summary(options: dict[str, Any], named: tuple[str, Symbols]) -> Summary:
    name, data = named
    found = analyze(data, **options)
    best, machine = found.codes[0], supported(found.machine)
    return Summary(
        name,
        data.reading,
        found.symbols,
        found.labels,
        found.order,
        best.name,
        best.bits,
        best.model_bits,
        found.entropy_rate.value,
        found.entropy_rate.interval,
        found.control.p_value,
        len(machine.states) if machine else None,
        machine.statistical_complexity if machine else None,
        all(proof.agrees for proof in found.proofs) if found.proofs else None,
    )
