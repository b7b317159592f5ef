"""Mutual information by comparing every row with every other."""

import numpy as np
from scipy.special import digamma


def distances(coordinates, cells=()):
    """The maximum norm between all rows, infinite across cells."""
    values = np.asarray(coordinates, float)
    found = np.abs(values[:, :, None] - values[:, None, :]).max(axis=0, initial=0)
    if len(cells):
        found[cells[:, None] != cells[None, :]] = np.inf
    return found


def ksg(x, y, z, k):
    """Nats, from the three matrices of distances. None may tie, but for zeros and infinities."""
    radius = np.sort(np.maximum.reduce([x, y, z]), axis=1)[:, k, None]
    xz, yz, z = ((space < radius).sum(axis=1) for space in (np.maximum(x, z), np.maximum(y, z), z))
    return np.mean(digamma(k) + digamma(z) - digamma(xz) - digamma(yz))


def counted(x, y):
    """Grassberger's estimate in nats, between labels."""
    same_x, same_y = x[:, None] == x, y[:, None] == y
    both, xs, ys = (same.sum(axis=1) for same in (same_x & same_y, same_x, same_y))
    return np.mean(digamma(both) + digamma(len(x)) - digamma(xs) - digamma(ys))


def g_statistic(x, y):
    table = np.zeros((x.max() + 1, y.max() + 1))
    np.add.at(table, (x, y), 1)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(x)
    seen = table > 0
    return 2 * np.sum(table[seen] * np.log(table[seen] / expected[seen]))
