import pytest

import fewbits


@pytest.fixture
def state(cli, tmp_path):
    path = tmp_path / "state.json"
    assert cli("bandit", "new", path, "red", "Blue", "007").status == 0
    return path


def test_a_live_session(cli, state):
    arm, ticket = cli("bandit", "choose", state, "--ticket").out.split()
    observe = ("bandit", "observe", state, arm, 1, "--ticket", ticket, "--json")
    assert [cli(*observe).json["counted"] for _ in range(2)] == [1, 0]
    status = cli("bandit", "status", state, "--json").json
    assert {row["arm"]: row["estimate"] for row in status["arms"]}[arm] == pytest.approx(0.6, 0.01)
    assert f"Next: {status['next']}" in cli("bandit", "status", state).out
    assert cli("bandit", "choose", state).out == status["next"] + "\n"
    assert len(cli("bandit", "choose", state, "-n", 5, "--json").json["choices"]) == 5
    assert cli("bandit", "add", state, "green").status == 0
    assert cli("bandit", "retire", state, "red", "--json").json["arms"] == ["Blue", "007", "green"]
    assert "retired" in cli("bandit", "observe", state, "red", 1, "--json").json["warnings"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("observe", "pink", 1), "no arm 'pink'"),
        (("observe", "red", "nan"), "from 0 to 1"),
        (("observe", "red", -1), "from 0 to 1"),
        (("observe", "red"), "its reward"),
        (("observe", "red", 1, "--ticket", 4), "not issued"),
        (("new", "a", "b"), "--force"),
        (("add", "green", "red"), "already"),
        (("retire", "red", "pink"), "no arm 'pink'"),
    ],
)
def test_a_refusal_leaves_the_file_alone(cli, state, arguments, message):
    before = state.read_bytes()
    ran = cli("bandit", arguments[0], state, *arguments[1:])
    assert (ran.status, ran.out, state.read_bytes()) == (1, "", before)
    assert message in ran.err


def test_a_missing_state_leaves_no_litter(cli, tmp_path):
    assert "No such file" in cli("bandit", "choose", tmp_path / "none.json").err
    assert "no folder" in cli("bandit", "new", tmp_path / "no" / "s.json", "a", "b").err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text",
    [
        "arm,reward\nred,1\nBlue,0.5\n007,0\nred,1\n",
        "Shop log\n\nArm;Reward\r\nRED;1\r\nblue;0,5\r\n\r\n7;0\r\nred;1\r\n",
    ],
)
def test_feedback_from_a_table(cli, state, tmp_path, text):
    (tmp_path / "log.csv").write_text(text)
    ran = cli("bandit", "observe", state, "--from", tmp_path / "log.csv", "--json")
    assert ran.json["counted"] == 4
    rates = [arm.estimate for arm in fewbits.Bandit.load(state).status().arms]
    assert rates == pytest.approx([4 / 6, 2.5 / 5, 2 / 5])


@pytest.mark.parametrize("header", ["arm,reward\n", "Arm;Reward;Ticket"])
def test_a_log_with_no_rows_is_no_rewards(cli, state, tmp_path, header):
    (tmp_path / "log.csv").write_text(header)
    observe = ("bandit", "observe", state, "--from", tmp_path / "log.csv", "--json")
    assert cli(*observe).json["counted"] == 0
    (tmp_path / "log.csv").write_text("red,1\n")
    assert "no column 'arm'" in cli(*observe).err


def test_a_table_of_tickets_can_be_sent_twice(cli, state, tmp_path):
    lines = cli("bandit", "choose", state, "--ticket", "-n", 9).out.splitlines()
    log = tmp_path / "log.tsv"
    log.write_text("arm\tticket\treward\n" + "".join(f"{line}\t1\n" for line in lines))
    counts = [cli("bandit", "observe", state, "--from", log, "--json").json for _ in range(2)]
    assert [(each["counted"], each["ignored"]) for each in counts] == [(9, 0), (0, 9)]
    log.write_text(log.read_text().replace("ticket", "ticket_id"))
    assert "no column 'ticket'" in cli("bandit", "observe", state, "--from", log).err


def test_a_last_row_of_an_arm_is_no_footer(cli, tmp_path):
    state, log = tmp_path / "s.json", tmp_path / "log.csv"
    fewbits.Bandit(["red", "blue", "total"]).save(state)
    log.write_text("arm,reward\nred,1\nblue,0\ntotal,0\n")
    assert cli("bandit", "observe", state, "--from", log, "--json").json["counted"] == 3
    log.write_text("arm,reward\nred,1\nred,0\nblue")
    assert "cut short" in cli("bandit", "observe", state, "--from", log).err


@pytest.mark.parametrize(("new", "choose"), [([], ["--ticket"]), (["--default-reward", 0], [])])
def test_no_choice_expires_before_it_is_printed(cli, tmp_path, new, choose):
    state = tmp_path / "s.json"
    cli("bandit", "new", state, "a", "b", "--window", 10, *new)
    assert "--window" in cli("bandit", "choose", state, "-n", 11, *choose).err
    assert fewbits.Bandit.load(state).status().choices == 0
    assert cli("bandit", "choose", state, "-n", 10, *choose).status == 0


def test_names_are_text_in_a_report(cli, tmp_path):
    cli("bandit", "new", tmp_path / "s.json", "<script>", "$\\x$")
    cli("bandit", "status", tmp_path / "s.json", "--report", tmp_path / "r.html")
    assert "&lt;script&gt;" in (tmp_path / "r.html").read_text()


def test_simulate_matches_python(cli, tmp_path):
    (tmp_path / "rates.csv").write_text("x,y\n0.9,0.1\n0.2,0.7\n")
    sweep = ("-a", "beta", "--grid", "forgetting=.9,1", "--seeds", 70, "--seed", 5, "--jobs", 2)
    found = cli("bandit", "simulate", tmp_path / "rates.csv", "--steps", 600, *sweep, "--json").json
    rates, grid = [[0.9, 0.1], [0.2, 0.7]], {"forgetting": [0.9, 1]}
    expected = fewbits.simulate("beta", rates, steps=600, grid=grid, seeds=range(5, 75))
    assert found["results"] == expected.to_dict()["results"]
    assert "Lowest mean regret: default" in cli("bandit", "simulate", "--seeds", 50).out


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("epistemic-recovery", "CONFIRMED"),
        ("stationary-tie", "FALSIFIED"),
        ("greedy-ablation", "CONFIRMED"),
        ("forgetting-frontier", "CONFIRMED"),
    ],
)
def test_experiments(name, verdict):
    assert fewbits.run_experiment(name, quick=True).verdict == verdict


@pytest.mark.parametrize(
    "arms", [("5%", "5"), ("NA", "null"), ("$4.99", "$1,000"), (2**60, 2**60 + 1)]
)
def test_arms_that_read_as_numbers(cli, tmp_path, arms):
    state, log = tmp_path / "s.json", tmp_path / "log.csv"
    fewbits.Bandit(arms).save(state)
    log.write_text('arm,reward\n"{}",100%\n"{}",0\n'.format(*arms))
    assert cli("bandit", "observe", state, "--from", log, "--json").json["counted"] == 2
    rates = [arm.estimate for arm in fewbits.Bandit.load(state).status().arms]
    assert rates == pytest.approx([0.6, 0.4])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (f"{2**60 + 1},1", "no arm"),
        ("ab,1", "could be"),
        ("a,1\na,0\na,x\na,1", "row 3, a reward must be a number, not 'x'"),
    ],
)
def test_feedback_is_never_guessed(cli, tmp_path, rows, message):
    state, log = tmp_path / "s.json", tmp_path / "log.csv"
    fewbits.Bandit([2**60, "Ab", "AB", "a"]).save(state)
    log.write_text(f"arm,reward\n{rows}\n")
    assert message in cli("bandit", "observe", state, "--from", log).err


def test_names_that_look_the_same_are_refused(cli, state):
    assert "already an arm 'red'" in cli("bandit", "add", state, " red").err


@pytest.mark.parametrize(
    "text", [",x,y\n0,0.9,0.1\n1,0.2,0.7\n", "Phase,x,y\n1,0.9,0.1\n2,0.2,0.7\n"]
)
def test_a_column_that_numbers_the_rows_is_no_arm(cli, tmp_path, text):
    (tmp_path / "rates.csv").write_text(text)
    found = cli("bandit", "simulate", tmp_path / "rates.csv", "--steps", 50, "-a", "beta", "--json")
    expected = fewbits.simulate("beta", [[0.9, 0.1], [0.2, 0.7]], steps=50)
    assert found.json["results"] == [result.to_dict() for result in expected]
    assert f"{expected['beta'].regret:.1f} ±" in expected["beta"]._repr_html_()
    assert "numbers the rows" in found.json["warnings"][0]
