"""Plots, reports, verdicts and experiments."""

from matplotlib.figure import Figure
from scipy.stats import ttest_rel

import fewbits as fb
from harness import Case
from inputs import huge_alphabet, random


def analysis(n):
    return fb.analyze(huge_alphabet(n))


def cases():
    yield Case(
        "plot", "an analysis", 10**4, analysis, lambda fit: fb.plot(fit, Figure().subplots())
    )
    yield Case("report", "an analysis", 10**4, analysis, lambda fit: fb.report(fit, "page.html"))
    yield Case(
        "compare",
        "paired runs",
        10**5,
        lambda n: random().normal(size=(2, n)),
        lambda runs: fb.compare(*runs),
        peer_name="SciPy",
        peer=lambda runs: ttest_rel(*runs).confidence_interval(),
    )
    # An experiment fixes its own sizes, so these repeat one.
    yield Case(
        "run_experiment",
        "`sticky-order-two`, times over",
        2,
        range,
        lambda seeds: [fb.run_experiment("sticky-order-two", rng=seed) for seed in seeds],
        tiny=1,
    )
    yield Case(
        "fewbits experiment",
        "`sticky-order-two`, any size",
        1,
        lambda _: ["sticky-order-two"],
        tiny=1,
    )
