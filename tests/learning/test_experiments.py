import pytest

import fewbits
from fewbits import run_experiment


def test_layers_are_probed_beside_a_control(tmp_path):
    outcome = run_experiment("readable-labels", quick=True)
    (control,) = (check.comparison for check in outcome.checks if check.control)
    assert control.mean == pytest.approx(0, abs=0.1)
    fewbits.report(outcome, tmp_path / "layers.html")
    assert "layer 6" in (tmp_path / "layers.html").read_text()
