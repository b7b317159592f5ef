"""Compression.

Each file is compressed on its own, with one thread on each side, and once. zpaq runs as a command,
and its sizes include about 1,010 bytes of container a file. The corpora are read back and compared.
Parts of them and the census table were used to tune `mix`; the files marked new were not. Those
that come from a Debian system are left out where it lacks them.
"""

import gettext
import inspect
import subprocess
import sys
import tempfile
from pathlib import Path

import fewbits
from harness import DATA, Row, timed

ZPAQ = "zpaq -m5 -t1"
SYSTEM_FILES = {
    "log": "/var/log/apt/term.log",
    "JSON": "/usr/share/iso-codes/json/iso_639-3.json",
    "executable": "/usr/bin/tar",
}


def once(call):
    return timed(call, budget=0, warm=False)


def run(*command, cwd):
    return once(lambda: subprocess.run(command, cwd=cwd, check=True, capture_output=True))[0]


def zpaq(data, *, extract):
    """Its seconds to compress and to extract, and the archive's size."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "f").write_bytes(data)
        adding = run("zpaq", "a", "a.zpaq", "f", "-m5", "-t1", cwd=folder)
        reading = run("zpaq", "x", "a.zpaq", "-to", "out", "-t1", cwd=folder) if extract else 0
        return adding, reading, Path(folder, "a.zpaq").stat().st_size


def beside_zpaq(name, contents, *, extract=False):
    peer = [zpaq(data, extract=extract) for data in contents]
    adding, reading, size = map(sum, zip(*peer, strict=True))
    seconds, blobs = once(lambda: [fewbits.compress(data) for data in contents])
    note = f"{sum(map(len, contents)):,} bytes to {sum(map(len, blobs)):,}; zpaq {size:,}"
    yield Row(f"compress {name}", seconds, ZPAQ, adding, 2, note)
    if extract:
        seconds, restored = once(lambda: [fewbits.decompress(blob) for blob in blobs])
        assert restored == contents
        yield Row(f"decompress {name}", seconds, ZPAQ, reading, 2)


def new_files():
    for name, language in ("Russian", "ru"), ("Japanese", "ja"):
        if catalogue := gettext.find("bash", "/usr/share/locale", [language]):
            with Path(catalogue).open("rb") as file:
                yield name, "\n".join(gettext.GNUTranslations(file)._catalog.values()).encode()
    yield "Python source", inspect.getsource(inspect).encode()
    yield "CSV", (DATA / "tables" / "penguins_raw.csv").read_bytes()
    yield "DNA", (Path(__file__).parents[1] / "examples" / "lambda_phage.fasta").read_bytes()
    for name, path in SYSTEM_FILES.items():
        if Path(path).is_file():
            yield name, Path(path).read_bytes()


def rows():
    book = (DATA / "calgary" / "book1").read_bytes()
    fewbits.compress(book[:100], "online")
    yield Row("compress 100 bytes", timed(lambda: fewbits.compress(book[:100]), budget=0.2)[0])
    for corpus in "Calgary", "Canterbury":
        files = sorted((DATA / corpus.lower()).iterdir())
        yield from beside_zpaq(corpus, [path.read_bytes() for path in files], extract=True)
    yield from beside_zpaq("alice29.txt", [(DATA / "canterbury" / "alice29.txt").read_bytes()])
    yield from beside_zpaq("adult_5000.csv", [(DATA / "tables" / "adult_5000.csv").read_bytes()])
    for name, data in new_files():
        yield from beside_zpaq(f"{name} (new)", [data])
    command = run(sys.executable, "-m", "fewbits", "compress", "-c", "book1", cwd=DATA / "calgary")
    peer = zpaq(book, extract=False)[0]
    yield Row("`fewbits compress` on book1", command, ZPAQ, peer, note="with start-up")
    (slow, online), (fast, mix) = (
        once(lambda m=m: fewbits.compress(book, m)) for m in ("online", "mix")
    )
    note = f"{len(online):,} bytes, {1 - len(online) / len(mix):.1%} under `mix`'s {len(mix):,}"
    yield Row("compress book1 with `online`", slow, "`mix`", fast, 1 / 50, note)
