"""Collect distinct values and their weights across batches, in bounded memory."""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.errors import InputError
from rarescore.tally.sorting import sort, sorted_with_order

_COMPACT_FROM = 1 << 24


def distinct(values: Array, weights: Floats | None = None) -> tuple[Array, Floats]:
    """The ascending distinct values and the weight of each. May reorder `values` in place."""
    if weights is None:
        sort(values)
    else:
        values, order = sorted_with_order(values)
        weights = weights.take(order)
    differs = values[1:] != values[:-1]
    if np.count_nonzero(differs) >= len(values) - 1:
        return values, np.ones(len(values)) if weights is None else weights
    bounds = np.concatenate([[True], differs, [True]]).nonzero()[0]
    starts = bounds[:-1]
    if weights is None:
        return values.take(starts), np.subtract(bounds[1:], starts, dtype=np.float64)
    return values.take(starts), np.add.reduceat(weights, starts)


class ValueCounts:
    """Values not yet merged. `limit` caps the distinct ones, which for positives are the cuts."""

    def __init__(self, values: Array, weights: Floats | None = None, limit: float = np.inf) -> None:
        self.parts = [(values, weights)]
        self.size, self._compacted, self._limit = len(values), 0, limit

    def __add__(self, other: ValueCounts) -> ValueCounts:
        self.parts += other.parts
        self.size += other.size
        if self.size - self._compacted > _COMPACT_FROM:
            self.parts = [self.distinct()]
            self.size = self._compacted = len(self.parts[0][0])
        return self

    def distinct(self) -> tuple[Array, Floats]:
        counted = [part for part, weights in self.parts if weights is None]
        weighted = [(part, weights) for part, weights in self.parts if weights is not None]
        self.parts = []
        merged = [distinct(np.concatenate(counted))] if counted else []
        if weighted:
            merged = [distinct(*map(np.concatenate, zip(*merged, *weighted, strict=True)))]
        if len(merged[0][0]) > self._limit:
            raise InputError(
                f"The positives have more than {self._limit:,} distinct scores, which is the "
                "limit for streamed data. Name the rarer class as positive, or "
                "load the columns into memory."
            )
        return merged[0]
