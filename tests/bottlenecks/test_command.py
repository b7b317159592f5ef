import numpy as np
import pandas as pd
import pytest

from fewbits import bottleneck_clusters


@pytest.fixture
def survey(tmp_path):
    rng = np.random.default_rng(0)
    chances = {"nurse": 0.1, "cook": 0.1, "<b>pilot": 0.8, "": 0.8}
    rows = [
        f"{job},{rng.integers(18, 70)},{'yes' if rng.random() < chances[job] else 'no'}"
        for job in rng.choice(list(chances), 800)
    ]
    path = tmp_path / "survey.csv"
    path.write_text("\n".join(["job,age,flies", *rows, "cook,30,"]))
    return path


def test_groups_are_printed_by_name_with_the_plane(cli, survey, tmp_path):
    arguments = ("bottleneck", survey, "--input", "Job", "--target", "flies")
    found = cli(*arguments, "--json").json
    assert set(map(frozenset, found["groups"])) == {
        frozenset({"nurse", "cook"}),
        frozenset({"<b>pilot", None}),
    }
    assert (found["dropped"], len(found["curve"]["betas"])) == (1, 50)
    report = tmp_path / "report.html"
    text = cli(*arguments, "--report", report).out
    assert all(part in text for part in ("(missing)", "nurse", "Left out 1 row", "* frontier"))
    assert "<img" in report.read_text()
    assert "<b>pilot" not in report.read_text()


def test_numbers_are_cut_into_ranges_and_noise_scores_as_noise(cli, survey):
    arguments = ("bottleneck", survey, "--input", "age", "--target", "flies", "--clusters", 3)
    text = cli(*arguments).out
    assert all(part in text for part in ("Cut age into ranges", "18 to ", "none beyond chance"))
    assert sorted(cli(*arguments, "--bins", 0, "--json").json["names"]) == list(range(18, 70))
    table = pd.read_csv(survey)
    in_python = bottleneck_clusters(x=table.age, y=table.flies, k=3).to_dict()
    assert in_python.items() <= cli(*arguments, "--json").json.items()


def test_neighbouring_ranges_are_shown_as_one(cli, tmp_path):
    rows = [f"{age},{20 <= age < 60}" for age in range(100)] + [",False"]
    (tmp_path / "ages.csv").write_text("\n".join(["age,works", *rows * 5]))
    text = cli("bottleneck", tmp_path / "ages.csv", "--input", "age", "-t", "works").out
    assert all(part in text for part in ("0 to 19, 60 to 99, (missing)", "20 to 59"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--input", "salary"), "no column 'salary'"),
        (("--input", "flies"), "name two columns"),
        (("--input", "job", "--clusters", 9), "from 1 to 4"),
    ],
)
def test_mistakes_get_one_line(cli, survey, options, cause):
    ran = cli("bottleneck", survey, "--target", "flies", *options)
    assert (ran.status, ran.out) == (1, "")
    assert cause in ran.err


def test_three_groups_of_occupations_keep_most_of_the_information(cli, public_data):
    path = public_data / "tables" / "adult_5000.csv"
    found = cli("bottleneck", path, "--input", 7, "--target", 15, "--clusters", 3, "--json").json
    assert found["kept"] >= 0.93
    assert len(found["names"]) == 15
    assert None in found["names"]
