"""A grid over the cuts, so that arithmetic alone takes most scores to within a few cuts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rarescore.arrays import Array

_BUCKETS_PER_CUT = 4
_LEAST_BUCKETS, _MOST_BUCKETS = 1 << 13, 1 << 22
# Cuts are glanced at ever more closely toward the lowest, where most negatives lie.
_GLANCES = 1 - np.linspace(1, 0, 64) ** 2.5
# How far a pivot may lie from the cuts: from their outermost gap (0) to their whole span (1).
_REACHES = np.linspace(0, 1, 6)[:, None]
# Outliers would stretch a grid of many cuts, and the buckets at its ends have room for so many.
_OUTLIERS = 2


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
        """The grid that crowds descending cuts least, and its number of buckets."""
        spared = _OUTLIERS if _BUCKETS_PER_CUT * len(cuts) > _LEAST_BUCKETS else 0
        places = np.unique(spared + (max(len(cuts) - 1 - 2 * spared, 0) * _GLANCES).astype(np.intp))
        with np.errstate(all="ignore"):
            some = cuts[places[: len(cuts)]].astype(np.float64)
            if len(some) < 2 or not 0 < (span := some[0] - some[-1]) < 1e300:
                return cls(0.0, 0.0, -1.0, np.float64(1).view(np.uint64), np.uint64(0)), 1
            gaps = np.array([some[0] - some[1], some[-2] - some[-1]])
            away = gaps ** (1 - _REACHES) * span**_REACHES
            pivots = (some[[0, -1]] + away * [1, -1]).ravel()
            bits = abs(some - pivots[:, None]).view(np.int64)
        widths = abs(bits[:, -1] - bits[:, 0])
        wanted = min(max(_BUCKETS_PER_CUT * len(cuts), _LEAST_BUCKETS), _MOST_BUCKETS)
        buckets_per_cut = abs(np.diff(bits)) / np.diff(places) * (wanted / (widths[:, None] + 1))
        best = np.log(buckets_per_cut.clip(0.02, 4)).sum(axis=1).argmax()
        width, base = int(widths[best]), np.uint64(bits[best].min())
        shift = (width // wanted).bit_length()
        return cls(some[-1], some[0], pivots[best], base, np.uint64(shift)), (width >> shift) + 1

    @property
    def descends(self) -> bool:
        """Higher scores have lower buckets."""
        return self.pivot >= self.high
