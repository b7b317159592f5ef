"""The page that compares models on the same data."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from fewbits.learning.scores import ModelScore, Scores
from fewbits.views.learning.surprise import LEVELS, shaded
from fewbits.views.pages import Block, Chart, Grid, Page, Shaded, chart_label, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FILES_LISTED = 50
_FIXED_RATES = "Paying off assumes that each model keeps the bits a byte that it has here."


@describe.register
def _page(scores: Scores) -> Page:
    rows = [
        (
            row.model,
            f"{row.bits:,.0f}",
            f"{row.bits / 8:,.0f}",
            f"{row.bits_per_byte:.4f}",
            f"{row.ratio:,.2f}×" if row.ratio else "",
        )
        for row in scores
    ]
    blocks: list[Block] = [
        Grid("", ("model", "bits", "bytes", "bits a byte", "ratio"), rows),
        _rates(scores),
    ]
    if len(scores.files) > 1:
        blocks.append(_by_file(scores))
    if any(row.model_bits for row in scores):
        blocks += [_two_part(scores), _FIXED_RATES, _crossings(scores)]
    blocks += _surprise(scores)
    best = scores[scores.best]
    conclusion = f"{best.model} needs the fewest bits: {best.bits_per_byte:.3f} a byte."
    overall = min(scores, key=lambda row: row.two_part_bits)
    if overall is not best:
        conclusion += f" With the models' own size counted, {overall.model} does."
    return Page("Conditional scores" if scores.given_size else "Scores", blocks, conclusion)


def _size(count: float) -> str:
    power = min((len(f"{float(f'{count:.3g}'):.0f}") - 1) // 3, 4)
    return f"{count / 1000**power:,.3g} {('B', 'kB', 'MB', 'GB', 'TB')[power]}"


def _rates(scores: Scores) -> Chart:
    def draw(ax: Axes) -> None:
        places = range(len(scores))
        bars = ax.barh(places, [row.bits_per_byte for row in scores], 0.6)
        ax.bar_label(bars, fmt="%.3f", padding=3)
        ax.set_yticks(places, [chart_label(row.model) for row in scores])
        ax.invert_yaxis()
        ax.margins(x=0.1)
        ax.set_xlabel("bits a byte")

    return Chart("Code length", draw, (7.5, 0.9 + 0.35 * len(scores)))


def _by_file(scores: Scores) -> Grid:
    rows = [
        (name, f"{size:,}", *(f"{r.bits_by_file[at] / size:.4f}" if size else "" for r in scores))
        for at, (name, size) in enumerate(
            zip(scores.files[:_FILES_LISTED], scores.file_sizes, strict=False)
        )
    ]
    title = "Bits a byte, by file" + f" (the first {len(rows)})" * (len(rows) < len(scores.files))
    return Grid(title, ("file", "bytes", *(row.model for row in scores)), rows)


def _two_part(scores: Scores) -> Grid:
    def pays(row: ModelScore) -> str:
        return "never" if row.break_even_bytes is None else _size(row.break_even_bytes)

    rows = [
        (
            row.model,
            _size(row.model_bits / 8),
            _size(row.two_part_bits / 8),
            pays(row) if row.rival else "",
            row.rival or "",
        )
        for row in scores
    ]
    return Grid(
        "With the weights counted", ("model", "weights", "total", "pays off at", "against"), rows
    )


def _crossings(scores: Scores) -> Chart:
    def draw(ax: Axes) -> None:
        weights = [row.model_bits / 8 for row in scores if row.model_bits]
        far = max(*weights, *(row.break_even_bytes or 0 for row in scores))
        sizes = np.geomspace(min(weights) / 2, 100 * far, 200)
        for row in scores:
            rates = row.bits_per_byte + row.model_bits / sizes
            (line,) = ax.plot(sizes, rates, label=chart_label(row.model, 32))
            if even := row.break_even_bytes:
                ax.plot(
                    even, row.bits_per_byte + row.model_bits / even, "o", color=line.get_color()
                )
        ax.set(xscale="log", xlabel="bytes of such data", ylabel="bits a byte, weights included")
        ax.set_ylim(0, max(8.5, 1.1 * max(row.bits_per_byte for row in scores)))
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1))

    return Chart("When a model pays for itself", draw)


def _surprise(scores: Scores) -> Iterator[Shaded]:
    told = [(row, row.surprise) for row in scores if row.surprise is not None]
    if not told:
        return
    row, bits = min(told, key=lambda pair: pair[0].bits)
    part = f", first {len(bits):,} bytes" * (len(bits) < scores.size)
    key = [(f" {edge:g} ", level) for level, edge in enumerate((0, *LEVELS))]
    yield Shaded(f"Surprise under {row.model}{part}", [("bits a byte, from: ", 0), *key])
    start = 0
    for name, data in zip(scores.files, scores._shown, strict=True):
        yield from shaded(name, data, bits[start : start + len(data)])
        start += len(data)
