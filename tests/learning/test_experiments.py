import pytest

import fewbits
from fewbits import run_experiment


def test_layers_are_probed_beside_a_control(tmp_path):
    outcome = run_experiment("readable-labels", quick=True)
    (control,) = (check.comparison for check in outcome.checks if check.control)
    assert control.mean == pytest.approx(1, abs=0.1)
    fewbits.report(outcome, tmp_path / "layers.html")
    assert "layer 6" in (tmp_path / "layers.html").read_text()


def test_every_model_writes_its_loss(tmp_path):
    outcome = run_experiment("prediction-is-compression", quick=True)
    gap, reversals, noise = (check.comparison.mean for check in outcome.checks)
    assert 0 < gap < 64
    assert reversals < 1
    assert noise > 8
    fewbits.report(outcome, tmp_path / "loss.html")
    assert "online" in (tmp_path / "loss.html").read_text()
