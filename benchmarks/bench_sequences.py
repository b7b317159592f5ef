"""Sequences.

The input is an int32 array from a four-symbol sticky chain unless the row says otherwise. A peer
that needs a list or a string is given one, made outside the timing. Whole-process rows include
Python's start.
"""

import math
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import lzcomplexity
import numpy as np
import pyinform
import scipy
import vlmc
from sofic.generators.epsilon_inference import cssr
from sofic.inference.bayesian.comparison import ModelComparisonMC

import fewbits
from fewbits import sources
from harness import DATA, Row, timed

TRIVIAL = "import numba\n@numba.njit(cache=True)\ndef one(): return 1\none()\n"


def rows():
    warnings.simplefilter("ignore")
    yield from processes()
    yield from models()
    yield from entropies()
    yield from phrases()


def chain(n, seed=0):
    return sources.sticky(n, 0.5, rng=seed)


def models():
    x = chain(10**6)
    listed = x.tolist()
    ours, fit = timed(lambda: fewbits.select_order(x, 8))
    peer, evidence = timed(
        lambda: ModelComparisonMC(range(4), listed, 0, 8).log_evidence(), warm=False
    )
    # sofic uses Laplace's prior, and gives each order its first symbols free.
    laplace = fewbits.select_order(x, 8, alpha=1).bits_by_order
    gap = max(abs(laplace[r] - 2 * r + evidence[r] / math.log(2)) for r in range(9))
    note = f"order {fit.order}; Laplace codes within {gap:.1g} bits"
    yield Row("`select_order`, orders 0–8, 10⁶", ours, "sofic", peer, 300, note)
    for name, x in (("", x), (", noise", sources.iid(10**6, 4, rng=0))):  # noqa: B020
        ours, tree = timed(lambda x=x: fewbits.context_tree(x, 10))
        listed, model = x.tolist(), vlmc.VLMC(4, max_depth=10, method="bct")
        peer, _ = timed(lambda m=model, listed=listed: m.fit([listed]), warm=False)
        note = f"{len(tree.leaves)} and {model.context_count} leaves"
        yield Row(f"`context_tree`, depth 10, 10⁶{name}", ours, "vlmc", peer, 20, note)
    x = sources.even(10**6, rng=0)
    ours, machine = timed(lambda: fewbits.epsilon_machine(x))
    listed = x.tolist()
    peer, other = timed(lambda: cssr(listed, Lmax=8, alpha=0.001), warm=False)
    note = f"{len(machine.states)} and {len(list(other.states()))} states"
    yield Row("`epsilon_machine`, even process, 10⁶", ours, "sofic", peer, 200, note)


def entropies():
    for power, target in (("³", 1), ("⁶", 2), ("⁷", 2)):
        n = 10 ** "⁰¹²³⁴⁵⁶⁷".index(power)
        x, source = chain(n), chain(n, 1)
        pairs = {
            f"`block_entropy`, L = {length}": (
                lambda x=x, length=length: fewbits.block_entropy(x, length),
                lambda x=x, length=length: pyinform.block_entropy(x, length),
            )
            for length in (3, 8)
        }
        pairs["`transfer_entropy`, history 4"] = (
            lambda x=x, source=source: fewbits.transfer_entropy(source, x, history=4),
            lambda x=x, source=source: pyinform.transfer_entropy(source, x, k=4),
        )
        for name, calls in pairs.items():
            (ours, value), (peer, other) = (timed(call, budget=0.2) for call in calls)
            yield Row(
                f"{name}, 10{power}",
                ours,
                "pyinform",
                peer,
                target,
                f"within {abs(value - other):.0e}",
            )


def mutated(pattern, share, n=10**6):
    """A repeated pattern, with a `share` of its symbols redrawn."""
    rng = np.random.default_rng(0)
    return np.where(rng.random(n) < share, rng.integers(4, size=n), np.resize(pattern, n))


def source_code(n):
    files = sorted(Path(scipy.__file__).parent.rglob("*.py"))
    return np.frombuffer(b"".join(map(Path.read_bytes, files)), np.uint8)[:n] % 80


def phrases():
    cycle, golden = [0, 1, 1, 2, 0, 3, 1], (math.sqrt(5) - 1) / 2
    inputs = {
        "chain": (chain(10**6), 2),
        "noise": (sources.iid(10**6, 4, rng=0), 2),
        "noise of 64 labels": (sources.iid(10**6, 64, rng=0), None),
        "English": (np.frombuffer((DATA / "calgary" / "book1").read_bytes(), np.uint8) % 80, None),
        "very sticky chain (0.9)": (sources.sticky(10**6, 0.9, rng=0), None),
        "sparse (1% ones)": (sources.iid(10**6, [0.99, 0.01], rng=0), 0.8),
        "4% ones": (sources.iid(10**6, [0.96, 0.04], rng=0), None),
        "logistic map (3.7)": (sources.logistic_map(10**6, 3.7, rng=0), None),
        "Fibonacci word": (np.diff((np.arange(1, 10**6 + 2) * golden).astype(int)), None),
        "100 near-copies": (mutated(sources.iid(10**4, 4, rng=1), 0.001), None),
        "period 7": (sources.periodic(10**6, cycle), 0.8),
        "period 7, 1% redrawn": (mutated(cycle, 0.01), None),
        "period 7, 0.03% redrawn": (mutated(cycle, 0.0003, 10**5), None),
        "constant": (np.zeros(10**6, int), None),
        "short constant": (np.zeros(10**3, int), None),
        "source code": (source_code(10**7), None),
        "logistic map (3.6)": (sources.logistic_map(10**7, 3.6, rng=0), None),
    }
    for name, (x, target) in inputs.items():
        text = (x + ord("0")).astype(np.uint8).tobytes().decode()
        ours, count = timed(lambda text=text: fewbits.lempel_ziv(text), budget=0.4)
        peer, (other, _) = timed(lambda text=text: lzcomplexity.factorization(text), budget=0.4)
        size = {10**6: "10⁶", 10**7: "10⁷"}.get(len(x), f"{len(x):,}")
        note = f"{count:,} and {other:,} phrases"
        yield Row(
            f"`lempel_ziv`, {name}, {size}, as text", ours, "lzcomplexity", peer, target, note
        )


def processes():
    def run(*arguments):
        command = [sys.executable, *map(str, arguments)]
        return timed(lambda: subprocess.run(command, check=True, capture_output=True), budget=1.5)[
            0
        ]

    yield Row(
        "`fewbits --help`",
        run("-m", "fewbits", "--help"),
        "`import numba`",
        run("-c", "import numba"),
        1,
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "trivial.py").write_text(TRIVIAL)
        ours = run("-m", "fewbits", "analyze", DATA / "sequences" / "MN908947.fasta")
        yield Row(
            "`fewbits analyze`, 29,903 bases",
            ours,
            "one cached kernel",
            run(Path(folder, "trivial.py")),
            0.5,
        )
