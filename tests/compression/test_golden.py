"""Archives that every later release must open. Add to them, and never write one anew."""

import hashlib
import io
from pathlib import Path

import pytest

from fewbits import archive_info, compress, decompress
from fewbits.compression import models
from fewbits.compression.archive import Unpacker
from fewbits.compression.mix import codec
from naive.archives import medley, noise, prose, shortcuts

GOLDEN = Path(__file__).parent / "golden"
CONTENT = medley() + shortcuts()
NAMES = {1: "mix", 2: "online"}


@pytest.mark.parametrize("number", models.BUILT_IN)
def test_each_id_writes_and_reads_its_golden_archive(number):
    blob = (GOLDEN / f"{NAMES[number]}.fbit").read_bytes()
    assert decompress(blob) == CONTENT
    assert compress(CONTENT, models.restore(number)) == blob


def test_golden_archives_on_a_cpu_without_vectors(process):
    files = [GOLDEN / f"{name}.fbit" for name in (*NAMES.values(), "blocks")]
    primer = GOLDEN / "given.txt"
    ran = process("decompress", "-c", *files, "--given", primer, NUMBA_CPU_NAME="generic")
    assert ran.stdout == CONTENT * len(NAMES) + prose(300) + noise(100), ran.stderr


@pytest.mark.parametrize(("number", "digest"), [(1, "350326761cef9aac"), (2, "4c5f5b6a30226960")])
def test_a_full_block_keeps_its_bytes(number, digest):
    """Only a long input reaches the largest tables, the last rates and the longest rests."""
    content = (CONTENT + prose(70_000, 2) + noise(2_600_000, 2)).ljust(2**23, b"\0")
    assert hashlib.sha256(compress(content, models.restore(number))).hexdigest()[:16] == digest


def test_a_retuned_model_lives_beside_the_old_one(monkeypatch):
    old = compress(medley())
    tuning = models.load("mix").tuning._replace(match_orders=(12, 6))
    monkeypatch.setitem(codec.MODELS, 4, codec.Mix(4, tuning))
    monkeypatch.setitem(models.BUILT_IN, 4, models.BUILT_IN[1])
    new = compress(medley())
    (_, before), (_, after) = Unpacker(io.BytesIO(old + new))
    assert (before.codec, after.codec) == (1, 4) and before.payload != after.payload
    assert decompress(old + new) == medley() * 2
    assert archive_info(old + new).blocks == {"mix": 2}
