"""Run the benchmarks: `python benchmarks/run.py [SUITE ...] [--write]`.

A suite is a file `bench_SUITE.py` whose `rows()` yields `Row`s, or lines under a `HEADER` of its
own. With `--write`, each table replaces its section of docs/performance.md.
"""

import argparse
import importlib
import platform
import re
from pathlib import Path

from fewbits.core.parallel import cores
from harness import Row, duration, ratio

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"
HEADER = (
    "| Task | fewbits | Peer | Its time | Ratio | Target | Notes |\n|---|--:|---|--:|--:|--:|---|"
)


def line(row: Row) -> str:
    peer = lead = target = ""
    if row.peer is not None:
        times = row.peer / row.ours
        peer, lead = duration(row.peer), ratio(times)
        if row.target is not None:
            target = f"{row.target:g}×" + ("" if times >= row.target else " **missed**")
    cells = (row.task, duration(row.ours), row.peer_name, peer, lead, target, row.note)
    return f"| {' | '.join(cells)} |"


def hardware() -> str:
    details = Path("/proc/cpuinfo")
    text = details.read_text() if details.exists() else ""
    model = re.search(r"model name\s*: (.*)", text)
    vectors = next((name for name in ("avx512f", "avx2") if name in text), "")
    parts = (model[1] if model else platform.machine(), vectors.upper(), f"{cores()} cores")
    return ", ".join(filter(None, (*parts, f"Python {platform.python_version()}")))


def write(title: str, section: str) -> None:
    page = PAGE.read_text()
    old = re.search(rf"^## {re.escape(title)}\n.*?(?=^## |\Z)", page, re.MULTILINE | re.DOTALL)
    page = page.replace(old[0], section + "\n") if old else f"{page}\n{section}"
    PAGE.write_text(page.rstrip() + "\n")


def main() -> None:
    suites = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=", ".join(suites))
    parser.add_argument("--write", action="store_true", help="update docs/performance.md")
    arguments = parser.parse_args()
    for name in arguments.suites or suites:
        suite = importlib.import_module(f"bench_{name}")
        # A suite's docstring is its section's title, then its method.
        title, _, method = suite.__doc__.strip().partition("\n")
        title = title.rstrip(".")
        lines = [
            f"## {title}\n",
            f"{method.strip()}\n",
            f"Suite `{name}`, on {hardware()}.\n",
            getattr(suite, "HEADER", HEADER),
        ]
        print(*lines, sep="\n", flush=True)
        for row in suite.rows():
            lines.append(line(row) if isinstance(row, Row) else row)
            print(lines[-1], flush=True)
        if arguments.write:
            write(title, "\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
