"""Sequence models by dictionaries and enumeration. Data are lists of lists, with None for gaps."""

import itertools
import math
from collections import Counter, defaultdict

START = "start"


def runs(sequences):
    for sequence in sequences:
        for gap, run in itertools.groupby(sequence, lambda label: label is None):
            if not gap:
                yield list(run)


def events(sequences, order):
    """Each symbol with its padded context, oldest first."""
    for run in runs(sequences):
        padded = [START] * order + run
        for position, symbol in enumerate(run):
            yield tuple(padded[position : position + order]), symbol


def sequential_bits(pairs, size, alpha=0.5):
    seen, bits = defaultdict(Counter), 0.0
    for context, symbol in pairs:
        bits -= math.log2((seen[context][symbol] + alpha) / (seen[context].total() + size * alpha))
        seen[context][symbol] += 1
    return bits


def trees(alphabet, depth, context=()):
    """Every tree as its leaves and its prior."""
    leaf = 1 - 2.0 ** (1 - len(alphabet))
    yield [context], leaf if len(context) < depth else 1.0
    if len(context) < depth:
        below = [list(trees(alphabet, depth, (symbol, *context))) for symbol in alphabet]
        for parts in itertools.product(*below):
            prior = (1 - leaf) * math.prod(prior for _, prior in parts)
            yield [each for leaves, _ in parts for each in leaves], prior


def tree_joints(sequences, alphabet, depth, *, given_starts):
    """Each tree's prior times its likelihood, by its set of leaves."""
    pairs = [p for p in events(sequences, depth) if not (given_starts and START in p[0])]
    joints = {}
    for leaves, prior in trees(alphabet, depth):

        def leaf_of(context, leaves=leaves):
            suffixes = (context[start:] for start in range(depth, -1, -1))
            return next(each for each in suffixes if each in leaves or START in each)

        bits = sequential_bits([(leaf_of(c), symbol) for c, symbol in pairs], len(alphabet))
        joints[frozenset(leaves)] = prior * 2**-bits
    return joints


def entropy(items):
    counts = Counter(items)
    return -sum(n / counts.total() * math.log2(n / counts.total()) for n in counts.values())


def blocks(sequences, length):
    return [
        tuple(run[start : start + length])
        for run in runs(sequences)
        for start in range(len(run) - length + 1)
    ]


def transfer_entropy(sources, targets, history, lag):
    rows = [
        (tuple(target[t - history : t]), target[t], source[t - lag])
        for source, target in zip(sources, targets, strict=True)
        for t in range(max(history, lag), len(target))
        if None not in target[t - history : t + 1] and source[t - lag] is not None
    ]

    def joint(*fields):
        return entropy(tuple(row[field] for field in fields) for row in rows)

    return joint(0, 1) + joint(0, 2) - joint(0, 1, 2) - joint(0)


def lempel_ziv(sequences):
    phrases, earlier = 0, ""
    for run in runs(sequences):
        text, start = "".join(chr(48 + label) for label in run), 0
        while start < len(text):
            stop = start + 1
            while stop < len(text) and text[start:stop] in earlier + text[: stop - 1]:
                stop += 1
            phrases, start = phrases + 1, stop
        earlier += text + " "
    return phrases
