"""Large sequences.

One call on uniform noise, which has the most contexts, in a process of its own. Memory is that
process's peak, the input included, on Linux.
"""

import subprocess
import sys

from harness import Row

SCRIPT = """
import re, time, numpy as np, fewbits
x = np.random.default_rng(0).integers({size}, size=10**{power}, dtype=np.min_scalar_type({size}))
fewbits.{name}(x[:100_000], {arguments})
start = time.perf_counter()
fewbits.{name}(x, {arguments})
seconds = time.perf_counter() - start
print(seconds, int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) / 1e6)
"""


def rows():
    for name, arguments, size, power in (
        ("context_tree", "depth=30", 2, 7),
        ("context_tree", "depth=3", 50_000, 6),
        *(("context_tree", "depth=10", 4, power) for power in (6, 7, 8)),
        ("analyze", "", 4, 7),
    ):
        script = SCRIPT.format(name=name, arguments=arguments, size=size, power=power)
        seconds, gigabytes = map(
            float, subprocess.check_output([sys.executable, "-c", script]).split()
        )
        task = f"`{name}({arguments})`, 10{'⁰¹²³⁴⁵⁶⁷⁸'[power]} symbols of {size:,} labels"
        yield Row(task, seconds, note=f"{gigabytes:.2f} GB")
