import gzip
import re
from pathlib import Path

import pytest

LAMBDA = Path(__file__).parents[2] / "examples" / "lambda_phage.fasta"


def test_the_example(cli):
    out = cli("analyze", LAMBDA, "--prove").out
    assert "as FASTA nucleotides" in out and "48,502 symbols" in out
    assert len(re.findall(r"yes$", out, re.MULTILINE)) == 3


@pytest.mark.parametrize(
    ("name", "order"),
    [
        ("MN908947.fasta", 2),
        ("pewee.txt", 4),
        ("sp500.txt", 2),
        ("alofi_rain.csv", 1),
        ("mvad.csv", 3),
    ],
)
def test_real_files(cli, public_data, name, order):
    found = cli("analyze", public_data / "sequences" / name, "--prove", "--json").json
    assert (found["schema_version"], found["warnings"], found["order"]) == (1, [], order)
    assert all(proof["agrees"] for proof in found["proofs"])


def test_gzip_on_standard_input(process):
    ran = process("analyze", stdin=gzip.compress(b"abc" * 100 + b"\r\n"))
    assert b"300 symbols of 3 labels" in ran.stdout


def test_many_files_and_each_sequence_get_a_row(cli, tmp_path):
    (tmp_path / "a.csv").write_text("id,s\n" + "x,a\nx,b\ny,a\n" * 50)
    (tmp_path / "b.txt").write_text("aab" * 50)
    rows = cli("analyze", tmp_path / "a.csv", "-c", "s", "--by", "id", "--each", "--json").json[
        "rows"
    ]
    assert [(row["name"], row["order"]) for row in rows] == [("x", 1), ("y", 0)]
    report = tmp_path / "r.html"
    rows = cli("analyze", tmp_path / "b.txt", LAMBDA, "--json", "--report", report).json["rows"]
    assert [row["order"] for row in rows] == [2, 3]
    assert "complexity-entropy plane" in report.read_text()


def test_labels_stay_text_and_reports_are_not_overwritten(cli, tmp_path):
    labels = ["<script>x</script>", "[red]$\\frac{$", "\x1b[2Jb"]
    (tmp_path / "x.txt").write_text("\n".join(labels * 100))
    arguments = "analyze", tmp_path / "x.txt", "--as", "lines", "--report", tmp_path / "r.html"
    out = cli(*arguments).out
    assert "[red]" in out and "\x1b" not in out
    page = (tmp_path / "r.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page and page.count("<img") == 4
    assert "--force" in cli(*arguments).err
    assert cli(*arguments, "--force").status == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["nowhere"], "No such file"), ([LAMBDA, "--depth", 10**9], "0 to 256")],
)
def test_an_error_is_one_line(cli, arguments, cause):
    status, out, err = cli("analyze", *arguments)
    assert (status, out) == (1, "") and cause in err.splitlines()[-1]
