"""Archives built straight from docs/format.md, and samples that need no random generator."""

import hashlib
import zlib


def number(value):
    groups = [value >> shift & 127 for shift in range(0, max(value.bit_length(), 1), 7)]
    return bytes([group | 128 for group in groups[:-1]] + groups[-1:])


def archive(blocks, model=1, parameters=b"", given_hash=b"", version=1):
    """`blocks` are (codec, size, payload, content). Returns the header and each block's bytes."""
    header = b"\xfbbit" + bytes([version, model]) + number(len(parameters)) + parameters
    header += number(len(given_hash)) + given_hash
    covered, parts = header, [header]
    for index, (codec, size, payload, content) in enumerate(blocks, 1):
        body = bytes([codec + 128 * (index == len(blocks))]) + number(size)
        body += (number(len(payload)) if codec else b"") + payload
        body += zlib.crc32(content).to_bytes(4, "little")
        covered += body
        parts.append(body + zlib.crc32(covered).to_bytes(4, "little"))
    return parts


def noise(count, seed=0):
    return hashlib.shake_128(str(seed).encode()).digest(count)


def prose(count, seed=0, letters="etaoinshrdlucmfw"):
    words = [
        "".join(letters[byte % len(letters)] for byte in noise(2 + word % 6, word))
        for word in range(64)
    ]
    gaps = [" "] * 11 + [", ", ".\n", " (", ") ", ": 1"]
    draws = noise(2 * count, seed)
    text = "".join(
        words[a * a >> 10] + gaps[b % 16] for a, b in zip(draws[::2], draws[1::2], strict=True)
    )
    return text.encode()[:count]


def shortcuts():
    """Data on which the model rests, trusts guesses and coasts, and is then proved wrong."""
    labels = [b"Married-civ-spouse", b"Never-married", b"Divorced", b"Never-mind"]
    rows = b"".join(labels[(byte > 2) * byte % 3 - (byte < 3)] + b",\n" for byte in noise(1500))
    return noise(3000, 1) + rows + bytes(9000) + b"!" + noise(3000, 1)[2000:] + rows


def medley():
    """Data for each of the mixer's profiles, with a repeat and records of a fixed length."""
    bases = bytes(b"ACGT"[byte % 4] for byte in noise(1200))
    records = b"".join(row.to_bytes(4, "little") + b"\0\1" + noise(1, row) for row in range(300))
    return prose(2500) + bases + prose(1500, 1, "αεινοστκ") + prose(600) + records
