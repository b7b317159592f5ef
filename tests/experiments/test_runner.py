import pytest

import fewbits
from fewbits.core.verdicts import judge
from fewbits.experiments.design import Check
from fewbits.experiments.runner import overall

YES, NO, MAYBE = (judge(runs, above=0) for runs in ([1, 1], [-1, -1], [-1, 1]))


@pytest.mark.parametrize(
    ("claims", "control", "verdict"),
    [
        ([YES, YES], YES, "CONFIRMED"),
        ([YES, MAYBE], YES, "INCONCLUSIVE"),
        ([MAYBE, NO], YES, "FALSIFIED"),
        ([YES], NO, "INCONCLUSIVE"),
        ([NO], MAYBE, "INCONCLUSIVE"),
    ],
)
def test_a_verdict_needs_every_check_and_a_sound_control(claims, control, verdict):
    assert overall([*(Check("", each) for each in claims), Check("", control, True)]) == verdict


@pytest.mark.parametrize(
    "name",
    ["mdl-and-zlib", "order-predicts", "sticky-order-two", "kt-and-laplace", "complexity-peak"],
)
def test_sequence_experiments_run_with_a_control(name):
    outcome = fewbits.run_experiment(name, quick=True)
    assert {check.control for check in outcome.checks} == {True, False}


def test_the_command_reports_a_false_claim_as_false(cli, tmp_path):
    assert "sticky-order-two" in cli("experiment").out
    found = cli("experiment", "sticky-order-two", "--json", "--report", tmp_path / "r.html").json
    assert found["verdict"] == "FALSIFIED"
    assert "FALSIFIED" in (tmp_path / "r.html").read_text()
