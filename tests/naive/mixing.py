"""The mixer's features and the network's step, from their definitions."""

import re

import numpy as np


def features(text):
    lines = text.split(b"\n")
    last, before = lines[-1], lines[-2] + b"\n" if len(lines) > 1 else b""
    padded = bytes(4) + text
    followers = [
        padded[i + 2] for i in range(2, len(padded) - 2) if padded[i : i + 2] == padded[-2:]
    ]
    bases = [b"ACTG".index(byte) for byte in text.upper() if byte in b"ACGT"]
    word = rb"[A-Za-z0-9\x80-\xff]"
    return {
        **{f"c{back}": padded[-back] for back in range(1, 5)},
        "column": min(len(last), 255),
        "above": before[len(last)] if len(last) < len(before) else 0,
        "letters": min(len(re.search(word + rb"*\Z", text)[0]), 7),
        "after2": int.from_bytes(bytes(followers[-2:])),
        "bases6": int("0" + "".join(map(str, bases[-6:])), 4),
    }


def network_loss(first, hidden, output, byte):
    """The chances of the bytes, and the loss in nats. The logits are in bits."""
    logits = np.clip(np.clip(first, 0, 8) @ hidden, 0, 8) @ output
    chances = 2**logits / (2**logits).sum()
    return chances, -np.log(chances[byte])
