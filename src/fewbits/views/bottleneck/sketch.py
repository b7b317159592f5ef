"""The information plane in plain characters, for a terminal."""

import numpy as np

from fewbits.bottleneck.plane import Curve
from fewbits.views.bottleneck.plane import outline

_WIDTH, _HEIGHT = 60, 12
_MARGIN = 9


def sketch(curve: Curve, complexity: float, relevance: float) -> str:
    """The frontier under its ceiling, with one point marked."""
    xs, ys = outline(curve)
    right = max(xs[-1], complexity)

    def row_of(information: float) -> int:
        return round((1 - information / curve.ceiling) * _HEIGHT)

    canvas = np.full((_HEIGHT + 1, _WIDTH + 1), " ")
    for column, height in enumerate(np.interp(np.linspace(0, right, _WIDTH + 1), xs, ys)):
        canvas[: row_of(height), column] = "."
        canvas[0, column] = "-"
        canvas[row_of(height), column] = "*"
    canvas[row_of(relevance), round(complexity / right * _WIDTH)] = "O"
    ticks = {0: f"{curve.ceiling:.3g}", _HEIGHT: "0"}
    rows = [
        f"{ticks.get(i, ''):>{_MARGIN}} |{''.join(row)}".rstrip() for i, row in enumerate(canvas)
    ]
    indent = " " * (_MARGIN + 1)
    return "\n".join(
        [
            f"{'I(Z;Y)':>{_MARGIN}}  O these groups   * frontier   - I(X;Y)   . unreachable",
            *rows,
            f"{indent}+{'-' * (_WIDTH + 1)}",
            f"{indent} 0{f'I(Z;X), {curve.unit}':^{_WIDTH - 8}}{right:>8.3g}",
        ]
    )
