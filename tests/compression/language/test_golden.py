"""Archives written once must decode on any CPU. Running this file writes only missing ones."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import llvmlite.binding
import pytest

import fewbits
import tiny_llama
from fewbits.compression.language import codec
from fewbits.compression.model import Job
from tiny_llama import prose

HERE = Path(__file__).parent
SAMPLE = (HERE / "sample.txt").read_bytes()


def cases(tiny):
    """Each archive's content, model and given text."""
    # This one lets each setting fill its window, and slide it.
    long = Path(tiny).with_name("long")
    if not long.exists():
        tiny_llama.save(long, max_position_embeddings=8192)
    return {
        "window": (prose(200, "a"), f"lm:{long}", prose(400, "b")),
        "window-best": (prose(200, "a"), f"lm-best:{long}", prose(4100, "b")),
        "tiny": (prose(3100, newline="\r\n") + tiny_llama.MISSING, f"lm:{tiny}", None),
        "tiny-given": (prose(200, "a") + prose(40, "b"), f"lm-best:{tiny}", prose(150, "b")),
        "real": (SAMPLE[:150], "lm", None),
    }


def check(tiny, *names):
    for name in names:
        data, model, given = cases(tiny)[name]
        blob = (HERE / "golden" / f"{name}.fbit").read_bytes()
        named = None if model == "lm" else model
        for threads in (1, 2):
            with ThreadPoolExecutor(threads) as pool:
                assert fewbits.decompress(blob, model=named, given=given, executor=pool) == data


@pytest.mark.parametrize("name", ["tiny", "tiny-given", "window", "window-best", "real"])
def test_golden_archives_are_written_and_read_natively(tiny, name, request):
    if name == "real":
        request.getfixturevalue("real")
    check(tiny, name)
    data, model, given = cases(tiny)[name]
    payload = codec.load(model).encode(data, Job(given or b""))
    assert payload in (HERE / "golden" / f"{name}.fbit").read_bytes()


@pytest.mark.parametrize("cpu", ["generic", "haswell"])
def test_golden_archives_decode_on_other_processors(tiny, real, cpu, tmp_path):
    if cpu == "haswell" and not llvmlite.binding.get_host_cpu_features().get("avx2"):
        pytest.skip("this processor cannot run Haswell code")
    # With a cache of its own, that processor's code prepares the weights too.
    environment = os.environ | {
        "NUMBA_CPU_NAME": cpu,
        "NUMBA_CPU_FEATURES": "",
        "FEWBITS_CACHE": str(tmp_path),
        "PYTHONPATH": os.pathsep.join([str(HERE), *sys.path]),
    }
    script = "import sys, test_golden; test_golden.check(*sys.argv[1:])"
    subprocess.run([sys.executable, "-c", script, tiny, *cases(tiny)], env=environment, check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name, (data, model, given) in cases(tiny_llama.save(Path(folder, "tiny"))).items():
            if not (path := HERE / "golden" / f"{name}.fbit").exists():
                # The tiny models are random, and `mix` would often win.
                language = codec.load(model)
                language.falls_back = False
                path.write_bytes(fewbits.compress(data, language, given=given))
