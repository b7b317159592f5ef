"""Every function and command.

Each call runs on awkward input that it was not tuned to: tiny, of the stated size, and ten times
that. Memory is what the largest call adds to the process at its peak; for a command it is the whole
process's, and the times include Python's start. Where another library does the same job, the last
column gives its time over ours at the three sizes, so under 1× is a loss. pandas only parses a
table, where `read_table` also finds its layout and numbers its labels.
"""

import contextlib
import ctypes
import functools
import importlib
import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

from harness import duration, ratio, timed

HEADER = (
    "| Call | Input | Size | Tiny | Usual | Ten times | Memory | Peer |\n"
    "|---|---|--:|--:|--:|--:|--:|---|"
)
BUDGET = 0.2
# A child inherits its parent's peak memory, so a small process stands between.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)
"""


def cases():
    """Every case of every module in `growth/`."""
    for path in sorted(Path(__file__).with_name("growth").glob("*.py")):
        yield from importlib.import_module(f"growth.{path.stem}").cases()


def megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


def measure_call(call, given):
    ctypes.CDLL(None).malloc_trim(0)  # or freed memory would hide the new
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = megabytes("VmRSS")
    seconds, _ = timed(lambda: call(given), budget=0, warm=False)
    memory = megabytes("VmHWM") - before
    if seconds < BUDGET:
        seconds, _ = timed(lambda: call(given), budget=BUDGET, warm=False)
    return seconds, memory


def measure_command(name, arguments):
    line = [sys.executable, "-m", *name.split(), *map(str, arguments)]
    ran = subprocess.run([sys.executable, "-c", LAUNCHER, *line], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return tuple(map(float, ran.stdout.split()))


def row(case):
    if case.call:
        measure = functools.partial(measure_call, case.call)
    else:
        measure = functools.partial(measure_command, case.name)
    times, leads = [], []
    for size in (case.tiny, case.size, 10 * case.size):
        given = case.make(size)
        seconds, memory = measure(given)
        # A larger input may take another path, whose kernels the first call loads or compiles.
        if seconds >= BUDGET:
            seconds, memory = min((seconds, memory), measure(given))
        times.append(duration(seconds))
        if case.peer:
            peer, _ = timed(functools.partial(case.peer, given), budget=BUDGET, warm=not leads)
            leads.append(ratio(peer / seconds))
    peer = f"{case.peer_name} {', '.join(leads)}".strip()
    cells = (f"`{case.name}`", case.input, f"{case.size:,}", *times, f"{memory:,.0f} MB", peer)
    return f"| {' | '.join(cells)} |"


def rows(pattern=""):
    warnings.simplefilter("ignore")
    for case in cases():
        if re.search(pattern, f"{case.name} {case.input}"):
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                yield row(case)


if __name__ == "__main__":
    # `python benchmarks/bench_growth.py PATTERN` times some cases only.
    for each in rows(*sys.argv[1:]):
        print(each, flush=True)
