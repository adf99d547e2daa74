"""A grid over the cuts, so that arithmetic alone takes most scores to within a few cuts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rarescore.arrays import Array

_BUCKETS_PER_CUT = 2
_LEAST_BUCKETS = 64
_GLANCED_AT = 64
# How far a pivot may lie from the cuts: from their outermost gap (0) to their whole span (1).
_REACHES = np.linspace(0, 1, 6)[:, None]
# Outliers would stretch the grid, and the buckets at its ends have room for so many.
_OUTLIERS = 3


class Grid(NamedTuple):
    """A score's bucket is the leading bits of its distance from `pivot`, less `base`.

    A float's bits grow like its logarithm, so buckets are even under a far pivot, and crowd toward
    a near one. Scores are first held between `low` and `high`. Every step keeps their order, so
    rounding can put two scores in one bucket but never in the wrong order.
    """

    low: float
    high: float
    pivot: float
    base: np.uint64
    shift: np.uint64

    @classmethod
    def over(cls, cuts: Array) -> tuple[Grid, int]:
        """The grid that spreads descending cuts most evenly, and its number of buckets."""
        spared = min(_OUTLIERS, len(cuts) // 8)
        places = np.linspace(spared, len(cuts) - 1 - spared, min(len(cuts), _GLANCED_AT))
        with np.errstate(all="ignore"):
            some = cuts.take(places.astype(np.intp)).astype(np.float64)
            if len(some) < 2 or not 0 < (span := some[0] - some[-1]) < 1e300:
                return cls(0.0, 0.0, -1.0, np.float64(1).view(np.uint64), np.uint64(0)), 1
            gaps = np.array([some[0] - some[1], some[-2] - some[-1]])
            away = gaps ** (1 - _REACHES) * span**_REACHES
            pivots = (some[[0, -1]] + away * [1, -1]).ravel()
            bits = abs(some - pivots[:, None]).view(np.int64)
        widths = abs(bits[:, -1] - bits[:, 0])
        evenness = np.log1p(abs(np.diff(bits))).mean(axis=1) - np.log1p(widths)
        best = evenness.argmax()
        width, base = int(widths[best]), np.uint64(bits[best].min())
        shift = (width // max(_BUCKETS_PER_CUT * len(cuts), _LEAST_BUCKETS)).bit_length()
        return cls(some[-1], some[0], pivots[best], base, np.uint64(shift)), (width >> shift) + 1

    @property
    def descends(self) -> bool:
        """Higher scores have lower buckets."""
        return self.pivot >= self.high
