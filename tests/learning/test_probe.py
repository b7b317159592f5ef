from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import fewbits
from fewbits import FewbitsError, FewbitsWarning, prequential_code, probe
from fewbits.learning.designs import arranged
from fewbits.learning.products import back_project, scores_of
from fewbits.learning.sparse_designs import sparse_design
from naive.label_codes import kt_bits


def blobs(rows=300, width=12, classes=3, signal=1.0, seed=0):
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=rows)
    centres = signal * random.normal(size=(classes, width))
    return random.normal(size=(rows, width)) + centres[labels], labels


def test_it_nears_the_entropy_of_a_logistic_source():
    random = np.random.default_rng(0)
    x = random.normal(size=8000)
    chance = 1 / (1 + np.exp(1 - 2 * x))
    labels = random.random(8000) < chance
    ideal = -np.log2(np.where(labels, chance, 1 - chance)).sum()
    found = probe(x, labels, orders=2)
    assert ideal < found.bits < ideal + 50
    assert found.baseline_bits == pytest.approx(kt_bits(labels))
    assert found.compression == found.baseline_bits / found.bits
    assert found.bits_per_label @ np.diff(found.block_ends, prepend=0) == pytest.approx(found.bits)
    assert found.spread == pytest.approx(found.bits_by_order.std(ddof=1))
    assert found.control_compression == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(("rows", "width"), [(1000, 20), (120, 2000), (40, 40)])
def test_random_features_score_as_noise(rows, width):
    found = probe(*blobs(rows, width, signal=0), control=False)
    assert found.compression == pytest.approx(1, abs=0.03)


def test_sorting_units_label_names_and_workers_change_nothing():
    features, labels = blobs()
    bits = probe(features, labels, orders=2, control=False).bits
    by_label = np.argsort(-labels)
    with ThreadPoolExecutor(1) as one:
        for other in (
            probe(features[by_label], labels[by_label], orders=2, executor=one),
            probe(features * np.geomspace(1e-6, 1e6, 12) + 1e3, labels, orders=2),
            probe(features * np.geomspace(1e-200, 1e200, 12), labels, orders=2),
            probe(features, np.array(["c", "a", "b"])[labels], orders=2),
        ):
            assert other.bits == pytest.approx(bits, rel=1e-3)


def test_groups_stop_a_probe_from_recognising_subjects():
    features, subjects = blobs(1200, 60, classes=40)
    labels = subjects % 2
    assert probe(features, labels, orders=2, control=False).compression > 1.3
    assert 0.8 < probe(features, labels, groups=subjects).compression < 1.05
    features[:, 0] += 8 * labels
    assert probe(features[:, :3], labels, groups=subjects, orders=2).compression > 2


def test_representations_compare_and_draw(tmp_path):
    features, labels = blobs()
    found = probe({"$noise$": blobs(seed=1)[0], "<b>signal": features}, labels, orders=2)
    assert found.best == "<b>signal"
    assert found[found.best].bits == probe(features, labels, orders=2).bits
    assert fewbits.plot(found).get_yticklabels()[1].get_text() == "<b>signal"
    fewbits.report(found, tmp_path / "probe.html")
    assert "&lt;b&gt;signal" in (tmp_path / "probe.html").read_text()


def test_a_table_may_hold_labels_names_and_gaps():
    _, labels = blobs()
    table = pd.DataFrame({"kind": np.array(["x", "y", "z"])[labels], "size": 1.0})
    table["name"] = [f"row {row}" for row in range(300)]
    table.loc[3, "size"] = np.nan
    with pytest.warns(FewbitsWarning, match="1 row with no label"):
        found = probe(table, [None, *labels[1:]], orders=1)
    assert found.rows == 299
    assert found.compression > 8


@pytest.mark.parametrize(
    ("features", "labels", "options", "message"),
    [
        (np.ones((5, 2)), [0, 1] * 3, {}, "6 labels, but 5 rows"),
        (np.ones(6), [1] * 6, {}, "two classes"),
        (np.ones(6), np.linspace(0, 1, 6), {}, "bin them"),
        ([1, 2, np.nan, 4], [0, 1] * 2, {}, "row 3"),
        (["a"] * 4, [0, 1] * 2, {}, "array of numbers"),
        (np.ones((4, 2, 2)), [0, 1] * 2, {}, "rows × features"),
        (np.ones(4), [0, 1] * 2, {"groups": [7] * 4}, "one group"),
        (np.ones(4), [0, 1] * 2, {"orders": 0}, "orders"),
        (np.ma.masked_equal([1, 2, 9, 4], 9), [0, 1] * 2, {}, "row 3"),
        (sparse.eye(5), [0, 1] * 3, {}, "6 labels, but 5 rows"),
        (sparse.eye(4) * 1j, [0, 1] * 2, {}, "real numbers"),
        (sparse.diags([1, 2, np.inf, np.nan]), [0, 1] * 2, {}, "row 3"),
        (sparse.kron(np.ones((2, 30)), sparse.eye(2000)), [*range(2000)] * 2, {}, "columns × cl"),
        (np.ones(60_000), np.arange(60_000) // 5, {}, "rows × classes"),
        ({}, [0, 1] * 2, {}, "no representations"),
    ],
)
def test_bad_input_is_named(features, labels, options, message):
    with pytest.raises(FewbitsError, match=message):
        probe(features, labels, **options)


def test_constant_features_and_two_rows_are_coded():
    assert probe(np.ones((2, 3)), [0, 1]).baseline_bits == pytest.approx(3)
    assert probe(np.ones((200, 3)), [0, 1] * 100).compression == pytest.approx(1, abs=0.02)


def test_the_probe_is_no_longer_than_scikit_learns():
    features, labels = blobs(1000, 100, classes=5, signal=0.25)
    peer = prequential_code(LogisticRegression(), features, labels, orders=2, control=False)
    assert probe(features, labels, orders=2, control=False).bits < peer.bits < peer.baseline_bits


def test_an_overconfident_learner_and_an_unseen_class_stay_codable():
    features, labels = blobs(signal=0)
    labels[0] = 9
    found = prequential_code(DecisionTreeClassifier(random_state=0), features, labels, orders=2)
    assert found.classes == 4
    assert found.compression == pytest.approx(1, abs=0.02)


def test_a_fitted_classifier_leaks_nothing_and_is_left_alone():
    features, labels = blobs(100, 200, signal=0)
    fitted = LogisticRegression(warm_start=True, tol=1e3)
    fitted.coef_ = before = LogisticRegression().fit(features, labels).coef_
    fitted.intercept_ = np.zeros(3)
    assert prequential_code(fitted, features, labels, orders=1).compression < 1.03
    assert fitted.coef_ is before


def test_a_pipeline_takes_texts():
    labels = ["spam", "ham"] * 100
    texts = [f"{label} number{index}" for index, label in enumerate(labels)]
    pipeline = make_pipeline(CountVectorizer(), MultinomialNB())
    assert prequential_code(pipeline, texts, labels, orders=1, control=False).compression > 4


def test_a_classifier_that_needs_more_rows_says_so():
    with pytest.raises(FewbitsError, match="first_block"):
        prequential_code(KNeighborsClassifier(30), *blobs())
    with pytest.raises(FewbitsError, match="predict_proba"):
        prequential_code(LogisticRegression, *blobs())


def test_every_file_layout_gives_the_same_bits(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    features, labels = blobs(120, 4)
    subjects = np.arange(120) // 3
    np.save("x.npy", features)
    np.save("y.npy", labels)
    np.savez("all.npz", layers=np.stack([features, features**2]), y=labels, who=subjects)
    table = pd.DataFrame(features).add_prefix("f").assign(Y=labels, who=subjects, leak=labels)
    table.to_csv("all.csv", index=False, sep=";", decimal=",")
    expected = probe(features, labels, groups=subjects, orders=1).bits
    for name, arguments in {
        "x.npy": "x.npy --labels y.npy --groups all.csv:who",
        "layers[0]": "all.npz --labels y --groups who",
        "all.csv": "all.csv --labels y --groups who --ignore leak",
    }.items():
        found = cli("probe", *arguments.split(), "--orders", 1, "--json").json
        assert found["probes"][name]["bits"] == pytest.approx(expected)
    assert "shorter" in cli("probe", "x.npy", "--labels", "y.npy").out
    assert "all.npz:NAME" in cli("probe", "x.npy", "--labels", "all.npz").err
    assert "layers, y, who" in cli("probe", "all.npz", "--labels", "target").err


@pytest.mark.parametrize("rows", [60, 400])
def test_one_wild_value_does_not_hide_its_column(rows):
    features = np.random.default_rng(0).normal(size=(rows, 2))
    labels = features[:, 0] > 0
    features[np.flatnonzero(labels)[0], 0] = 999_999
    assert fewbits.probe(features, labels, control=False).compression > 2
    assert features.max() == 999_999


@pytest.mark.parametrize("share", [0.03, 0.5])
def test_a_code_for_missing_scores_as_a_gap_does(share):
    random = np.random.default_rng(0)
    values = random.normal(size=1000)
    labels = values + random.normal(size=1000) / 3 > 0
    missing = random.random(1000) < share
    gaps = probe(pd.DataFrame({"x": np.where(missing, np.nan, values)}), labels, control=False)
    coded = probe(np.where(missing, -9999, values), labels, control=False)
    assert gaps.compression > 1.3
    assert coded.bits == pytest.approx(gaps.bits, rel=0.02)


def test_copied_rows_are_pointed_out_but_repeated_levels_are_not():
    features, labels = (np.repeat(each, 3, axis=0) for each in blobs(100, 60, signal=0))
    with pytest.warns(FewbitsWarning, match="200 rows of features repeat"):
        probe(features, labels, orders=1)
    assert probe(features, labels, groups=np.arange(300) // 3, orders=1).compression < 1.02
    assert probe(pd.Series(np.arange(300) // 3).astype(str), labels, orders=1).compression > 1.1


def test_wide_features_give_the_same_bits_in_their_own_span(monkeypatch):
    features, labels = blobs(100, 1500, signal=0.15)
    turned = probe(features, labels, control=False)
    assert probe(features[::-1], labels[::-1], control=False).bits == pytest.approx(turned.bits)
    monkeypatch.setattr("fewbits.learning.designs._MOST_ROWS_TURNED", 0)
    assert turned.compression > 1.2
    assert probe(features, labels, control=False).bits == pytest.approx(turned.bits, rel=0.01)


def test_the_index_and_the_labels_are_no_features(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"x": blobs(signal=0)[0][:, 0], "y": np.arange(300) // 150})
    expected = probe(table[["x"]], table.y, orders=1).bits
    with pytest.warns(FewbitsWarning, match="'y', which holds the labels"):
        assert probe(table, table.y, orders=1).bits == expected
    table.to_csv("a.csv")
    table.set_index(table.index * 3 + 7).to_csv("b.csv")
    table[::-1].to_csv("reversed.csv")
    for labels in ("y", f"{tmp_path}/a.csv:y"):
        found = cli("probe", "a.csv", "b.csv", "--labels", labels, "--orders", 1, "--json").json
        assert [each["bits"] for each in found["probes"].values()] == pytest.approx([expected] * 2)
    assert "same order" in cli("probe", "a.csv", "reversed.csv", "--labels", "y").err


def test_an_ignored_column_is_never_read(cli, tmp_path):
    rows = [f"{n + 0.5 if n != 7 else 'about 7'},{n % 3},{n % 3 == 0}" for n in range(60)]
    (tmp_path / "t.csv").write_text("\n".join(["slip,x,y", *rows]))
    assert "about 7" in cli("probe", tmp_path / "t.csv", "--labels", "y").err
    found = cli("probe", tmp_path / "t.csv", "--labels", "y", "--ignore", "slip", "--json").json
    assert found["reading"].endswith("the features are x")


def words(rows=600, width=2000, classes=3):
    """Counts of 20 words a row, from a Zipf law that each class bends."""
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=rows)
    laws = random.lognormal(0, 0.7, (classes, width)) / np.arange(5, width + 5)
    laws /= laws.sum(axis=1, keepdims=True)
    return sparse.csr_array(random.multinomial(20, laws[labels]).astype(float)), labels


def sparse_bits(features, labels):
    return probe(features, labels, orders=2, control=False).bits


@pytest.mark.parametrize("classes", [1, 2, 5])
def test_sparse_products_are_those_of_the_centred_matrix(classes):
    random = np.random.default_rng(classes)
    counts = words(80, 300)[0].toarray()
    counts = counts[:, np.isin((counts > 0).sum(axis=0), range(2, 41))]
    roots = np.sqrt((counts > 0).sum(axis=0))
    scaled = (counts - counts.mean(axis=0)) / counts.std(axis=0) * np.sqrt(roots / roots.mean())
    order = random.permutation(80)
    inputs, rows, widths = arranged(sparse_design(sparse.csc_array(counts)), order)
    first_use = (counts[order] > 0).argmax(axis=0)
    assert list(widths) == [1 + (first_use <= row).sum() for row in range(80)]
    expected = np.zeros((80, len(inputs.rest)))
    expected[:, 0] = len(roots) ** 0.5
    expected[:, 1 : len(roots) + 1] = scaled[:, np.argsort(first_use, kind="stable")]
    weights = random.standard_normal((classes, 32), np.float32)
    scores = scores_of(weights, inputs.features, rows)
    assert scores == pytest.approx(weights @ expected[order, :32].T, abs=1e-4)
    sums = np.ones((classes, len(inputs.rest)), np.float32)
    back_project(scores, inputs.features, rows, sums)
    assert sums == pytest.approx(1 + scores @ expected[order], rel=1e-4, abs=0.01)


def test_sparse_codes_are_as_short_as_dense_ones():
    counts, labels = words()
    assert sparse_bits(counts, labels) < sparse_bits(counts.toarray(), labels)
    assert probe(counts, labels).control_compression == pytest.approx(1, abs=0.02)
    levels = np.random.default_rng(1).integers(40, size=2000)
    one_hot, labels = np.eye(40)[levels], (levels + (np.arange(2000) % 10 == 0)) % 2
    expected = sparse_bits(one_hot, labels)
    assert sparse_bits(sparse.csr_array(one_hot), labels) == pytest.approx(expected, rel=0.03)
    features, labels = blobs()
    assert sparse_bits(sparse.csr_array(features), labels) == sparse_bits(features, labels)


def test_sparse_formats_units_and_empty_columns_change_nothing():
    counts, labels = words()
    before, bits, cells = counts.copy(), sparse_bits(counts, labels), counts.tocoo()
    rows, columns = np.tile(cells.row, 2), np.tile(cells.col, 2).astype(np.int64)
    for other in (
        sparse.csc_matrix(counts, dtype=np.uint8),
        counts.tolil(),
        counts * np.geomspace(1e-200, 1e200, 2000),
        sparse.coo_array((np.tile(cells.data, 2), (rows, columns << 28)), (600, 1 << 40)),
    ):
        assert sparse_bits(other, labels) == pytest.approx(bits, rel=1e-3)
    assert sparse_bits(counts[::-1], labels[::-1]) == pytest.approx(bits, rel=1e-3)
    with pytest.warns(FewbitsWarning, match="no label"):
        longer = sparse_bits(sparse.vstack([counts[:1], counts]), [None, *labels])
    assert longer == pytest.approx(bits, rel=1e-3)
    assert (counts != before).nnz == 0


@pytest.mark.parametrize(("share", "offset"), [(0.4, 0), (1, 1e9)])
@pytest.mark.parametrize("wild", [1, 100])
def test_wild_values_and_offsets_do_not_hide_a_sparse_column(share, offset, wild):
    random = np.random.default_rng(0)
    values = random.normal(size=1000) * (random.random(1000) < share)
    labels = np.where(values, values, random.normal(size=1000)) > 0
    values += offset
    values[:wild] = -999_999
    features = sparse.hstack([values[:, None], sparse.eye(1000)])
    assert sparse_bits(features, labels) < 1.05 * sparse_bits(values, labels) < 900


@pytest.mark.parametrize("features", [sparse.eye(30_000), sparse.csr_array((30_000, 10**6))])
def test_sparse_features_that_teach_nothing_score_as_noise(features):
    found = probe(features, [0, 1] * 15_000, orders=1, control=False)
    assert found.compression == pytest.approx(1, abs=0.01)
