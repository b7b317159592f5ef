"""Readers, binning and synthetic sources."""

import fewbits as fb
from harness import Case
from inputs import saved_table


def cases():
    yield Case("read_table", "CSV", 10**4, saved_table, lambda p: dict(fb.read_table(p).columns))
