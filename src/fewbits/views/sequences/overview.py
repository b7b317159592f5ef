"""A row for each file or sequence, and their plane."""

import numpy as np

from fewbits.sequences.overview import Overview, Summary
from fewbits.sequences.plane import COMPLEXITIES, make_plane
from fewbits.views.pages import Block, Grid, Page, describe, page_of
from fewbits.views.sequences.plane import plane_chart

_HEADER = ("", "symbols", "order", "bits", "entropy rate", "95%", "p", "states")


@describe.register
def _page(overview: Overview) -> Page:
    rows = overview.rows
    proved = ("proved",) * (rows[0].proved is not None)
    # Every row has a model's cost, but only some support a machine.
    by_states = all(row.states for row in rows)
    plane = make_plane(
        tuple(row.name for row in rows),
        np.array([row.entropy_rate for row in rows]),
        np.array([row.statistical_complexity if by_states else row.model_bits for row in rows]),
        8,
        "entropy rate (bits)",
        COMPLEXITIES["statistical"] if by_states else "model part of the best code (bits)",
    )
    blocks: list[Block] = [Grid("", _HEADER + proved, list(map(_cells, rows))), plane_chart(plane)]
    if overview.together:
        page = page_of(overview.together)
        return page._replace(blocks=[*page.blocks, *blocks])
    readings: list[Block] = [f"Read {row.reading}." for row in rows]
    return Page("The shortest descriptions", readings + blocks)


def _cells(row: Summary) -> list[str]:
    return [
        row.name,
        f"{row.symbols:,}",
        str(row.order),
        f"{row.bits:,.1f}",
        f"{row.entropy_rate:.3f}",
        "{:.3f}–{:.3f}".format(*row.interval),
        f"{row.p_value:.2g}",
        str(row.states or "–"),
        *([] if row.proved is None else ["yes" if row.proved else "NO"]),
    ]
