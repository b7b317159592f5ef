"""Archives, code lengths and distances. Sizes count bytes, or items for a matrix."""

import io
import subprocess
from pathlib import Path

import fewbits as fb
from harness import Case
from inputs import PROSE, random, saved_table


def saved(content, name="data"):
    Path(name).write_bytes(content)
    return name


def csv(n):
    return saved_table(n // 30 + 1).read_bytes()[:n]


def log(n):
    draws = random().zipf(1.5, (n // 40 + 1, 2))
    lines = (f"{at:08} INFO served /items/{a} in {b} ms\n" for at, (a, b) in enumerate(draws))
    return "".join(lines).encode()[:n]


def zpaq(content):
    Path("peer.zpaq").unlink(missing_ok=True)
    command = ["zpaq", "a", "peer.zpaq", saved(content), "-m5"]
    subprocess.run(command, check=True, capture_output=True)


def through_a_stream(lines):
    with fb.open(archive := io.BytesIO(), "wt") as file:
        file.writelines(lines)
    with fb.open(io.BytesIO(archive.getvalue()), "rt") as file:
        return sum(1 for _ in file)


def passages(n):
    return [PROSE[at * 1000 :][:1000] for at in range(n)]


def cases():
    peer = {"peer_name": "zpaq -m5", "peer": zpaq}
    yield Case("compress", "CSV", 10**5, csv, fb.compress, **peer)
    yield Case("compress", "zeros", 10**6, bytes, fb.compress, **peer)
    yield Case("compress", "noise", 10**5, random().bytes, fb.compress, **peer)
    yield Case("decompress", "log", 10**5, lambda n: fb.compress(log(n)), fb.decompress)
    yield Case(
        "open", "log, by lines", 10**5, lambda n: log(n).decode().splitlines(True), through_a_stream
    )
    yield Case(
        "archive_info", "joined archives", 10**4, lambda n: fb.compress(b"a") * n, fb.archive_info
    )
    yield Case(
        "code_length",
        "prose, given itself",
        5 * 10**4,
        lambda n: PROSE[:n],
        lambda x: fb.code_length(x, given=x),
    )
    yield Case("byte_bits", "floats", 10**5, lambda n: random().random(n // 8), fb.byte_bits)
    yield Case("learning_curve", "prose, online", 10**4, lambda n: PROSE[:n], fb.learning_curve)
    yield Case(
        "distance", "prose", 10**4, lambda n: PROSE[: 2 * n], lambda x: fb.distance(x[::2], x[1::2])
    )
    yield Case("distance_matrix", "1 KB passages", 5, passages, fb.distance_matrix, tiny=2)
    yield Case("fewbits compress", "log", 10**5, lambda n: [saved(log(n)), "--force"])
    yield Case("fewbits decompress", "CSV", 10**5, lambda n: [saved(fb.compress(csv(n))), "-c"])
    yield Case("fewbits info", "files", 100, lambda n: [saved(fb.compress(b"a"))] * n, tiny=1)
    yield Case(
        "fewbits distance",
        "1 KB files",
        5,
        lambda n: [saved(text, str(at)) for at, text in enumerate(passages(n))],
        tiny=2,
    )
