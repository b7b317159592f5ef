"""The manual's examples run: its `python` blocks, and the `$` lines of its `console` blocks."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.stem
)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
            pyplot.close("all")
        else:
            for line in re.findall(r"^\$ fewbits (.*)", code.replace("\\\n", ""), re.MULTILINE):
                ran = cli(*shlex.split(line, comments=True))
                assert ran.status == 0, f"{line}: {ran.err}"
