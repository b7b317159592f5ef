"""Awkward inputs of any size, which the growth cases share."""

from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import pandas as pd

import fewbits as fb

PROSE = "".join(topics.values()).encode()


def random():
    return np.random.default_rng(0)


def string_labels(n):
    return [f"s{each}" for each in fb.sources.sticky(n, size=9, rng=0)]


def short_sequences(n):
    return fb.sources.sticky(n, rng=0).reshape(-1, 10).tolist()


def huge_alphabet(n):
    return random().zipf(1.2, n)


def constant(n):
    return pd.Series(np.zeros(n))


def table(n):
    """Ties, labels, IDs, a constant, noise, and `y`, which depends on the first two."""
    rng = random()
    tied, label = rng.poisson(0.3, n), rng.choice(list("abcdefgh"), n)
    columns = {"tied": tied, "label": label, "id": [f"u{i}" for i in range(n)], "constant": 1.0}
    return pd.DataFrame(
        columns | {"real": rng.normal(size=n), "y": tied + (label < "c") + rng.normal(size=n)}
    )


def saved_table(n, **options):
    path = Path(f"{n}.csv")
    table(n).to_csv(path, index=False, **options)
    return path
