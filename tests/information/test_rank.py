import csv
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.feature_selection import SelectKBest

import fewbits
from fewbits import FewbitsError, FewbitsWarning, rank

pytestmark = pytest.mark.filterwarnings("error::fewbits.FewbitsWarning")

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"


def noise(rng, n):
    return {
        "normal": rng.normal(size=n),
        "zeros": rng.exponential(size=n) * (rng.random(n) < 0.1),
        "gaps": np.where(rng.random(n) < 0.4, np.nan, rng.normal(size=n).round(1)),
        "id": [f"row {i}" for i in rng.permutation(n)],
        "serial": rng.permutation(n),
        "levels": rng.integers(200, size=n).astype(str),
        "flag": rng.random(n) < 0.03,
        "day": np.datetime64("2020-01-01") + rng.integers(100, size=n),
    }


def signals(n=2000, seed=0):
    rng = np.random.default_rng(seed)
    strong, weak, rest = rng.normal(size=(3, n))
    y = 2 * strong + weak + rest
    return noise(rng, n) | {"weak": weak, "strong": strong, "y": y}


@pytest.mark.parametrize("classes", [False, True])
def test_signals_lead_and_noise_scores_nothing(classes):
    table = signals()
    table["y"] = table["y"] > 0 if classes else table["y"]
    found = rank(table, "y")
    assert found.columns[:2] == found.significant == found.selected == ("strong", "weak")
    assert max(found.information[name] for name in found.columns[2:]) < 0.01
    assert found.information["weak"] == fewbits.mutual_information(table["weak"], table["y"])
    assert [found.kinds[n] for n in ("serial", "id", "flag", "day")] == [
        "number",
        "label",
        "boolean",
        "date",
    ]
    if classes:
        assert found.shares["strong"] == pytest.approx(found.scores["strong"], rel=0.01)
    else:
        assert (found.shares, found.target_entropy) == ({}, None)


@pytest.mark.parametrize("classes", [0, 3, 40])
def test_pure_noise_reports_something_one_time_in_twenty(classes):
    alarms = 0
    for seed in range(150):
        rng = np.random.default_rng(seed)
        y = rng.integers(classes, size=200).astype(str) if classes else rng.normal(size=200)
        found = rank(noise(rng, 200), y, permutations=39, rng=seed)
        alarms += bool(found.significant or found.selected or found.missingness)
    assert 1 <= alarms <= 14


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame, pa.table])
def test_any_dataframe(convert):
    table = signals(300)
    expected = rank(table, "y", permutations=19).to_dict()
    assert rank(convert(table), "y", permutations=19).to_dict() == expected


def test_results_do_not_depend_on_the_executor():
    table = signals(300)
    expected = rank(table, "y", permutations=250).to_dict()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert rank(table, "y", permutations=250, executor=pool).to_dict() == expected


def test_a_missing_value_costs_only_its_own_column():
    table = signals()
    whole = rank(table, "y", permutations=0)
    table["strong"] = np.where(np.arange(2000) % 10, np.nan, table["strong"])
    found = rank(table, "y", permutations=0)
    assert found.information["weak"] == whole.information["weak"]
    assert found.information["strong"] > found.information["weak"]
    assert found.scores["strong"] == pytest.approx(found.information["strong"] / 10)
    assert found.columns[:2] == ("weak", "strong")
    assert (found.missingness, found.p_values, found.selected) == ({}, {}, ())


@pytest.mark.parametrize("permutations", [0, 99])
def test_informative_missingness_is_reported(permutations):
    table = signals()
    table["normal"][table["y"] > 0] = np.nan
    table["empty"] = [None] * 2000
    found = rank(table, "y", permutations=permutations)
    assert list(found.missingness) == ["normal"]
    assert found.missingness["normal"].bits == pytest.approx(1, abs=0.02)
    assert found.information["normal"] < 0.01
    assert found.present["empty"] == 0


def test_rows_with_no_target_are_left_out():
    table = signals(300)
    table["y"][:100] = np.nan
    with pytest.warns(FewbitsWarning, match="left out 100 rows"):
        assert rank(table, "y", permutations=0).rows == 200


@pytest.mark.parametrize("names", [None, ["normal"], ["id", "flag"]])
def test_copied_rows_are_collapsed(names):
    table = pd.DataFrame(signals(500))
    table = table[[*names, "y"]].assign(y=table["y"] > 0) if names else table
    with pytest.warns(FewbitsWarning, match="collapsed 700 repeated rows"):
        found = rank(pd.concat([table, table, table[:200]]), "y", permutations=19)
    assert found.to_dict() == rank(table, "y", permutations=19).to_dict() | {"copies": 700}
    assert rank(pd.concat([table, table]), "y", permutations=0, collapse=False).rows == 1000


@pytest.mark.parametrize(
    "fresh",
    [np.arange(900), [f"r{i}" for i in range(900)], np.arange(900).astype("datetime64[ms]")],
)
@pytest.mark.parametrize("coarse", [False, True])
def test_copies_with_fresh_ids_are_collapsed(fresh, coarse):
    values = np.random.default_rng(0).normal(size=(300, 16))
    table = pd.DataFrame(values.round() if coarse else values[:, :3]).assign(y=values[:, -1] > 0)
    table = table.drop(columns=15, errors="ignore")
    with pytest.warns(FewbitsWarning, match="collapsed 600 repeated rows.* but for 'key'"):
        found = rank(pd.concat([table] * 3).assign(key=fresh), "y")
    assert found.to_dict() == rank(table.assign(key=fresh[:300]), "y").to_dict() | {"copies": 600}
    assert found.significant == ()


@pytest.mark.parametrize("size", [3, 5, 8])
@pytest.mark.parametrize("kind", ["boolean", "labels", "numbers", "flag"])
def test_a_small_class_that_a_column_separates_is_found(size, kind):
    rng = np.random.default_rng(size)
    x = rng.permutation(2000)
    small = (x >= 700) & (x < 700 + size)
    y = small if kind in ("boolean", "flag") else np.where(small, 2, rng.integers(2, size=2000))
    x, y = (y, x) if kind == "flag" else (x, y.astype(str) if kind == "labels" else y)
    found = rank(noise(rng, 2000) | {"x": x}, y, permutations=99)
    assert found.significant == found.selected == ("x",)
    truth = fewbits.entropy(probabilities=[size / 2000, 1 - size / 2000])
    assert 0.8 * truth < found.information["x"] < 1.2 * truth


def test_an_id_does_not_separate_a_small_class_of_a_sorted_table():
    found = rank({"id": [f"row {i}" for i in range(500)]}, np.arange(500) < 5)
    assert (found.information["id"], found.significant) == (0, ())


def test_rows_that_agree_by_chance_are_kept():
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, 5000))
    levels = rng.integers(200, size=5000)
    for table in [
        {"x": x.round(), "z": z > 0, "y": x + z > 0},
        {"x": x.round(2), "y": x + z > 0},
        {"x": x.round(2), "y": x.round(2) > 0},
        {"x": x.round(2), "z": z > 2.5, "y": x + z > 3.5},
        {"x": levels.astype(str), "z": z > 0, "y": levels % 2},
        {"x": x * (x > 0), "z": z * (x > 0), "y": x > 1},
        {"x": rng.permutation(5000), "y": x.round(3)},
        {"x": (x * 1500).round(), "y": x > 0},
        {**dict(enumerate((2 * x + rng.normal(size=(30, 5000))).round().clip(-2, 2))), "y": x > 0},
        {**dict(enumerate(rng.random((30, 5000)) < 0.05)), "y": z > 0},
        {**dict(enumerate(levels % 60 == np.arange(60)[:, None])), "y": levels % 2},
    ]:
        assert rank(table, "y", permutations=0).rows == 5000
        assert rank(table | {"id": np.arange(5000)}, "y", permutations=0).rows == 5000


def repeated_subjects(seed, constant_target):
    rng = np.random.default_rng(seed)
    subject = rng.permutation(np.repeat(np.arange(40), rng.integers(4, 16, size=40)))
    trait, level, outcome = rng.normal(size=(3, 40))[:, subject]
    wobble, rest = rng.normal(size=(2, len(subject))) / 3
    y = outcome > 0 if constant_target else outcome + rest
    return {"subject": subject, "trait": trait, "level": level + wobble, "y": y}, rest


@pytest.mark.filterwarnings("ignore:collapsed")
@pytest.mark.parametrize("constant_target", [False, True])
def test_the_null_respects_groups(constant_target):
    tables = [repeated_subjects(seed, constant_target)[0] for seed in range(40)]
    fooled = rank(tables[0], "y", ignore="subject", permutations=39)
    assert "trait" in fooled.significant
    assert fooled.information["trait"] > 0.5
    found = [rank(table, "y", groups="subject", permutations=39) for table in tables]
    assert sum(bool(each.significant or each.selected) for each in found) <= 5
    assert np.mean([each.information["trait"] for each in found]) < 0.04


def test_groups_keep_real_signals():
    table, within = repeated_subjects(0, constant_target=False)
    found = rank(table | {"within": within}, "y", groups=table["subject"], ignore="subject")
    assert found.significant == ("within",)
    table, _ = repeated_subjects(0, constant_target=True)
    found = rank(table | {"trait": table["trait"] / 4 + table["y"]}, "y", groups="subject")
    assert found.selected == ("trait",)
    assert found.information["trait"] > 0.5


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("blur", [0, 0.02])
def test_one_of_two_copies_is_selected(seed, blur):
    table = signals(seed=seed)
    table["copy"] = np.exp(-table["strong"] + blur * np.random.default_rng(9).normal(size=2000))
    assert set(rank(table, "y", permutations=99).selected) in ({"strong", "weak"}, {"copy", "weak"})


def test_a_proxy_gives_way_to_its_causes():
    a, b, blur, rest = np.random.default_rng(0).normal(size=(4, 3000))
    found = rank({"proxy": a + b + blur / 2, "a": a, "b": b}, a + b + rest / 2, permutations=99)
    assert (found.columns[0], set(found.selected)) == ("proxy", {"a", "b"})


@pytest.mark.parametrize("convert", [lambda v: v > 0, lambda v: (v > 0) * 1, lambda v: v])
@pytest.mark.parametrize("with_signal", [False, True])
def test_an_xor_pair_is_found(convert, with_signal):
    rng = np.random.default_rng(1)
    values = rng.normal(size=(22, 2000))
    table = {f"c{i}": convert(line) for i, line in enumerate(values)}
    y = (values[4] > 0) ^ (values[17] > 0)
    if with_signal:
        table["signal"] = y + rng.normal(size=2000)
    found = rank(table, y, permutations=99)
    assert set(found.selected) - {"signal"} == {"c4", "c17"}
    assert max(found.information["c4"], found.information["c17"]) < 0.01


def test_whole_numbers_that_are_codes_are_significant():
    rng = np.random.default_rng(0)
    codes = rng.integers(256, size=5000)
    found = rank(
        {"code": codes, "x": rng.random(5000)}, (codes % 2 == 0) ^ (rng.random(5000) < 0.1)
    )
    assert found.significant == ("code",)


def test_types_can_be_overridden():
    table = signals(500)
    expected = rank(table, "y", permutations=0).information["strong"]
    table |= {"strong": table["strong"].astype(str), "day": table["day"].astype(str)}
    found = rank(table, "y", permutations=0, ordered=["strong", "day"], categorical="weak")
    assert [found.kinds[name] for name in ("strong", "day", "weak")] == ["number", "date", "label"]
    assert (found.information["strong"], found.information["weak"]) == (expected, 0)


def test_select_k_best():
    x = np.random.default_rng(0).normal(size=(500, 12))
    for y in (x[:, 3] ** 2 + x[:, 10], np.where(x[:, 3] > x[:, 10], "yes", "no")):
        chosen = SelectKBest(fewbits.information_scores, k=2).fit(x, y)
        assert chosen.get_support(indices=True).tolist() == [3, 10]


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ({"x": [1, 2], "z": [1, 2]}, {}, "no column 'y'"),
        ({"y": [1, 2]}, {}, "no column to rank"),
        ({"x": [1, 2], "y": [1, 1]}, {}, "never varies"),
        ({"x": [], "y": []}, {}, "no row with a value"),
        ({"x": [1, 2], "y": [1, 2]}, {"permutations": 5}, "from 19"),
        ({"x": [1, 2], "y": [1, 2]}, {"groups": "y"}, "different columns"),
        ({"x": [1, 2], "y": [1, 2]}, {"groups": [1]}, "has 2 rows"),
        ({"x": [1, 2], "y": [1, 2]}, {"rng": "seed"}, "rng must be"),
        ({"x": [1, 2], "y": [1, 2]}, {"ignore": 2.5}, "no column '2.5'"),
        ({"x": ["a", "b"], "y": [1, 2]}, {"ordered": "x"}, "no numbers or dates"),
    ],
)
def test_bad_input(table, options, cause):
    with pytest.raises(FewbitsError, match=cause):
        rank(table, "y", **options)


@pytest.mark.parametrize("n", [2, 3, 7])
def test_tiny_tables(n):
    found = rank(signals(n), "y")
    assert found.significant == found.selected == ()


def test_the_command(cli, tmp_path):
    found = cli("rank", PENGUINS, "--target", "species", "--json", "--jobs", 1).json
    assert found["columns"] == list(rank(PENGUINS, "species").columns)
    assert found["columns"][0] == "flipper_length_mm"
    assert found["p_values"]["sex"] > 0.05
    assert "bill_length_mm" in found["selected"]

    table = tmp_path / "ranking.csv"
    table.write_text("kept")
    ran = cli("rank", PENGUINS, "-t", "species", "--csv", table)
    assert (ran.status, table.read_text()) == (1, "kept")
    ran = cli("rank", PENGUINS, "-t", 1, "--csv", table, "-f", "--categorical", "year")
    assert ["year", "label"] in [line.split()[:2] for line in ran.out.splitlines()]
    assert pd.read_csv(table)["column"][0] == "flipper_length_mm"


def test_names_stay_text(tmp_path):
    names = ["=1+1", " @SUM(A1)", "-2", "+3", "\t=4", "<script>$x$", "plain"]
    values = np.random.default_rng(0).normal(size=(8, 100))
    found = rank(dict(zip(names, values, strict=False)), values[0] + values[7], permutations=19)
    found.to_csv(tmp_path / "out.csv")
    with (tmp_path / "out.csv").open() as file:
        written = {row["column"] for row in csv.DictReader(file)}
    assert written == {"'=1+1", "' @SUM(A1)", "'-2", "'+3", "\\t=4", "<script>$x$", "plain"}
    fewbits.report(found, tmp_path / "out.html")
    assert "&lt;script&gt;" in (tmp_path / "out.html").read_text()
    assert len(fewbits.plot(found).patches) == len(names)


def test_public_tables(cli, public_data):
    def ranked(name, target):
        return cli("rank", public_data / "tables" / name, "-t", target, "--json").json

    wine = ranked("winequality-red.csv", "quality")
    assert (wine["columns"][0], wine["selected"][0], wine["copies"]) == ("alcohol", "alcohol", 240)
    adult = ranked("adult_5000.csv", 15)
    assert adult["columns"][:2] == ["column_8", "column_6"]  # relationship, marital status
    assert adult["columns"][-1] == "column_3"  # the sampling weight
    assert not {"column_4", "column_5"} <= set(adult["selected"])  # education, twice
    penguins = ranked("penguins_raw.csv", "Species")
    assert penguins["information"]["Individual ID"] == penguins["information"]["Region"] == 0
    assert penguins["shares"]["Flipper Length (mm)"] > 0.5


def test_numbers_held_as_text_are_reported():
    x = np.random.default_rng(0).normal(size=300)
    table = {"x": x.astype(str), "y": x > 0}
    with pytest.warns(FewbitsWarning, match="'x' holds numbers as text"):
        rank(table, "y", permutations=0)
    assert rank(table, "y", permutations=0, ordered="x").scores["x"] > 0.9


def test_rows_and_record_arrays_are_tables():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["0", "1"])
    target = frame["0"] > 0
    expected = rank(frame, target, permutations=0).scores
    for table in (frame.to_numpy().tolist(), frame.to_records(index=False)):
        assert rank(table, target, permutations=0).scores == expected


def test_an_ignored_column_is_never_read(tmp_path):
    rows = [f"{n + 0.5 if n != 7 else 'about 7'},{n % 3},{n % 3 == 0}" for n in range(60)]
    (tmp_path / "t.csv").write_text("\n".join(["slip,x,y", *rows]))
    with pytest.raises(FewbitsError, match="about 7"):
        rank(tmp_path / "t.csv", "y", permutations=0)
    for target in ("y", [n % 3 == 0 for n in range(60)]):
        found = rank(tmp_path / "t.csv", target, ignore="slip", permutations=0)
        assert found.scores["x"] > 0.8


@pytest.mark.parametrize("numbered", [False, True])
def test_orders_of_a_few_products_are_not_copies(numbered):
    rng = np.random.default_rng(0)
    product, price = rng.integers(40, size=2000), rng.permutation(200)[:40] + 0.99
    table = {"product": product.astype(str), "price": price[product], "shelf": product % 4}
    with pytest.warns(FewbitsWarning, match="only 40 kinds"):
        found = rank(table | {"order": np.arange(2000)} if numbered else table, "shelf")
    assert found.rows == 2000 and found.information["product"] == pytest.approx(2, abs=0.02)


def test_a_table_copied_ten_times_is_collapsed():
    with pytest.warns(FewbitsWarning, match="collapse=False keeps them"):
        assert rank(pd.concat([pd.DataFrame(signals(100))] * 10), "y", permutations=0).rows == 100


def test_a_whole_number_measurement_is_no_key():
    rng, patient = np.random.default_rng(0), np.arange(900) // 3
    ill = (rng.random(300) < 0.3)[patient]
    table = {"mass": rng.normal(size=300)[patient], "height": rng.normal(size=300)[patient]}
    table["cells"] = rng.integers(10**8, size=900) + ill * 10**8
    assert rank(table, ill, permutations=0).rows == 900
