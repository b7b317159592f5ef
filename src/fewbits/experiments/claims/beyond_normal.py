"""On the "Beyond Normal" tasks, the default mutual information errs less than plain KSG.

The tasks are those of Czyż, Grabowski, Vogt, Beerenwinkel and Marx (2023) with up to 5 dimensions a
side. A run draws 10,000 rows of each, and takes the mean absolute error in nats. Plain KSG has 3
neighbours, on standardised columns.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, ndtr

from fewbits.core.types import Array
from fewbits.core.verdicts import compare, judge
from fewbits.experiments.design import Check, Findings, Setting
from fewbits.information.gaussian import gaussian_information
from fewbits.information.mutual import mutual_information
from fewbits.views.pages import Grid

Pair = tuple[Array, Array]


class Task(NamedTuple):
    """A law of x and y with known information, in nats."""

    name: str
    truth: float
    draw: Callable[[np.random.Generator, int], Pair]

    def through(self, name: str, change: Callable[[Array, Array], Pair]) -> "Task":
        """The same task, seen through invertible maps."""
        return Task(f"{self.name}, {name}", self.truth, lambda *at: change(*self.draw(*at)))

    def each(self, name: str, change: Callable[[Array], Array]) -> "Task":
        return self.through(name, lambda x, y: (change(x), change(y)))


def _gaussian(name: str, covariance: Array) -> Task:
    side = len(covariance) // 2

    def draw(rng: np.random.Generator, n: int) -> Pair:
        both = rng.normal(size=(n, 2 * side)) @ np.linalg.cholesky(covariance).T
        return both[:, :side], both[:, side:]

    truth = gaussian_information(covariance, split=side, unit="nats")
    return Task(f"{name} {side} × {side}", truth, draw)


def _two_pairs(side: int) -> Task:
    covariance = np.eye(2 * side)
    covariance[[0, 1, side, side + 1], [side, side + 1, 0, 1]] = 0.8
    return _gaussian("Two pairs", covariance)


def _student(side: int, freedom: int) -> Task:
    def draw(rng: np.random.Generator, n: int) -> Pair:
        x, y = rng.normal(size=(2, n, side)) / np.sqrt(rng.chisquare(freedom, (n, 1)) / freedom)
        return x, y

    def part(dimensions: int) -> float:
        half = (freedom + dimensions) / 2
        return math.lgamma(half) - half * float(digamma(half))

    truth = part(0) + part(2 * side) - 2 * part(side)
    return Task(f"Student {side} × {side}, ν = {freedom}", truth, draw)


def _uniform_noise(width: float) -> Task:
    def draw(rng: np.random.Generator, n: int) -> Pair:
        x = rng.random((n, 1))
        return x, x + rng.uniform(-width, width, (n, 1))

    truth = width - math.log(2 * width) if width < 0.5 else 1 / (4 * width)
    return Task(f"Uniform plus noise of {width}", truth, draw)


def _bimodal(x: Array, y: Array) -> Pair:
    grid = np.linspace(-8, 12, 20_001)
    return (
        np.interp(ndtr(x), 0.3 * ndtr(grid) + 0.7 * ndtr(grid - 5), grid),
        np.interp(ndtr(y), 0.5 * ndtr(grid + 1) + 0.5 * ndtr(grid - 3), grid),
    )


def _wiggly(x: Array, y: Array) -> Pair:
    return (
        x + 0.4 * np.sin(x) + 0.2 * np.sin(1.7 * x + 1) + 0.03 * np.sin(3.3 * x - 2.5),
        y - 0.4 * np.sin(0.4 * y) + 0.17 * np.sin(1.3 * y + 3.5) + 0.02 * np.sin(4.3 * y - 2.5),
    )


def _half_cube(values: Array) -> Array:
    return np.asarray(values * np.sqrt(np.abs(values)))


def _swiss_roll(x: Array, y: Array) -> Pair:
    angle = 1.5 * np.pi * (1 + 2 * x)
    return np.hstack([np.cos(angle), np.sin(angle)]) * angle / 21, y


def _spiral(x: Array, y: Array) -> Pair:
    def turn(values: Array, axis: int) -> Array:
        plane = (values[:, axis] + 1j * values[:, axis + 1]) * np.exp(1j * (values**2).mean(1))
        return np.column_stack([values[:, :axis], plane.real, plane.imag, values[:, axis + 2 :]])

    return turn(x, 0), turn(y, 1)


@functools.cache
def tasks() -> list[Task]:
    """All 33."""
    normal = _gaussian("Normal", np.array([[1, 0.75], [0.75, 1]]))
    uniform = normal.each("uniform", ndtr)
    found = [
        normal,
        uniform,
        normal.through("bimodal", _bimodal),
        normal.through("wiggly", _wiggly),
    ]
    found += [normal.each("half-cube", _half_cube), uniform.through("Swiss roll", _swiss_roll)]
    found += [_uniform_noise(0.1), _uniform_noise(0.75)]
    found += [_gaussian("Dense", (np.eye(2 * side) + 1) / 2) for side in (2, 3, 5)]
    found += [_two_pairs(2)]
    for pairs in map(_two_pairs, (3, 5)):
        uniform = pairs.each("uniform", ndtr)
        found += [pairs, uniform, pairs.each("half-cube", _half_cube)]
        found += [pairs.through("spiral", _spiral), uniform.through("spiral", _spiral)]
    found += [_student(*at) for at in ((1, 1), (2, 1), (2, 2), (3, 2), (3, 3), (5, 2), (5, 3))]
    found += [_student(*at).each("asinh", np.arcsinh) for at in ((1, 1), (2, 1), (3, 2), (5, 2))]
    return found


def estimates(n: int, case: tuple[int, int]) -> list[float]:
    """For a seed and a task's number: the default estimate, plain KSG's, and the default's null."""
    x, y = tasks()[case[1]].draw(np.random.default_rng(case), n)
    few = slice(n // 5)
    return [
        mutual_information(x, y, unit="nats"),
        mutual_information(x, y, method="ksg", unit="nats"),
        mutual_information(x[few], y[::-1][few], unit="nats"),
    ]


def run(setting: Setting) -> Findings:
    """Estimate every task with every seed."""
    cases = [(seed, task) for seed in setting.seeds(3, 2) for task in range(len(tasks()))]
    each = functools.partial(estimates, 1000 if setting.quick else 10_000)
    auto, plain, null = np.array(setting.map(each, cases)).T.reshape(3, -1, len(tasks()))
    truth = np.array([task.truth for task in tasks()])
    errors = [np.abs(values - truth).mean(axis=1) for values in (auto, plain)]
    checks = [
        Check("The default's mean error less plain KSG's", compare(*errors, claim="less")),
        Check("Unrelated rows score under 0.01", judge(null.ravel(), below=0.01), control=True),
    ]
    columns = zip(tasks(), truth, auto.mean(axis=0), plain.mean(axis=0), strict=True)
    rows = [(task.name, *(f"{value:.3f}" for value in values)) for task, *values in columns]
    rows.append(("Mean absolute error", "", *(f"{error.mean():.3f}" for error in errors)))
    return Findings(checks, [Grid("Nats", ("task", "truth", "default", "plain KSG"), rows)])
