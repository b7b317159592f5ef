"""The manual's examples run: its `python` blocks, and the `$` lines of its `console` blocks."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def write_stand_ins():
    """The reader's own files, as the manual names them."""
    prose = (ROOT / "LICENSE").read_text()[:300]
    texts = dict.fromkeys(("book.txt", "v1.txt", "v2.txt", "question.txt", "answer.txt"), prose)
    steps = [{"step": n, "seen": 100 * n, "loss": 3 / n, "train/ce": 4 / n} for n in range(1, 9)]
    texts |= {
        "a.fasta": ">a\nACGTTGCA\n",
        "b.fasta": ">b\nACGTAGCA\n",
        "rates.csv": "a,b\n0.8,0.2\n0.2,0.8\n",
        "rewards.csv": "arm,reward\na,1\nc,0\n",
        "log.csv": "tokens,loss\n100,3\n200,2\n",
        "log.jsonl": "\n".join(map(json.dumps, steps)),
        "trainer_state.json": json.dumps({"log_history": steps}),
        "meta.csv": "patient,diagnosis\n" + "".join(f"p{n // 2},{n // 2 % 2}\n" for n in range(40)),
    }
    for name, text in texts.items():
        Path(name).write_text(text)
    shallow, deep = np.random.default_rng(0).normal(size=(2, 40, 3))
    np.save("layer4.npy", shallow)
    np.save("layer8.npy", deep)
    np.save("labels.npy", deep[:, 0] > 0)
    np.savez("layers.npz", shallow=shallow, deep=deep)


def words_of(line):
    for word in shlex.split(line, comments=True):
        yield from sorted(Path().glob(word)) if "*" in word else [word]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.stem
)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    write_stand_ins()
    names = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
            pyplot.close("all")
        else:
            for line in re.findall(r"^\$ fewbits (.*)", code.replace("\\\n", ""), re.MULTILINE):
                ran = cli(*words_of(line))
                assert ran.status == 0, f"{line}: {ran.err}"
