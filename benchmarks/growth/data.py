"""Readers and synthetic sources."""

from pathlib import Path

import numpy as np
import pandas as pd

import fewbits as fb
from harness import Case
from inputs import random, saved_table, string_labels, table


def read_whole(path):
    return dict(fb.read_table(path).columns)


def click_log(n):
    rng = random()
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(10**7, size=n), "s")
    users = [f"u{each}" for each in rng.integers(n // 20, size=n)]
    pd.DataFrame({"user": users, "time": times, "page": string_labels(n)}).to_csv(
        "log.csv", index=False
    )
    return "log.csv"


def parquet(n):
    table(n).to_parquet("table.parquet")
    return "table.parquet"


def reads(n):
    lines = random().choice(list("ACGT"), (n // 100, 100))
    Path("reads.fasta").write_text("".join(f">read\n{''.join(line)}\n" for line in lines))
    return "reads.fasta"


def cases():
    pandas = {"peer_name": "pandas", "peer": pd.read_csv}
    yield Case("read_table", "CSV with IDs", 10**5, saved_table, read_whole, **pandas)
    yield Case(
        "read_table",
        "decimal commas",
        10**4,
        lambda n: saved_table(n, sep=";", decimal=","),
        read_whole,
        peer_name="pandas",
        peer=lambda path: pd.read_csv(path, sep=";", decimal=","),
    )
    yield Case("read_table", "Parquet", 10**4, parquet, read_whole)
    yield Case(
        "read_symbols",
        "a click log, by user and time",
        10**5,
        click_log,
        lambda path: fb.read_symbols(path, column="page", by="user", sort_by="time"),
    )
    yield Case("read_symbols", "FASTA, reads of 100", 10**6, reads, fb.read_symbols)
    yield Case(
        "as_symbols",
        "a column of strings",
        10**5,
        lambda n: pd.Series(string_labels(n)),
        fb.as_symbols,
        peer_name="pandas",
        peer=pd.factorize,
    )
    yield Case(
        "sources",
        "a chain of order 3",
        10**6,
        lambda n: (n, random().dirichlet(np.ones(8), (8, 8, 8))),
        lambda given: fb.sources.markov(*given, rng=0),
    )
