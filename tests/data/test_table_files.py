import datetime
import gzip
import lzma
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from fewbits import FewbitsError, FewbitsWarning, Table, read_table
from fewbits.data.columns import as_column, as_table, labels_of

MESSY = sorted((Path(__file__).parent / "messy").iterdir())
PLAIN = {
    "city": ["Zürich", "Málaga", "Oslo", "Köln", "Bern", "Graz"],
    "temp": [1.5, 22.25, -3.75, 4.5, 5.125, 6.5],
    "n": [1, 2, 3, 4, 5, 6],
}


@pytest.fixture
def read(tmp_path):
    def call(text, name="t.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return Table.to_dict(read_table(tmp_path / name, **options))

    return call


@pytest.mark.parametrize("path", MESSY, ids=lambda path: path.name)
def test_every_way_of_saving_gives_the_plain_table(path):
    assert Table.to_dict(read_table(path)) == PLAIN


@pytest.mark.parametrize(
    "text",
    [
        "a,b\nx,1.5\ny,2\n",
        "a,b\rx,1.5\ry,2",
        "a , b \n\n x , 1.5\n  \ny,2\n,\n,\n",
        "a,b,\nx,1.5,\ny,2,\n",
        "sep=|\na|b\nx|1.5\ny|2\n",
        "Site,North\nRows,2\n\na,b\nx,1.5\ny,2\n",
        "a,b\n,-\nx,1.5\ny,2\n",
        "a,b\n,kg\nx,1.5\ny,2\n",
        "a,b\nx,1.5 kg\ny,2 kg\nTotal,3.5 kg\n",
        '```csv\n"a","b"\n"x","1,5"\n"y","2"\n```\n',
        "# note\n#a,b\nx,15e-1\ny,２\n",
    ],
)
def test_layouts(read, text):
    assert read(text) == {"a": ["x", "y"], "b": [1.5, 2]}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "(2)", "3-", "−4"], [1234.5, -2, -3, -4]),
        (["1.234,5", "1\xa0000", "-", "2"], [1234.5, 1000, None, 2]),
        (["1%", "50 %", "0.25"], [0.01, 0.5, 0.25]),
        (["TRUE", "false", "NA"], [True, False, None]),
        (["31/01/2024", "1/2/2024"], ["2024-01-31", "2024-02-01"]),
        (["1/31/2024 5:00 PM", "2/1/2024"], ["2024-01-31T17:00", "2024-02-01"]),
        (["0", "1-5", "6+"], ["0", "1-5", "6+"]),
        (["１", "1", "2"], [1, 1, 2]),
        (["Jan 31, 2024, 17:00", "Feb 1, 2024"], ["2024-01-31T17:00", "2024-02-01"]),
        (["3.5kg", "12kg"], [3.5, 12]),
        (["$(318.05)", "$2"], [-318.05, 2]),
        (["USD 2.5", "USD 3"], [2.5, 3]),
        (["₹2.5", "₹3"], [2.5, 3]),
        (["1", "1a", "2a"], ["1", "1a", "2a"]),
        (["2023-01-02 10:00:00 UTC", "-", "0000-00-00"], ["2023-01-02T10:00", None, None]),
        (["02Jan2023", "03FEB2023"], ["2023-01-02", "2023-02-03"]),
        (["Monday, January 02, 2023"] * 2, ["2023-01-02"] * 2),
        (["Jan-23", "Feb-23"], ["2023-01-01", "2023-02-01"]),
        (["2023-01", "2023-12"], ["2023-01-01", "2023-12-01"]),
        (["05.30.2024 1:00PM", "05.31.2024"], ["2024-05-30T13:00", "2024-05-31"]),
        (["15/03/55", "21/05/72", "30/01/04"], ["1955-03-15", "1972-05-21", "2004-01-30"]),
        (["1.250", "2.375"], [1.25, 2.375]),
        (["01", "1", "001"], ["01", "1", "001"]),
        (["9007199254740993", "9007199254740992"], ["9007199254740993", "9007199254740992"]),
        (["Aa", "AA", "None", "CM7", "Cm7"], ["Aa", "AA", "None", "CM7", "Cm7"]),
    ],
)
def test_spellings(read, cells, values):
    assert read("n;v\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells)))["v"] == values


def test_letter_case_merges_unless_kept(read):
    text = "state\nRest\nrest\nwalk\nrest\n"
    with pytest.warns(FewbitsWarning, match="keep_case=True"):
        assert read(text)["state"] == ["rest", "rest", "walk", "rest"]
    assert read(text, keep_case=True)["state"][0] == "Rest"


def test_headers_are_found_or_named(read):
    assert read("1, a\n2, ?\n") == {"column_1": [1, 2], "column_2": ["a", None]}
    assert read("a\nb\na\n") == {"column_1": ["a", "b", "a"]}
    assert read("c\nb\na\n", header=False) == {"column_1": ["c", "b", "a"]}
    assert read(",v\n0,a\n1,b\n") == {"column_1": [0, 1], "v": ["a", "b"]}
    assert read("v,v\n1,2\n") == {"v": [1], "v_2": [2]}
    assert read("temp\n1,5\n2\n3,25\n") == {"temp": [1.5, 2, 3.25]}
    assert read("a  b\n1  2\n3 4\n", "t.dat") == {"a": [1, 3], "b": [2, 4]}


@pytest.mark.parametrize(
    "top", ["state", "Log\n\nstate", "sep=,\nstate", "A log\nstate", "state\n"]
)
@pytest.mark.parametrize("ending", ["", ","])
def test_a_lone_column_of_labels(read, top, ending):
    labels = ["rest", "walk"] * 6
    lines = [line if "sep" in line else line + ending for line in [*top.split("\n"), *labels]]
    assert read("\n".join(lines)) == {"state": labels}


def test_sparse_rows_and_long_files_lose_nothing(read):
    rows = [f"r{n},{n}" if n % 7 else f"r{n}," for n in range(1002)]
    table = read(gzip.compress("\n".join(["a,b", *rows]).encode()), "t.csv.gz")
    assert table["b"] == [n if n % 7 else None for n in range(1002)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "no data rows"),
        ("a;b\nx;1,234\ny;2,345\n", "decimal="),
        ("a,b\nx,01/02/2024\ny,02/01/2024\n", "day or the month"),
        ("a,b\nx,1.5\ny,2.5\nw,3.5\nz,about 3\nv,4\n", "'b', data row 4 has 'about 3'"),
        ("a,b\nx,1\ny,2,3\nz,4\nw,5\n", "row 3 has 3 cells"),
        ('a,b\n"x,1\ny,2\n', "stray quote"),
        (gzip.compress(b"a,b\n" * 99)[:-9], "truncated"),
        (b"PK\x03\x04nothing", "zip file"),
        (b"PK\x03\x04xl/workbook", "cannot read the workbook"),
        (lzma.compress(b"a,b"), "xz file"),
        ('{"a": 1, "b": 2}\n{"a": 1, "b": 2}\n', "JSON"),
        ("a,b\nx,1\n".encode("utf-16-le"), "UTF-16"),
        ("p;y\n950;a\n1.250;b\n2.500;a\n", "1.250 could mark decimals or thousands"),
        (b"PAR1nothing", "Parquet"),
    ],
)
def test_faults_are_named(read, text, cause):
    with pytest.raises(FewbitsError, match=cause):
        read(text)


def test_a_workbook_with_two_tables_needs_a_sheet(tmp_path):
    workbook = openpyxl.Workbook()
    for name in ("one", "two"):
        sheet = workbook.create_sheet(name)
        for row in (["a", "b"], [name, datetime.date(2024, 1, 2)]):
            sheet.append(row)
    workbook.save(tmp_path / "t.xlsx")
    with pytest.raises(FewbitsError, match="one, two"):
        read_table(tmp_path / "t.xlsx")
    assert Table.to_dict(read_table(tmp_path / "t.xlsx", sheet="TWO")) == {
        "a": ["two"],
        "b": ["2024-01-02"],
    }


def test_dataframes_and_parquet_agree(tmp_path):
    data = {
        "n": [1, None, 3],
        "s": ["a", None, "b"],
        "b": [True, None, False],
        "d": [datetime.datetime(2024, 1, 2), None, datetime.datetime(2024, 1, 3)],
    }
    pl.DataFrame(data).write_parquet(tmp_path / "t[1].parquet")
    nullable = pd.DataFrame(data).convert_dtypes()
    for table in (
        data,
        pd.DataFrame(data),
        nullable,
        pl.DataFrame(data),
        pa.table(data),
        tmp_path / "t[1].parquet",
    ):
        table = as_table(table)
        assert Table.to_dict(table) == data | {"d": ["2024-01-02", None, "2024-01-03"]}
        assert [c.kind for c in table.columns.values()] == ["number", "label", "boolean", "date"]


def test_categoricals_are_labels_and_huge_integers_stay_distinct():
    assert as_column(pd.Series([1, 2, 1], dtype="category")).kind == "label"
    assert len(set(as_column(np.array([2**60, 2**60 + 1])).values)) == 2


def test_parquet_keeps_gaps_and_a_nested_column_costs_nothing(tmp_path):
    columns = {
        "nested": [[1], [2, 3], []],
        "coded": pa.array(["a", None, "b"]).dictionary_encode(),
        "id": [2**60, 2**60 + 1, None],
        "__index_level_0__": [0, 2, 3],
    }
    parquet.write_table(pa.table(columns), tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet")
    assert list(table.columns) == ["nested", "coded", "id"] and len(table) == 3
    assert table["coded"].to_list() == ["a", None, "b"] and len(set(table["id"].to_list())) == 3
    with pytest.raises(FewbitsError, match="in column 'nested'"):
        table["nested"]


SHOPS = "shop,n,sales,open\n" + "".join(f"s{n},{n},{n}.5,yes\n" for n in range(1, 9))


@pytest.mark.parametrize(
    "footer",
    [
        ",36,40,",
        "All,36,40,",
        "Total (all regions),1,2,",
        "Mean,4.5,5,\nSD,2.4,2.4,",
        "Generated on 2024-01-01,,,",
        "\nExported by Ann, 2024-01-01",
        ",,,\nSales are net.,,,\nSome shops moved.,,,",
    ],
)
def test_footers_are_skipped(read, footer):
    assert read(SHOPS + footer) == read(SHOPS)


@pytest.mark.parametrize("row", ["Average,3,44.1,no", "Max,3,44.1,", "New shop,,,", "s9,36,41,"])
def test_a_last_row_of_data_is_kept(read, row):
    assert read(SHOPS + row)["shop"][-1] == row.split(",")[0]


def test_signs_that_cancel_are_no_total(read):
    assert read("site,spin\n" + "a,1\nb,-1\n" * 5 + "c,1\nd,1\n")["site"][-1] == "d"


def test_subtotals_among_the_rows_are_named(read):
    with pytest.warns(FewbitsWarning, match="'Subtotal' count as data"):
        read(SHOPS + "Subtotal,36,40,\ns9,9,9.5,yes")


@pytest.mark.parametrize("copies", [2, 400])
def test_joined_exports_lose_their_marks_titles_and_headers(read, copies):
    joined = read(("Shops,,,\n" + SHOPS).encode("utf-8-sig") * copies)
    assert joined == {name: values * copies for name, values in read(SHOPS).items()}


@pytest.mark.parametrize("times", ["2000,2005,2010", "1/22/20,1/23/20,1/24/20"])
def test_times_may_name_columns(read, times):
    table = read(f"country,{times}\nChile,4,1,9\nPeru,2,7,3\n")
    assert list(table) == ["country", *times.split(",")]


def test_a_workbooks_numbers_are_never_read_as_thousands(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["typed", "true"], ["1,5", 1.125], ["2,5", 2.375], ["3,5", 3]):
        workbook.active.append(row)
    workbook.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx").to_dict()
    assert table == {"typed": [1.5, 2.5, 3.5], "true": [1.125, 2.375, 3]}


def test_codes_keep_their_trailing_zeros(tmp_path):
    (tmp_path / "t.csv").write_text("code,n\n3.1,1\n3.10,2\n,3\n")
    assert labels_of(read_table(tmp_path / "t.csv"), "code").to_list() == ["3.1", "3.10", None]


def test_a_label_merged_over_rows_belongs_to_each(tmp_path):
    book = openpyxl.Workbook()
    for row in ([], [None, "mouse", "t"], *([None, name, 1.5] for name in "aaabb")):
        book.active.append(row)
    book.active.merge_cells("B3:B5")
    book.active.merge_cells("B6:B7")
    book.active["C7"] = datetime.timedelta(days=1, seconds=2)
    book.save(tmp_path / "x.xlsx")
    expected = {"mouse": list("aaabb"), "t": [1.5] * 4 + [86_402]}
    assert read_table(tmp_path / "x.xlsx").to_dict() == expected
