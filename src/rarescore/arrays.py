"""Array types, and a few operations that every layer needs done the same way."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
# A number, or an array of them: measures read the same for one tally and for many replicates.
Numbers = Any

_BLAS_SPLITS_FROM = 10_000


def dot(first: Array, second: Array) -> Numbers:
    """Sum the products down the first axis, rounding alike on any number of threads."""
    if first.ndim == 1 and len(first) < _BLAS_SPLITS_FROM:
        return first.dot(second)
    return np.einsum("i...,i...->...", first, second)


def ratio(top: Numbers, bottom: Numbers, undefined: float = np.nan) -> Numbers:
    """`top / bottom`, or `undefined` where the bottom is zero."""
    if isinstance(bottom, float):
        return top / bottom if bottom else top * 0.0 + undefined
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(bottom != 0, np.divide(top, bottom), undefined)[()]


def pair(negatives: Floats, positives: Floats) -> Floats:
    """Put the two classes' values along a new last axis."""
    both = np.empty((*np.shape(negatives), 2))
    both[..., 0], both[..., 1] = negatives, positives
    return both


def at_place(values: Array, place: Numbers) -> Numbers:
    """The value at this place down the first axis. Each column may have a place of its own."""
    return values[place] if values.ndim == 1 else values[place, np.arange(len(place))]


def where(condition: Numbers, chosen: Numbers, other: Numbers) -> Numbers:
    """As NumPy's, which for lone numbers would take ten times as long and give an array."""
    if isinstance(condition, np.ndarray):
        return np.where(condition, chosen, other)
    return chosen if condition else other


def larger(first: Numbers, second: Numbers) -> Numbers:
    return where(second > first, second, first)


def smaller(first: Numbers, second: Numbers) -> Numbers:
    return where(second < first, second, first)
