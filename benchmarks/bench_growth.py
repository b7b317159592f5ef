"""Growth.

Each call runs once on awkward input of the stated size, at size 100, and on ten
times as much. Memory is what the largest call adds to the process at its peak, on Linux.
"""

import ctypes
import re
import tempfile
import warnings
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import pandas as pd

import fewbits as fb
from harness import Row, timed

PROSE = "".join(topics.values()).encode()


def random():
    return np.random.default_rng(0)


SEQUENCES = {
    "string labels in a list": lambda n: [
        f"s{each}" for each in fb.sources.sticky(n, size=9, rng=0)
    ],
    "sequences of 10": lambda n: fb.sources.sticky(n, rng=0).reshape(-1, 10).tolist(),
    "a huge alphabet": lambda n: random().zipf(1.2, n),
    "constant": lambda n: pd.Series(np.zeros(n)),
}


def table(n):
    rng = random()
    tied, label = rng.poisson(0.3, n), rng.choice(list("abcdefgh"), n)
    columns = {"tied": tied, "label": label, "id": [f"u{i}" for i in range(n)], "constant": 1.0}
    return pd.DataFrame(
        columns | {"real": rng.normal(size=n), "y": tied + (label < "c") + rng.normal(size=n)}
    )


def saved(n, folder):
    path = Path(folder, f"{n}.csv")
    table(n).to_csv(path, sep=";", decimal=",", index=False)
    return path


def cases(folder):
    for kind, make in SEQUENCES.items():
        for function in (fb.analyze, fb.entropy_rate, fb.lempel_ziv):
            yield f"`{function.__name__}`, {kind}", 10**5, make, function
    words = SEQUENCES["a huge alphabet"]
    yield (
        "`prove` a tree, a huge alphabet",
        10**5,
        words,
        lambda x: fb.prove(fb.context_tree(x, 3), x),
    )
    yield "`entropy`, NSB, a huge alphabet", 10**5, words, lambda x: fb.entropy(x, method="nsb")
    yield (
        "`block_entropy`, L = 40, a huge alphabet",
        10**5,
        words,
        lambda x: fb.block_entropy(x, 40),
    )
    yield (
        "`transfer_entropy`, a huge alphabet",
        10**5,
        words,
        lambda x: fb.transfer_entropy(x, x[::-1]),
    )
    yield "`compression_gain`, order 2", 10**4, words, lambda x: fb.compression_gain(x, order=2)
    yield "`ordinal_plane`", 10**5, lambda n: [random().random(n)], fb.ordinal_plane
    yield (
        "`read_table`, decimal commas",
        10**4,
        lambda n: saved(n, folder),
        lambda p: dict(fb.read_table(p).columns),
    )
    yield "`rank`, mixed dataframe", 10**4, table, lambda t: fb.rank(t, "y")
    yield (
        "`mutual_information`, ties",
        10**4,
        table,
        lambda t: fb.mutual_information(t.tied, t.y, given=t.label),
    )
    yield (
        "`bottleneck_clusters`, IDs",
        10**4,
        table,
        lambda t: fb.bottleneck_clusters(x=t.id, y=t.label, k=3),
    )
    yield (
        "`bottleneck_curve`, labels",
        10**4,
        table,
        lambda t: fb.bottleneck_curve(x=t.label, y=t.tied),
    )
    yield (
        "`probe`, ties",
        10**4,
        table,
        lambda t: fb.probe(t[["tied", "real", "constant"]], t.label),
    )
    yield "`compress`, prose", 5 * 10**4, lambda n: PROSE[:n], fb.compress
    yield "`compress`, zeros", 10**5, bytes, fb.compress
    yield "`compress`, noise", 10**5, lambda n: random().bytes(n), fb.compress
    yield (
        "`distance`, prose",
        10**4,
        lambda n: PROSE[: 2 * n],
        lambda x: fb.distance(x[::2], x[1::2]),
    )
    yield "`Bandit`, 100 steps, by arms", 1000, lambda n: list(range(n)), play


def play(arms):
    bandit = fb.Bandit(arms)
    for step in range(100):
        bandit.observe(bandit.choose(), step % 2)


def megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


def rows():
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        for task, size, make, call in cases(folder):
            tiny, usual, large = (make(n) for n in (100, size, 10 * size))
            small, _ = timed(lambda call=call, x=tiny: call(x), budget=0)
            seconds, _ = timed(lambda call=call, x=usual: call(x), budget=0)
            ctypes.CDLL(None).malloc_trim(0)  # or freed memory would hide the new
            Path("/proc/self/clear_refs").write_text("5")  # resets the peak
            before = megabytes("VmRSS")
            longer, _ = timed(lambda call=call, x=large: call(x), budget=0, warm=False)
            memory = f"{megabytes('VmHWM') - before:.0f} MB"
            note = (
                f"size 100: {small * 1e3:.1f} ms; ten times: {longer / seconds:.0f}× and {memory}"
            )
            yield Row(f"{task}, {size:,}", seconds, note=note)
