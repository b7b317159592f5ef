import hashlib
import io
import random
import threading
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewbits
from fewbits import FewbitsError, archive_info, compress, decompress
from fewbits.compression import blocks, models
from fewbits.compression.archive import Unpacker
from naive.archives import archive, medley, noise, prose, shortcuts

TEXT = prose(300)
both_models = pytest.mark.parametrize("model", ["mix", "online"])


@pytest.fixture
def small_blocks(monkeypatch):
    for name in "mix", "online":
        monkeypatch.setattr(models.load(name), "block_size", 100)


def payload_of(blob):
    ((_, frame),) = Unpacker(io.BytesIO(blob))
    return frame.payload


@both_models
@pytest.mark.parametrize(
    "data",
    [b"", bytes(5000), b"\xff" * 5000, noise(3000), medley(), shortcuts()],
    ids=lambda data: len(data),
)
def test_round_trip(model, data):
    assert decompress(compress(data, model)) == data


def test_all_short_messages_round_trip():
    for length in range(9):
        for pattern in range(2**length):
            data = bytes(255 * (pattern >> place & 1) for place in range(length))
            assert decompress(compress(data)) == data
    for byte in range(256):
        assert decompress(compress(bytes([byte]))) == bytes([byte])


@both_models
@given(st.binary(max_size=40), st.integers(1, 6), st.binary(max_size=20))
def test_anything_round_trips_with_anything_given(model, piece, repeats, primer):
    assert (
        decompress(compress(piece * repeats, model, given=primer), given=primer) == piece * repeats
    )


def test_the_bytes_follow_the_specification(small_blocks):
    data, primer = TEXT[:100] + noise(50), b"primer"
    payload = payload_of(compress(data[:100], given=primer))
    frames = [(1, 100, payload, data[:100]), (0, 50, data[100:], data[100:])]
    expected = archive(frames, given_hash=hashlib.sha256(primer).digest()[:16])
    assert compress(data, given=primer) == b"".join(expected)


def test_overhead():
    for data in b"", TEXT, noise(100), noise(70_000), prose(100_000):
        blob = compress(data)
        assert len(blob) - archive_info(blob).payload_size <= 24
        assert len(blob) <= len(data) + 24


@both_models
def test_every_truncation_and_bit_flip_is_refused(model, small_blocks):
    blob = compress(TEXT[:150] + noise(60), model, given=b"x")
    assert len(archive_info(blob).blocks) == 2
    cuts = [blob[:length] for length in range(len(blob))]
    flips = [(int.from_bytes(blob) ^ 1 << bit).to_bytes(len(blob)) for bit in range(8 * len(blob))]
    for broken in cuts + flips:
        with pytest.raises(FewbitsError):
            decompress(broken, given=b"x")


def test_blocks_cannot_be_moved_dropped_or_repeated():
    head, a, b, c, end = archive([(0, 1, byte, byte) for byte in (b"a", b"b", b"c", b"d")])
    assert decompress(head + a + b + c + end) == b"abcd"
    for order in (a, c, b, end), (a, b, end), (a, b, b, c, end), (a, b, c), (a, b, c, end, end):
        with pytest.raises(FewbitsError, match="damaged"):
            decompress(head + b"".join(order))


@both_models
def test_fuzzed_fields_under_valid_checksums(model, rounds=60):
    rng, codec, payload = random.Random(0), models.load(model).id, payload_of(compress(TEXT, model))
    refused = 0
    for _ in range(rounds):
        cut = rng.randrange(len(payload))
        changed = rng.choice(
            [payload, payload[:cut], payload[:cut] + rng.randbytes(9), b"\xff" * cut]
        )
        size = rng.choice([300, 300, rng.randrange(900), 2**23 + 1, 2**40])
        block = (rng.choice([codec, codec, codec, 0, 127]), size, changed, TEXT)
        header = rng.choice([codec, codec, 0, 99]), rng.randbytes(rng.randrange(3))
        try:
            assert decompress(b"".join(archive([block], *header))) == TEXT
        except FewbitsError:
            refused += 1
    assert rounds // 2 < refused < rounds


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (archive([(1, 2**27, b"x", b"")]), "over 16,777,216"),
        (archive([(0, 2**24, b"x", b"")]), "cut short"),
        (archive([(1, 2**24, b"x", b"")]), "more than mix writes"),
        (archive([(0, 0, b"", b"")], parameters=bytes(2000)), "over 1,024"),
        (archive([(0, 0, b"", b"")], version=2), "newer fewbits"),
        (archive([(9, 5, b"x", b"")], model=9), "newer fewbits"),
        (archive([(0, 1, b"x", b"y")]), "checksum"),
        ([b"\x1f\x8b\x08"], "not a fewbits archive"),
    ],
)
def test_false_claims_are_refused_before_allocating(parts, message):
    models.load("mix")
    tracemalloc.start()
    try:
        with pytest.raises(FewbitsError, match=message):
            decompress(b"".join(parts))
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


def test_max_size():
    assert decompress(compress(TEXT), max_size=300) == TEXT
    with pytest.raises(FewbitsError, match="limit of 599"):
        decompress(compress(TEXT) * 2, max_size=599)


def test_concatenated_archives():
    blob = compress(TEXT) + compress(b"") + compress(TEXT, "online", given=b"x")
    assert decompress(blob, given=b"x") == TEXT * 2
    info = archive_info(blob)
    assert (info.models, info.archives, info.original_size) == (("mix", "online"), 3, 600)


def test_given():
    blob = compress(TEXT, given=TEXT)
    assert len(blob) < len(compress(TEXT)) / 2
    for wrong in None, TEXT + b".":
        with pytest.raises(FewbitsError, match=hashlib.sha256(TEXT).hexdigest()[:32]):
            decompress(blob, given=wrong)
    for call in compress, fewbits.code_length:
        with pytest.raises(FewbitsError, match="8,388,608"):
            call(TEXT, given=bytes(2**23 + 1))


def test_workers_change_nothing_and_progress_ends_at_the_total(small_blocks):
    data, blobs = prose(1050), set()
    for pool in ThreadPoolExecutor(1), ThreadPoolExecutor(3), ProcessPoolExecutor(1):
        seen = []
        options = {"executor": pool, "progress": lambda *state, seen=seen: seen.append(state)}
        with pool:
            blobs.add(blob := compress(data, **options))
            assert seen == sorted(seen)
            assert seen[-1] == (1050, 1050)
            assert decompress(blob, **options) == data
    assert len(blobs) == 1


@pytest.mark.parametrize("data", [5, None, [1, 2]])
def test_only_bytes_and_strings_are_taken(data):
    with pytest.raises(FewbitsError, match="bytes or a string"):
        compress(data)


@pytest.mark.parametrize("name", [Path("file"), "book.txt", __file__])
def test_a_files_name_is_not_taken_for_its_content(name):
    with pytest.raises(FewbitsError, match="file's name"):
        compress(name)


@pytest.mark.parametrize("option", ["progress", "executor"])
def test_a_switch_is_neither_a_callback_nor_an_executor(option):
    with pytest.raises(FewbitsError, match=f"{option} must be"):
        compress(TEXT, **{option: True})


@pytest.mark.parametrize("model", ["zip", None, ["mix"]])
def test_an_unknown_model_is_named(model):
    with pytest.raises(FewbitsError, match="mix, online, lm"):
        compress(TEXT, model)


@pytest.mark.parametrize(("gibibytes", "expected"), [(0.5, 1), (8, 8), (256, 64)])
def test_blocks_in_flight_follow_the_workers_and_the_memory(monkeypatch, gibibytes, expected):
    monkeypatch.setattr(blocks, "_memory", lambda: int(gibibytes * 2**30))
    assert blocks.blocks_in_flight(models.load("mix"), ThreadPoolExecutor(32)) == expected
    monkeypatch.setattr("fewbits.core.parallel.cores", lambda: 32)
    assert blocks.blocks_in_flight(models.load("mix"), None) == min(expected, 4)


def test_more_than_four_blocks_run_at_once(small_blocks, monkeypatch):
    monkeypatch.setattr(blocks, "_memory", lambda: 2**35)
    mix, together = models.load("mix"), threading.Barrier(8, timeout=30)
    data = b"".join(TEXT[:100] + noise(100, seed) for seed in range(8))
    for name in "encode", "decode":
        # Stored blocks between the coded ones must not break up the decoder's run.
        method = getattr(mix, name)
        monkeypatch.setattr(mix, name, lambda *a, method=method: (together.wait(), method(*a))[1])
    with ThreadPoolExecutor(8) as pool:
        blob = compress(data, executor=pool)
        assert archive_info(blob).blocks == {"mix": 8, "stored": 8}
        assert decompress(blob, executor=pool) == data
