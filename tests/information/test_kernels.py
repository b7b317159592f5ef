import itertools

import numpy as np
import pytest

from fewbits.information import bins, neighbours
from fewbits.information.ksg import ksg
from fewbits.information.rare import packing
from fewbits.information.variables import NO_CELLS, SIGMA, Variable, labelled, ranked
from naive import information as naive


@pytest.mark.parametrize("axes", [1, 2, 5])
@pytest.mark.parametrize("span", [1, 3, 40, 2**28])
@pytest.mark.parametrize(("labels", "k"), [(0, 3), (4, 20), (120, 2)])
def test_neighbours_match_brute_force(axes, span, labels, k, monkeypatch):
    monkeypatch.setattr(neighbours, "_TASK_LEAVES", 1)
    rng = np.random.default_rng(axes + span)
    points = rng.integers(-span, span, (axes, 400), dtype=np.int32) * (rng.random(400) < 0.7)
    cells = labelled(rng.integers(labels, size=400)).cells if labels else NO_CELLS
    between = naive.distances(points, cells)
    far = neighbours.beyond(np.int32)

    radius, counts = neighbours.nearest(points, cells, k)
    assert np.array_equal(radius, np.minimum(np.sort(between)[:, k], far))
    other = rng.choice(np.append(radius, [0, far]).astype(np.int32), 400)
    for radii, found in [(radius, counts), (other, neighbours.count(points, cells, other))]:
        assert np.array_equal(found.inside, (between < radii[:, None]).sum(axis=1))
        assert np.array_equal(found.within, (between <= radii[:, None]).sum(axis=1))


@pytest.mark.parametrize("span", [2, 30, 2**28])
@pytest.mark.parametrize("labels", [0, 3])
def test_one_search_counts_all_margins(span, labels, monkeypatch):
    monkeypatch.delattr(neighbours, "count")
    monkeypatch.setattr(neighbours, "_NESTED_ROWS", 300)
    rng = np.random.default_rng(span)
    points = rng.integers(-span, span, (6, 300), dtype=np.int32) * (rng.random(300) < 0.8)
    cells = rng.integers(labels, size=(3, 300), dtype=np.int32) if labels else [NO_CELLS] * 3
    x, y, z = map(Variable, (points[: 0 if labels else 1], points[1:3], points[2:]), cells)
    radius = rng.choice(np.array([0, span // 2, span, 2**30], np.int32), 300)
    between = [naive.distances(side.coordinates, side.cells) for side in (x, y, z)]
    for found, side in zip(neighbours.count_margins(x, y, z, radius), between, strict=True):
        distances = np.maximum(side, between[2])
        assert np.array_equal(found.inside, (distances < radius[:, None]).sum(axis=1))
        assert np.array_equal(found.within, (distances <= radius[:, None]).sum(axis=1))


@pytest.mark.parametrize("conditional", [False, True])
@pytest.mark.parametrize("x_is_labels", [False, True])
def test_ksg_matches_the_textbook_forms(conditional, x_is_labels):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(4, 300)) + rng.normal(size=300)
    points = (values * SIGMA / 2).astype(np.int32)
    x = labelled(points[0] > 0) if x_is_labels else Variable(points[:1])
    y, z = Variable(points[1:3]), Variable(points[3:] if conditional else points[:0])
    expected = naive.ksg(*(naive.distances(v.coordinates, v.cells) for v in (x, y, z)), 4)
    assert ksg(x, y, z if conditional else None, 4).nats == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("convert", [labelled, ranked])
def test_atoms_are_counted(convert):
    x, noise = np.random.default_rng(0).integers(3, size=(2, 500))
    found = ksg(convert(x), convert(x + noise), None, 3)
    assert found.nats == pytest.approx(naive.counted(x, x + noise), abs=1e-12)


@pytest.mark.parametrize("kinds", ["nn", "ln", "nl", "nnn", "lnl", "lln"])
@pytest.mark.parametrize("k", [1, 6])
def test_one_row_can_stand_for_its_equals(kinds, k, monkeypatch):
    counts = np.random.default_rng(k).poisson(0.3, (4, 20_000))
    convert = {"n": ranked, "l": labelled}
    sides = [convert[kind](counts[i] + counts[3] // 2) for i, kind in enumerate(kinds)]
    arguments = *[*sides, None][:3], k
    with monkeypatch.context() as patch:
        patch.delattr("fewbits.information.ksg.nearest")
        found = ksg(*arguments)
    monkeypatch.setattr("fewbits.information.ties._MOST_DISTINCT", 0)
    assert found == pytest.approx(ksg(*arguments), abs=1e-12)


def test_ties_give_the_mean_of_breaking_them_at_random():
    rng = np.random.default_rng(0)
    x = labelled(rng.integers(4, size=200))
    y = rng.integers(40, size=(1, 200), dtype=np.int32) + 4 * x.cells
    apart, between = naive.distances(x.coordinates, x.cells), naive.distances(y)
    jittered = [between + rng.random(between.shape) * (1 - np.eye(200)) / 2 for _ in range(150)]
    expected = np.mean([naive.ksg(apart, each, 0 * between, 3) for each in jittered])
    assert ksg(x, Variable(y), None, 3).nats == pytest.approx(expected, abs=0.005)


def test_g_at_each_resolution_leaves_out_missing_rows():
    rng = np.random.default_rng(0)
    x, y = rng.integers(9, size=500, dtype=np.uint8), rng.integers(8, size=500, dtype=np.uint8)
    table = bins.BinTable.of([bins.Bins(x, 8, True), bins.Bins(x, 9, False)])
    g = bins.g_by_resolution(table, bins.Bins(np.array([y[::-1], y]), 8, True), 3)[1]
    for halvings in range(3):
        ordered = naive.g_statistic(x[x < 8] >> halvings, y[x < 8] >> halvings)
        assert g[:, halvings] == pytest.approx([ordered, naive.g_statistic(x, y >> halvings)], 1e-5)


def test_conditional_scores_sum_g_over_strata():
    strata, x, y = np.random.default_rng(0).integers(3, size=(3, 900), dtype=np.uint8)
    table = bins.BinTable.of([bins.Bins(x, 3, False)])
    score = bins.conditional_scores(table, bins.Bins(y, 3, False), strata, bins.count_logs(900))
    g = sum(naive.g_statistic(x[strata == s], y[strata == s]) for s in range(3))
    assert score == pytest.approx(((g / 12) ** (1 / 3) - 1 + 1 / 54) * 54**0.5, abs=1e-5)


@pytest.mark.parametrize("rows", [(4, 5), (2, 3, 4), (1, 4, 9), (0, 5, 6, 24)])
def test_a_small_class_gets_the_share_of_all_classes_that_are_as_tight(rows):
    spans = [max(each) - min(each) for each in itertools.combinations(range(25), len(rows))]
    found = packing(labelled(np.isin(np.arange(25), rows)), ranked(np.arange(25.0)))
    assert found.chance == pytest.approx(np.mean(np.array(spans) <= max(rows) - min(rows)))


@pytest.mark.parametrize("offset", [0, 2.0**50, -(2.0**50)])
def test_ranks_see_the_last_bit(offset):
    steps = np.random.default_rng(0).integers(-300, 300, 900)
    values = np.append(steps + offset, [-0.0, np.inf, 0])
    scores = ranked(values).coordinates[0]
    assert np.array_equal(scores[:, None] < scores, values[:, None] < values)
