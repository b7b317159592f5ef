"""Charts as Matplotlib figures."""

import io
import warnings
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fewbits.core.errors import FewbitsError, whole_number
from fewbits.views.pages import Chart, page_of

# Okabe and Ito's colours, which stay distinct to colour-blind readers. Charts name them "C0", "C1"…
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#c9bd00"]

_STYLE: Any = {
    "axes.prop_cycle": matplotlib.rcsetup.cycler(color=_COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "fewbits",
}


def plot(result: object, ax: Axes | None = None, *, chart: int = 0) -> Axes:
    """Draw a result's main chart, or another of its report's by number, and return the axes."""
    charts = [block for block in page_of(result).blocks if isinstance(block, Chart)]
    if not charts:
        raise FewbitsError(f"a {type(result).__name__} has no chart; print it, or use report")
    whole_number("chart", chart, 0, len(charts) - 1)
    with matplotlib.rc_context(_STYLE):
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure(figsize=charts[chart].size, layout="constrained").subplots()
        charts[chart].draw(ax)
        ax.set_title(charts[chart].title, parse_math=False)
    return ax


def render(chart: Chart, image_format: str = "svg") -> bytes:
    """A chart as the bytes of an image file."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # An SVG keeps its text as text, and the browser finds a font for it.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=chart.size, layout="constrained")
        chart.draw(figure.subplots())
        image = io.BytesIO()
        metadata = {"Date": None} if image_format == "svg" else None
        figure.savefig(image, format=image_format, dpi=150, metadata=metadata)
    return image.getvalue()
