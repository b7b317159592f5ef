"""The bottleneck, from its definitions. Everything is in bits."""

import itertools

import numpy as np


def information(table):
    joint = np.asarray(table, float) / np.sum(table)
    independent = np.outer(joint.sum(1), joint.sum(0))
    filled = joint > 1e-150
    return float(np.sum(joint[filled] * np.log2(joint[filled] / independent[filled])))


def plane_point(table, encoder):
    """I(Z;X) and I(Z;Y) of `encoder[x, z]`."""
    return information(table.sum(1)[:, None] * encoder), information(encoder.T @ table)


def blahut_arimoto(table, beta, rng, steps=300):
    """The objective that plain iteration reaches from a random encoder, on a positive table."""
    joint = table / table.sum()
    profiles = joint / joint.sum(1, keepdims=True)
    encoder = rng.dirichlet(np.ones(len(joint)), len(joint))
    for _ in range(steps):
        weights = joint.sum(1) @ encoder
        decoder = encoder.T @ joint / weights[:, None]
        divergence = (profiles[:, None] * np.log(profiles[:, None] / decoder)).sum(2)
        encoder = weights * np.exp(-divergence / beta) + 1e-100
        encoder /= encoder.sum(1, keepdims=True)
    complexity, relevance = plane_point(joint, encoder)
    return relevance - beta * complexity


def every_partition(table, groups):
    """The plane point of each way to put the rows into at most `groups` groups."""
    ways = itertools.product(*(range(min(row + 1, groups)) for row in range(len(table))))
    return np.array([plane_point(table, np.eye(groups)[list(way)]) for way in ways])


def gaussian_point(cov_x, cov_y, cov_xy, projection, sigma=1.0):
    """I(Z;X) and I(Z;Y) of Z = projection @ X + N(0, σ²)."""
    given_y = cov_x - cov_xy @ np.linalg.solve(cov_y, cov_xy.T)
    whole, rest = (
        np.log2(np.linalg.det(projection @ c @ projection.T / sigma**2 + np.eye(len(projection))))
        for c in (cov_x, given_y)
    )
    return whole / 2, (whole - rest) / 2


def mixture_information(means, labels, sigma):
    """I(Z;X) and I(Z;Y) of a scalar Z = means[X] + N(0, σ²), by summing over a fine grid."""
    grid = np.linspace(means.min() - 8 * sigma, means.max() + 8 * sigma, 4000)
    densities = np.exp(-(((grid - means[:, None]) / sigma) ** 2) / 2)
    return information(densities), information(np.eye(labels.max() + 1)[labels].T @ densities)
