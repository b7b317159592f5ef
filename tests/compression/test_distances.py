import gzip
import itertools
import lzma
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fewbits
from fewbits import FewbitsError, distance
from fewbits.views.pages import Chart, page_of
from fewbits.views.plots import render
from naive.archives import noise, prose

A, B = prose(4000), noise(3000)


def test_distance_is_symmetric_and_spans_zero_to_one():
    assert distance(A, A) < 0.05
    assert distance(A, B) == distance(B, A) == pytest.approx(1, abs=0.03)
    assert distance(B, B[:1500]) == pytest.approx(0.5, abs=0.03)
    assert (distance(b"", b""), distance(A, b"")) == (0, 1)


def test_gzip_cannot_see_a_copy_past_its_window():
    data = noise(50_000)
    assert distance(data, data) < 0.01 < 0.95 < distance(data, data, model=gzip.compress)


def test_the_tree_joins_relatives_first():
    items = {"a": A, "b": B, "a2": A[:3500] + b"!", "b2": B[1000:] + noise(1000, 1)}
    found = fewbits.distance_matrix(items)
    assert found.merges[:2, :2].tolist() == [[0, 2], [1, 3]]
    assert np.array_equal(found.matrix, found.matrix.T)
    assert found.matrix[0, 1] == distance(A, B)


@pytest.mark.parametrize("model", ["mix", "online"])
def test_a_matrix_is_its_definition_however_the_work_is_shared(model):
    items = [b"", *(prose(90 * seed, seed) for seed in range(1, 9))]
    with ThreadPoolExecutor(1) as pool:
        found = fewbits.distance_matrix(items, model=model, executor=pool)
    assert found.bits.tolist() == [fewbits.code_length(item, model) for item in items]
    for x, y in itertools.combinations_with_replacement(np.argsort(found.bits)[1:], 2):
        expected = fewbits.code_length(items[y], model, given=items[x]) / found.bits[y]
        assert found.matrix[x, y] == found.matrix[y, x] == expected


def test_standard_compressors_go_by_name():
    packed = [len(lzma.compress(data)) for data in (A, B, A + B)]
    assert (distance(b"", b"", model="xz"), distance(A, b"", model="xz")) == (0, 1)
    assert distance(A, B, model="xz") == (packed[2] - packed[0]) / packed[1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [2, 13, 101])
def test_any_number_of_items_is_drawn_even_with_no_distance(count):
    page = page_of(fewbits.distance_matrix([b""] * count, model="gzip"))
    assert len(page.blocks[0].header) == 5
    assert all(render(block) for block in page.blocks if isinstance(block, Chart))


def test_refusals():
    for items, message in [
        (5, "a list or a dict"),
        ("ab", "a list or a dict"),
        ({1: A, "1": B}, "same name"),
        ([b""] * 2001, "at most 2,000"),
        (["a.fasta", "b.fasta"], "file's name"),
    ]:
        with pytest.raises(FewbitsError, match=message):
            fewbits.distance_matrix(items)
    with pytest.raises(FewbitsError, match="must return bytes"):
        distance(A, B, model=len)
    with pytest.raises(FewbitsError, match="at least two"):
        fewbits.distance_matrix([A])
    with pytest.raises(FewbitsError, match="b is over the 8,388,608"):
        distance(A, bytes(2**23 + 1))


@pytest.mark.parametrize("name", ["source-coding", "chain-rule"])
def test_experiments(name):
    checks = fewbits.run_experiment(name, quick=True).checks
    assert all(check.comparison.verdict == "CONFIRMED" for check in checks if check.control)
    assert all(check.comparison.verdict != "FALSIFIED" for check in checks)
