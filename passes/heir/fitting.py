"""Finds Chebyshev series on [-1, 1] whose greatest error is nearly the least possible."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from pyopt.memo import cache

Floats = NDArray[np.float64]

# How many terms beyond the wanted ones stand for the whole function.
_TAIL = 128
# A step is fitted outside (-gap, gap). This gap gives x * step(x) about its least error with the degrees below.
_STEP_GAP, _STEP_DEGREES = 2.0**-8, (15, 15, 27)
_REMEZ_ROUNDS = 20


def fit_series(function: Callable[[Floats], Floats], degree: int) -> list[float] | None:
    """None where the function is not finite."""
    intervals = 8 * (degree + _TAIL)
    points = np.cos(np.linspace(0, np.pi, intervals + 1))
    with np.errstate(all="ignore"):
        values = function(points)
        series = np.fft.rfft(np.concatenate([values, values[-2:0:-1]])).real[: degree + _TAIL] / intervals
        if not np.isfinite(series).all():
            return None
        series[0] /= 2
        series[abs(series) < 1e-15 * abs(series).max()] = 0
        # For an even or odd function, one of the two degrees has no unique answer.
        candidates = [series, *(_caratheodory_fejer(series, each) for each in (degree, degree + 1))]
        errors = [abs(chebyshev.chebval(points, each[: degree + 1]) - values).max() for each in candidates]
    return [*map(float, candidates[np.nanargmin(errors)][: degree + 1])]


def _caratheodory_fejer(series: Floats, degree: int) -> Floats:
    """Gutknecht and Trefethen's method: continues the tail downwards, so that the error all but equioscillates."""
    tail = np.trim_zeros(series[degree + 1 :], "b")
    if len(tail) < 2:
        return series
    hankel = np.lib.stride_tricks.sliding_window_view(np.pad(tail, (0, len(tail) - 1)), len(tail))
    eigenvalues, eigenvectors = np.linalg.eigh(hankel)
    vector = eigenvectors[:, np.argmax(abs(eigenvalues))]
    # The error's coefficients, from the power -degree up.
    error = np.concatenate([np.zeros(2 * degree + 1), tail])
    for at in reversed(range(2 * degree + 1)):
        error[at] = -(error[at + 1 : at + len(tail)] @ vector[1:]) / vector[0]
    powers = np.arange(degree + 1)
    return np.asarray(series[: degree + 1] - error[degree + powers] - error[degree - powers] * (powers > 0))


@cache
def step_stages() -> Sequence[list[float]]:
    """Series that, one after another, take negative numbers near 0 and positive ones near 1."""
    stages, gap = [], _STEP_GAP
    for degree in _STEP_DEGREES:
        series, error = _odd_series_near_one(gap, degree)
        stages.append(series / (1 + error))
        gap = (1 - error) / (1 + error)
    stages[-1] = np.concatenate([[1], series[1:]]) / 2
    return [[*map(float, each)] for each in stages]


def _odd_series_near_one(gap: float, degree: int) -> tuple[Floats, float]:
    """On [gap, 1], with its greatest error. Remez's method: levels the error at some points, and moves to its peaks."""
    count, series = (degree + 1) // 2, np.zeros(degree + 1)
    points = np.sqrt(gap**2 + (1 - gap**2) * (1 - np.cos(np.linspace(0, np.pi, count + 1))) / 2)
    for _ in range(_REMEZ_ROUNDS):
        system = np.column_stack([chebyshev.chebvander(points, degree)[:, 1::2], (-1) ** np.arange(count + 1)])
        *series[1::2], error = np.linalg.solve(system, np.ones(count + 1))
        peaks = np.sort(chebyshev.chebroots(chebyshev.chebder(series)).real)[count - 1 :]
        points = np.concatenate([[gap], peaks, [1]])
    return series, abs(error)
