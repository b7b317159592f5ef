"""Complexity peaks at intermediate entropy, however it is measured.

Each check is the mean complexity in the middle half of the range of entropy rates, less that in the
higher of the two outer quarters. The families are the eight sources, and the logistic map from
r = 3.5 to 4 with 2,000 symbols each. Cμ and E leave out sequences that support no machine.
"""

from functools import partial
from typing import Any

import numpy as np

from fewbits.core.types import Array
from fewbits.core.verdicts import judge
from fewbits.data import sources
from fewbits.data.symbols import as_symbols
from fewbits.experiments.design import Check, Findings, Setting
from fewbits.experiments.worked_sources import eight_sources
from fewbits.sequences.blocks import block_bits
from fewbits.sequences.plane import COMPLEXITIES, complexities_of, make_plane
from fewbits.sequences.rate import entropy_rate
from fewbits.views.pages import Block, Chart
from fewbits.views.sequences.plane import plane_chart

_LENGTHS = range(1, 7)
_SPLITS = (0.3, 0.5, 0.7)
_FAMILIES = ("eight sources", "logistic map")


def run(setting: Setting) -> Findings:
    """Measure each family for each seed."""
    runs = setting.map(_measure, setting.seeds(16, 2))
    checks: list[Check] = []
    blocks: list[Block] = []
    for family in _FAMILIES:
        pooled = {
            key: np.concatenate([each[family][key] for each in runs]) for key in runs[0][family]
        }
        for measure, name in COMPLEXITIES.items():
            rises = [_rise(each[family]["rate"], each[family][measure]) for each in runs]
            checks.append(Check(f"{family}: {name}", judge(rises, above=0)))
            names = ("",) * len(pooled["rate"])
            plane = make_plane(
                names, pooled["rate"], pooled[measure], 8, "entropy rate (bits)", name
            )
            blocks.append(plane_chart(plane, f"{family.capitalize()}: {name}"))
        blocks.append(Chart(f"{family.capitalize()}: how the peak moves", partial(_draw, pooled)))
    flat = [_rise(each["coins"]["rate"], each["coins"]["statistical"]) for each in runs]
    checks.append(
        Check("biased coins have no peak of Cμ", judge(flat, above=-0.05, below=0.05), True)
    )
    return Findings(checks, blocks)


def _measure(seed: int) -> dict[str, dict[str, Array]]:
    random = np.random.default_rng(seed)
    families = (
        list(eight_sources(random).values()),
        [sources.logistic_map(2000, r, rng=random) for r in np.linspace(3.5, 4, 26)],
        [sources.iid(2000, [1 - p, p], rng=random) for p in (0.01, 0.03, 0.1, 0.15, 0.3, 0.5)],
    )
    points = ([_point(x) for x in family] for family in families)
    return {
        name: {key: np.array([point[key] for point in family]) for key in family[0]}
        for name, family in zip((*_FAMILIES, "coins"), points, strict=True)
    }


def _point(x: Array) -> dict[str, float]:
    data = as_symbols(x)
    return {
        "rate": entropy_rate(data).value,
        **dict(zip(COMPLEXITIES, complexities_of(data, COMPLEXITIES), strict=True)),
        **{f"L{length}": block_bits(data, length)[0] / length for length in _LENGTHS},
        **{f"split{s}": complexities_of(data, ["training"], split=s)[0] for s in _SPLITS},
    }


def _rise(entropies: Array, complexities: Array) -> float:
    """How far the middle stands above both ends. A part with no points counts as 0."""
    parts = np.digitize((entropies - entropies.min()) / np.ptp(entropies), (0.25, 0.75))
    parts[np.isnan(complexities)] = -1
    low, middle, high = (
        complexities[parts == p].sum() / max((parts == p).sum(), 1) for p in range(3)
    )
    return float(middle - max(low, high))


def _draw(pooled: dict[str, Array], ax: Any) -> None:
    measures = {name: COMPLEXITIES[name] for name in COMPLEXITIES if name != "training"}
    measures |= {f"split{split}": f"training code, split {split}" for split in _SPLITS}
    for index, (key, name) in enumerate(measures.items()):
        peaks = [make_plane((), pooled[f"L{n}"], pooled[key], 8, "", "").peak for n in _LENGTHS]
        # Lines that coincide show through one another.
        ax.plot(_LENGTHS, peaks, "o-", markersize=12 - 1.5 * index, label=name)
    ax.set(xlabel="block length L", ylabel="H(L)/L at the peak (bits)")
    ax.legend(fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
