import io
import json
import math

import pytest

import fewbits
from fewbits import FewbitsError, FewbitsWarning, training_code

# 100 tokens at 4 nats, 300 at 3 and 600 at 2.
TOKENS, LOSSES = [100, 400, 1000], [4.0, 3.0, 2.0]
BITS, LEARNING = 2500 / math.log(2), 500 / math.log(2)
HISTORY = [
    {"step": 1, "epoch": 0.1, "loss": 4.0},
    {"step": 4, "epoch": 0.4, "loss": 3.0},
    {"step": 4, "epoch": 0.4, "eval_loss": 9.0},
    {"step": 10, "epoch": 1.0, "loss": 2.0},
    {"step": 10, "epoch": 1.0, "train_loss": 2.5},
]
IN_BITS = "".join(f"{n},{x / math.log(2)}\n" for n, x in zip(TOKENS, LOSSES, strict=True))
NESTED = [{"train": {"tokens": n, "loss": x}} for n, x in zip(TOKENS, LOSSES, strict=True)]
STATE = {"log_history": HISTORY, "global_step": 10, "num_input_tokens_seen": 1000}


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("log.csv", "tokens,loss\n100,4\n400,3\n400,\n1000,2\n", ""),
        ("log.csv", "Run 7\n\nTokens seen;train/loss\n100;4,0\n400;3,0\n1000;2,0\n", ""),
        ("log.csv", "tokens,Loss (bits)\n" + IN_BITS, ""),
        ("log.csv", "n,cost\n" + IN_BITS, "--tokens n --loss cost --unit bits"),
        ("log.csv", "tokens,loss\n100,4\n300,3\n600,2\n", "--no-cumulative"),
        ("log.csv", "tokens,loss\n100,4\n300,3\n200,2\n200,2\n200,2\n", ""),
        ("log.csv", "tokens,bpt\n" + IN_BITS, "--loss bpt"),
        ("log.csv", "step,train_loss_step\n1,4\n4,3\n10,2\n", "--tokens-per-step 100"),
        ("log.csv", "iter,loss\n0,4\n3,3\n9,2\n", "--tokens-per-step 100"),
        ("log.csv", "step,loss,val\n0,,9\n1,4,\n4,3,\n10,2,\n", "--tokens-per-step 100"),
        ("log.txt", "\ufeff\n" + json.dumps(NESTED, indent=1), ""),
        ("metrics", "\n".join(map(json.dumps, NESTED)), ""),
        ("log.csv", "[run 7]\ntokens,loss\n100,4\n400,3\n1000,2\n", ""),
        ("log.csv", "split,tokens,loss\ntrain,100,4\nVal,400,9\ntrain,400,3\ntrain,1000,2\n", ""),
        (
            "log.json",
            json.dumps([{"mode": "val", "train": {"tokens": 50, "loss": 9}}, *NESTED]),
            "",
        ),
        ("log.jsonl", "\n\n".join(map(json.dumps, HISTORY)), "--tokens-per-step 100"),
        ("trainer_state.json", json.dumps(STATE, indent=2), ""),
    ],
)
def test_every_form_of_a_log_gives_the_area(cli, tmp_path, name, text, options):
    (tmp_path / name).write_text(text)
    found = cli("prequential", tmp_path / name, *options.split(), "--json").json
    assert (found["bits"], found["learning_bits"]) == pytest.approx((BITS, LEARNING))
    assert (found["bytes"], found["tokens"]) == pytest.approx((BITS / 8, 1000))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_json_on_standard_input(cli, monkeypatch, encoding):
    piped = io.BytesIO(json.dumps(STATE).encode(encoding))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    assert cli("prequential", "--json").json["bits"] == pytest.approx(BITS)


def test_the_page_says_when_it_is_a_code(tmp_path):
    fewbits.report(training_code({"tokens": [0, *TOKENS], "loss": [9, *LOSSES]}), tmp_path / "r")
    assert "only for a first pass" in (tmp_path / "r").read_text()


@pytest.mark.parametrize("epochs", [[0.1, 0.4, 1.0, 1.5], [0, 0, 0, 1], [1, 1, 1, 2]])
def test_later_epochs_are_left_out(epochs):
    with pytest.warns(FewbitsWarning, match="1 row after the first epoch"):
        found = training_code({"tokens": [*TOKENS, 1500], "loss": [*LOSSES, 0.1], "epoch": epochs})
    assert found.bits == pytest.approx(BITS)


def test_the_final_loss_is_not_one_noisy_batch():
    log = {"tokens": range(1, 1001), "loss": [1, 3] * 500}
    assert training_code(log, unit="bits").final_bits_per_token == pytest.approx(2)


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ({"log_history": HISTORY, "num_input_tokens_seen": 0}, "tokens_per_step"),
        ({"tokens": TOKENS, "cost": LOSSES}, "tokens, cost"),
        ({"tokens": TOKENS, "loss": [1, -1, 1]}, "row 2"),
        ([{"tokens": 5, "loss": 1}, {"tokens": 9, "loss": math.nan}], "row 2"),
        ({"tokens": [1, 2, 3, 4, 3, 4, 5], "loss": [1] * 7}, "running total or"),
        ({"step": [10, 20], "tokens": [64, 64], "loss": [2, 1]}, "running total or"),
        ({"step": [1, 2, 1], "tokens_seen": [1, 2, 1], "loss": LOSSES}, "fewer tokens"),
        ({"tokens": TOKENS[::-1], "loss": LOSSES[::-1]}, "sort the log"),
        ({"tokens": [300, 100, 500, 200, 400], "loss": [1] * 5}, "sort the log"),
        ({"tokens": [64, 128, 128, 128], "loss": [4, 3, 2, 1]}, "row 3 .* a second loss"),
        ({"tokens": [0.5, 1, 1.5], "loss": LOSSES}, "millions"),
        ([], "no numbers"),
        ([1, 2], "records"),
    ],
)
def test_a_log_that_is_unclear_is_refused(log, message):
    with pytest.raises(FewbitsError, match=message):
        training_code(log)


def test_a_loss_that_stops_early_is_reported():
    log = {"tokens": [*TOKENS, 1500, 2000], "loss": [*LOSSES, math.nan, math.nan]}
    with pytest.warns(FewbitsWarning, match="stops at 1,000 tokens"):
        assert training_code(log).bits == pytest.approx(BITS)


def test_a_rising_loss_claims_no_cost_of_learning():
    code = training_code({"tokens": TOKENS, "loss": LOSSES[::-1]})
    assert "no cost of learning" in code._repr_html_()


def test_a_log_that_is_cut_short_names_the_line(tmp_path):
    (tmp_path / "log.jsonl").write_text('{"tokens": 5, "loss": 3}\n{"tok')
    with pytest.raises(FewbitsError, match=r"cut short.*line 2"):
        training_code(tmp_path / "log.jsonl")
