"""The calibrated online code, a label and an expert at a time."""

import math

import numpy as np

SHARPNESSES = [2 ** (halves / 2) for halves in range(-7, 7)]
BLENDS = [2.0**-20, 2.0**-6, 2.0**-3]


def frequencies(labels, classes):
    return (np.bincount(labels, minlength=classes) + 0.5) / (len(labels) + classes / 2)


def distributions(forecasts, labels, classes, ends):
    """What codes each label, when row i's forecast is `forecasts[i]`. None looks at its label."""
    count = len(SHARPNESSES) * len(BLENDS)
    weights = np.append(np.full(count, 0.5 / count), 0.5)
    for row, label in enumerate(labels):
        running = frequencies(labels[:row], classes)
        if row < ends[0]:
            yield running
            continue
        if row in ends:
            base = frequencies(labels[:row], classes)
            trust = weights[:-1].sum()
            shares = 7 / 8 * weights[:-1] / trust + 1 / 8 / count
            trust = 7 / 8 * trust + 1 / 16
            weights = np.append(trust * shares, 1 - trust)
        experts = []
        for sharpness in SHARPNESSES:
            odds = forecasts[row] ** sharpness * base ** (1 - sharpness)
            experts += [(1 - blend) * odds / odds.sum() + blend * running for blend in BLENDS]
        experts = np.array([*experts, running])
        yield weights @ experts
        weights = weights * experts[:, label] / (weights @ experts[:, label])


def kt_bits(labels):
    counts = np.unique(labels, return_counts=True)[1]
    half = len(counts) / 2
    nats = math.lgamma(len(labels) + half) - math.lgamma(half)
    return (nats - sum(math.lgamma(n + 0.5) - math.lgamma(0.5) for n in counts)) / math.log(2)
