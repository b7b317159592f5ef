import numpy as np
import pytest

import fewbits
from fewbits.coding.coder import encoder
from fewbits.compression import models
from fewbits.compression.mix import features, routes
from fewbits.compression.mix.histories import state_machine
from fewbits.compression.mix.tunings import DIRECT, HASHED, SELECTORS, TUNINGS
from fewbits.compression.online.codec import MODELS
from fewbits.compression.online.network import learn, new_network, predict
from fewbits.core.jit import kernel
from fewbits.views.pages import page_of
from fewbits.views.plots import render
from naive import mixing
from naive.archives import medley, noise, prose, shortcuts

both_models = pytest.mark.parametrize("model", ["mix", "online"])


@kernel
def observe_all(memory, text, records):
    for end in range(1, len(text) + 1):
        features.observe(memory, text, end)
        records[end - 1] = memory.seen[0]


def observed(data):
    records = np.zeros(len(data), features.RECORD)
    observe_all(features.new_memory(), np.frombuffer(data, np.uint8), records)
    return records


def test_features_match_their_definitions():
    data = medley()
    records = observed(data)
    for end in range(1, len(data), 97):
        expected = mixing.features(data[:end])
        assert {name: records[name][end - 1] for name in expected} == expected
    assert records["stride"][-1] == 7
    assert records["profile"][[2400, 3600, 5100, -1]].tolist() == [
        features.TEXT,
        features.BASES,
        features.WIDE_TEXT,
        features.BINARY,
    ]


def test_no_feature_leaves_the_range_that_sizes_its_tables():
    records = observed(noise(50_000) + medley() + b"(" * 600 + noise(2000) * 4)
    for name, count in features.BYTE_FEATURES.items():
        assert not count or 0 <= records[name].min() <= records[name].max() < count


@pytest.mark.parametrize("tuning", TUNINGS.values())
def test_a_tuning_fits_the_kernel(tuning):
    for hashed, direct, selectors in tuning.profiles:
        assert (len(hashed), len(direct), len(selectors)) == (HASHED, DIRECT, SELECTORS)
        assert set(" ".join(hashed).split()) <= set(features.BYTE_FEATURES)
        assert all(features.FEATURES[name] for name in " ".join(direct + selectors).split())
    transitions, counts = state_machine(tuning.rule)
    assert counts[transitions[:2]].tolist() == [[1, 0], [0, 1]]
    assert 0 < transitions.min() < transitions.max() < len(counts) < 2**15


@both_models
def test_the_chances_of_the_next_byte_sum_to_one(model):
    lengths = [fewbits.code_length(bytes([byte]), model, given=b"abcabcab") for byte in range(256)]
    assert np.exp2(-np.array(lengths)).sum() == pytest.approx(1, abs=1e-9)
    assert np.argmin(lengths) == ord("c")


next_route = kernel(routes.next_route)


def routes_taken(data):
    code, text = (
        models.load("mix").start(1 << len(data).bit_length()),
        np.frombuffer(bytearray(data), np.uint8),
    )
    taken, chances, coder = [], np.empty(len(data)), encoder(0)
    for at in range(len(data)):
        taken.append(next_route(code.args[0]))
        code(coder, text, at, chances[at : at + 1])
    return np.array(taken), -np.log2(chances)


def test_every_route_is_taken_and_left_wherever_the_slices_fall():
    taken, bits = routes_taken(shortcuts())
    assert np.array_equal(bits, fewbits.byte_bits(shortcuts()))
    assert set(bits[taken == routes.REST]) == {8}
    for route in routes.GUESS, routes.COAST:
        assert np.median(bits[taken == route]) < 0.01 < 8 < bits[taken == route].max()


@pytest.mark.parametrize(
    ("given", "route"),
    [(noise(1024), routes.REST), (b"ab" * 500, routes.GUESS), (b"ab" * 4200, routes.COAST)],
    ids=["rest", "guess", "coast"],
)
def test_each_shortcut_satisfies_krafts_inequality(given, route):
    assert routes_taken(given + b"a")[0][-1] == route
    lengths = [fewbits.code_length(bytes([byte]), given=given) for byte in range(256)]
    assert 0.99 < np.exp2(-np.array(lengths)).sum() <= 1 + 1e-12


def test_resting_hides_neither_a_repeat_nor_what_follows_noise():
    alone = fewbits.code_length(prose(20_000))
    bits = fewbits.byte_bits(noise(200_000) + prose(20_000) + noise(200_000))
    assert bits[200_000:220_000].sum() < 1.15 * alone
    assert bits[220_000:].sum() < 500


@pytest.mark.parametrize(
    ("alphabet", "entropy"), [(b"ab", 1), (b"ACGT", 2), (bytes(range(256)), 8)]
)
def test_noise_costs_its_entropy(alphabet, entropy):
    data = bytes(alphabet[byte % len(alphabet)] for byte in noise(100_000))
    assert 1 <= fewbits.code_length(data) / (entropy * len(data)) < 1.03


def test_a_long_run_costs_next_to_nothing():
    assert len(fewbits.compress(bytes(2**23))) < 32


@both_models
def test_the_area_under_the_learning_curve_is_the_payload(model):
    data = prose(20_000)
    curve = fewbits.learning_curve(data, model, points=7)
    area = np.diff(curve.edges) @ curve.bits_per_byte
    payload = 8 * fewbits.archive_info(fewbits.compress(data, model)).payload_size
    assert abs(area - payload) <= 1e-4 * payload + 64
    assert area == pytest.approx(curve.bits) == fewbits.byte_bits(data, model).sum()
    assert curve.bits_per_byte[-1] < curve.bits_per_byte[0]
    assert f"area: {area / 8:,.0f} bytes".encode() in render(page_of(curve).blocks[0])


@kernel
def predict_and_learn(network, byte, chances):
    predict(network)
    for index in range(len(chances)):
        chances[index] = network.chances[index]
    learn(network, byte, 0)


def test_the_network_follows_its_gradient():
    (design,) = [model.design for model in MODELS.values()]
    network, rng = new_network(design, 512), np.random.default_rng(0)
    network.rows[:] = np.arange(len(network.rows))
    network.embeddings[:] = rng.normal(0, 0.05, len(network.embeddings))
    embeddings = network.embeddings.reshape(len(network.energies), -1)
    layers = [x.weights.reshape(len(x.inputs), -1) for x in (network.hidden, network.output)]
    first = network.bias + embeddings[network.rows].sum(axis=0, dtype=float)
    before, row = [first, *(layer.astype(float) for layer in layers)], embeddings[0].copy()
    chances = np.empty(256)
    predict_and_learn(network, 65, chances)
    assert chances == pytest.approx(mixing.network_loss(*before, 65)[0], rel=1e-4)
    embedding_rate = design.rates.embeddings / np.sqrt(1 + network.energies[0])
    gradients = [
        (row - embeddings[0]) / embedding_rate,
        (before[1] - layers[0]) / design.rates.hidden,
        (before[2] - layers[1]) / design.rates.output,
    ]
    for part, gradient in enumerate(gradients):
        nudge = rng.normal(0, 1e-7, gradient.shape)
        moved = [*before[:part], before[part] + nudge, *before[part + 1 :]]
        change = mixing.network_loss(*moved, 65)[1] - mixing.network_loss(*before, 65)[1]
        assert (gradient * nudge).sum() == pytest.approx(change / np.log(2), rel=0.01)


def test_corpus_targets(public_data):
    sizes = {
        corpus: {
            p.name: len(fewbits.compress(p.read_bytes())) for p in (public_data / corpus).iterdir()
        }
        for corpus in ("calgary", "canterbury")
    }
    assert sum(sizes["calgary"].values()) <= 655_000
    assert sum(sizes["canterbury"].values()) < 361_685
    assert sizes["canterbury"]["alice29.txt"] <= 35_800


def test_the_network_shortens_a_novel(public_data):
    book = (public_data / "calgary" / "book1").read_bytes()
    assert len(fewbits.compress(book, "online")) <= 0.98 * len(fewbits.compress(book))


def test_a_megabyte_of_prose_is_next_to_itself(public_data):
    text = b"".join((public_data / "calgary" / name).read_bytes() for name in ("book1", "book2"))
    assert fewbits.distance(text[: 10**6], text[: 10**6]) < 0.01
