from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from fewbits import FewbitsError, bottleneck_clusters
from naive import bottleneck as naive


def planted(rng, rows=6000):
    """Thirty inputs in three families, and whether an event happened."""
    x = rng.integers(30, size=rows)
    return x, rng.random(rows) < np.array([0.1, 0.5, 0.9])[x % 3]


@pytest.mark.parametrize("seed", range(4))
def test_small_tables_get_the_best_partition(seed):
    table = np.random.default_rng(seed).poisson(1.5, size=(7, 5))
    found = bottleneck_clusters(table, 3)
    assert found.relevance == pytest.approx(naive.every_partition(table, 3)[:, 1].max())
    point = naive.plane_point(table, np.eye(3)[found.labels])
    assert (found.complexity, found.relevance) == pytest.approx(point)
    assert found.ceiling == pytest.approx(naive.information(table))


@pytest.mark.parametrize("scale", [1, 0.37])
def test_no_single_move_improves_a_sparse_clustering(scale):
    table = scale * np.random.default_rng(0).poisson(0.4, size=(60, 25))
    table[7] = 0
    found = bottleneck_clusters(scipy.sparse.csr_array(table), 11, restarts=2)
    assert found.labels[7] == -1
    assert sorted(row for group in found.groups for row in group) == [*range(7), *range(8, 60)]
    assert np.isnan(found.heldout) == (scale != 1)
    for row, group in np.ndindex(60, 11):
        moved = found.labels.copy()
        moved[row] = group
        assert naive.information(np.eye(11)[moved].T @ table) <= found.relevance + 1e-9


def test_planted_groups_are_counted_found_and_scored():
    x, y = planted(np.random.default_rng(0))
    found = bottleneck_clusters(x=x, y=y)
    assert sorted(map(sorted, found.groups)) == [list(range(i, 30, 3)) for i in range(3)]
    truth = naive.information([[1, 9], [5, 5], [9, 1]])
    assert found.heldout == pytest.approx(truth, abs=3 * found.heldout_error)
    assert 0.005 < found.heldout_error < 0.015


@pytest.mark.parametrize("seed", range(5))
def test_a_shuffled_target_shows_no_information(seed):
    x, y = np.random.default_rng(seed).integers([150, 4], size=(1500, 2)).T
    found = bottleneck_clusters(x=x, y=y, k=5, bins=0)
    assert found.relevance > 0.1
    assert found.heldout == 0
    assert len(bottleneck_clusters(x=x, y=y).groups) == 1


def test_topics_are_counted_in_a_sparse_table():
    rng = np.random.default_rng(0)
    topics = 0.3 * rng.dirichlet(np.full(5000, 0.05), 3) + 0.7 / 5000
    found = bottleneck_clusters(rng.multinomial(80, topics[np.arange(300) % 3]))
    assert sorted(map(sorted, found.groups)) == [list(range(i, 300, 3)) for i in range(3)]
    assert 5 * found.heldout_error < found.heldout < naive.information(topics)


@pytest.mark.parametrize("k", [8, 9, 13, 14])
def test_many_groups_are_counted(k):
    table = np.random.default_rng(0).poisson(5 + 30 * np.eye(k)[np.arange(5 * k) % k])
    assert len(bottleneck_clusters(table, restarts=30).groups) == k


def test_names_and_workers_change_nothing():
    x, y = planted(np.random.default_rng(1), 400)
    plain = bottleneck_clusters(x=x, y=y, k=4)
    with ThreadPoolExecutor(3) as pool:
        other = bottleneck_clusters(x=2**60 - x, y=np.where(y, "a", "b"), k=4, executor=pool)
    assert (other.relevance, other.heldout) == (plain.relevance, plain.heldout)
    assert other.names == tuple(2**60 - name for name in plain.names)
    assert np.array_equal(other.labels, plain.labels)


@pytest.mark.parametrize("rows", [1000, 100_000])
def test_measurements_are_cut_into_ranges_and_codes_are_not(rows):
    rng = np.random.default_rng(0)
    x, chance = rng.integers(100, size=rows), rng.random(rows)
    smooth = bottleneck_clusters(x=x, y=chance < x / 100, k=2)
    assert (smooth.binned, len(smooth.names)) == (("x",), 20)
    starts = [[int(name.split()[0]) for name in group] for group in smooth.groups]
    assert all(group == sorted(group) for group in starts)
    coded = bottleneck_clusters(x=x, y=(chance < 0.1) ^ (x * x % 7 < 2), k=2)
    assert (coded.binned, len(coded.names)) == ((), 100)
    assert coded.heldout > 0.4
    assert bottleneck_clusters(x=x + chance, y=chance, k=2).binned == ("x", "y")
    assert len(bottleneck_clusters(x=x, y=x % 2, k=2, bins=5).names) == 5


def test_a_crosstab_names_its_rows():
    table = pd.DataFrame([[9, 1], [1, 19], [8, 1]], index=["a", "b", "c"])
    assert bottleneck_clusters(table, 2).groups == (("b",), ("a", "c"))


def test_impossible_requests_are_refused():
    with pytest.raises(FewbitsError, match="from 1 to 2"):
        bottleneck_clusters([[1, 2], [0, 0], [3, 1]], 3)
    with pytest.raises(FewbitsError, match="give k"):
        bottleneck_clusters([[0.1, 0.2], [0.3, 0.4]])
    with pytest.raises(FewbitsError, match="ask for fewer"):
        bottleneck_clusters(scipy.sparse.eye_array(10_000), 5000)


def test_a_crosstabs_totals_are_not_data():
    x, y = planted(np.random.default_rng(0), 600)
    plain, totalled = (bottleneck_clusters(pd.crosstab(x, y, margins=m), 3) for m in (False, True))
    assert totalled.to_dict() == plain.to_dict()
