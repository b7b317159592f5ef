import os
import subprocess
import sys

CALLEE = "from fewbits.core.jit import step\n@step\ndef inner(): return {}\n"
CALLER = """
from fewbits.core.jit import kernel, on_compile
from toy.callee import inner
@kernel
def outer(): return inner()
compiled = []
with on_compile(lambda: compiled.append(1)):
    print(outer(), bool(compiled))
"""


def test_the_cache_is_used_until_a_callee_in_another_file_changes(tmp_path):
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/caller.py").write_text(CALLER)

    def run(value):
        (tmp_path / "toy/callee.py").write_text(CALLEE.format(value))
        command = [sys.executable, "-B", "-c", "import toy.caller"]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ, text=True).strip()

    assert [run(1), run(1), run(2)] == ["1 True", "1 False", "2 True"]
