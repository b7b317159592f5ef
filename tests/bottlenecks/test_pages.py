import numpy as np
import pytest
import torch
from matplotlib.figure import Figure

import fewbits
from fewbits.bottleneck.bounds import Evaluation
from fewbits.experiments.runner import run_experiment
from fewbits.views.pages import Chart, page_of


def drawn(result):
    """The axes of each of a result's charts."""
    charts = [block for block in page_of(result).blocks if isinstance(block, Chart)]
    return [fewbits.plot(result, Figure().subplots(), chart=i) for i in range(len(charts))]


def test_the_plane_has_its_limits_and_a_tangent_of_slope_beta_at_each_point():
    plane, against_beta = drawn(fewbits.gaussian_curve(1, 1.64, 1, [0.1, 0.3, 0.5], unit="nats"))
    labels = {text.get_text() for text in plane.get_legend().get_texts()}
    assert labels == {"frontier", "unreachable", "I(X;Y) = 0.47", "tangent of slope β"}
    segments = [line.get_xydata() for line in plane.lines if line.get_color() == "C1"]
    runs = np.array([ends[1] - ends[0] for ends in segments if len(ends) == 2])
    assert runs[:, 1] / runs[:, 0] == pytest.approx([0.1, 0.3, 0.5])
    assert (against_beta.get_xlabel(), len(against_beta.lines)) == ("β", 2)


def trajectory():
    recorder = fewbits.PlaneRecorder(torch.nn.Tanh(), np.eye(4), [0, 0, 1, 1], noise=0.3)
    recorder.record()
    return recorder.result()


@pytest.mark.parametrize(
    ("make", "axes"),
    [
        (lambda: fewbits.gaussian_bottleneck(1, 1, 0, 0.1), ["I(Z;X), bits", "β"]),
        (lambda: fewbits.noisy_encoder(1, 1.64, 1, [0.1, 1, 10]), ["σ", "I(Z;X), bits"]),
        (lambda: fewbits.bottleneck_curve(np.eye(3) + 1, [0, 0.1, 2]), ["I(Z;X), bits", "β"]),
        (lambda: fewbits.bottleneck_clusters([[0.5, 0.5]], 1), ["I(Z;X), bits"]),
        (lambda: fewbits.generalisation_curves(2, 1e4), ["I, bits", "n, training samples"]),
        (lambda: Evaluation(0.1, 2, 0.1, 1, 0.1, 1, 0.9, 50), ["rate ≥ I(Z;X), bits", "β"]),
        (trajectory, ["I(Z;X), bits"]),
    ],
)
def test_every_result_draws(make, axes):
    assert [ax.get_xlabel() for ax in drawn(make())] == axes


@pytest.mark.parametrize(
    ("name", "charts"),
    [
        ("gaussian-frontier", 2),
        ("nuisance-removal", 5),
        ("rate-and-gap", 1),
        ("rate-distortion", 1),
    ],
)
def test_experiments_run(name, charts):
    outcome = run_experiment(name, quick=True)
    assert any(check.control for check in outcome.checks)
    assert all(np.isfinite(check.comparison.interval).all() for check in outcome.checks)
    assert len(drawn(outcome)) == charts
