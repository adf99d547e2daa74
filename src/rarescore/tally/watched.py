"""The sums that monitoring needs of one period's rows. Clusters are numbered alike in all."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.inputs.rows import Batch, add_each
from rarescore.inputs.sample import Sample, Scale
from rarescore.tally.clusters import pooled_groups
from rarescore.tally.planner import Question

# Every period keeps sums for each group, so clusters are pooled into fewer than elsewhere.
GROUPS = 512


class CellSums(NamedTuple):
    """Population weight by bin, side of the cut (flagged last) and class (positives last).

    `risks` sums the weighted scores; their squares; and their products with the positives' weights.
    The last two fields are by group of clusters, and have no groups where rows are independent.
    """

    totals: Floats
    squares: Floats
    risks: Floats
    group_totals: Floats
    group_risks: Floats


@dataclass(frozen=True)
class SumsByCell(Question[CellSums]):
    """Each of the descending `edges`, which are cuts on `bin_scale`, closes a bin."""

    bin_scale: Scale
    edges: Array
    cut: Any
    has_risks: bool

    def of_batch(self, sample: Sample, batch: Batch) -> CellSums:
        shape = len(self.edges) + 1, 2, 2
        places, size = self._places(sample, batch), 4 * shape[0]
        weights = None if sample.counts_rows and not sample.count else sample.weights(batch)
        totals: Array = np.bincount(places, weights, size).astype(np.float64)
        squares = totals
        if weights is not None:
            squares = np.bincount(places, sample.squared(batch, weights), size)
        risks, risk_sums = None, np.zeros(3)
        if self.has_risks:
            risks, risk_sums = _risks(sample, batch, weights)
        group_totals: Array = np.zeros((0, *shape))
        group_risks: Array = np.zeros(0)
        if sample.cluster is not None:
            groups = pooled_groups(sample.cluster, GROUPS).of(batch)
            found = np.bincount(groups * size + places, weights, GROUPS * size)
            group_totals = found.reshape(GROUPS, *shape)
            group_risks = np.zeros(GROUPS) if risks is None else np.bincount(groups, risks, GROUPS)
        return CellSums(
            totals.reshape(shape), squares.reshape(shape), risk_sums, group_totals, group_risks
        )

    def merge(self, first: CellSums, second: CellSums) -> CellSums:
        return CellSums(*add_each(first, second))

    def _places(self, sample: Sample, batch: Batch) -> Array:
        scores = self.bin_scale.oriented(batch[sample.score])
        places = np.zeros(batch.size, np.min_scalar_type(4 * len(self.edges) + 3))
        for edge in self.edges:
            places += (scores < edge).view(np.uint8)
        places += places
        places += flagged(sample, self.cut, batch)
        places += places
        places += sample.positives(batch)
        return places.astype(np.intp)


def flagged(sample: Sample, cut: Any, batch: Batch) -> Array:
    return np.zeros(batch.size, bool) if cut is None else sample.scores(batch) >= cut


def _risks(sample: Sample, batch: Batch, weights: Floats | None) -> tuple[Floats, Floats]:
    """A later period may hold scores that are no longer probabilities."""
    risks = np.asarray(batch[sample.score], np.float64).clip(0, 1)
    if weights is not None:
        risks *= weights
    rows, given = np.flatnonzero(sample.positives(batch)), sample.weights_of_one(batch)
    products = risks.take(rows) * (1.0 if given is None else given.take(rows))
    return risks, np.array([risks.sum(), sample.sum_of_squares(batch, risks), products.sum()])


@dataclass(frozen=True)
class ValuesByGroup(Question[Array]):
    """Each group of clusters' weighted sum of `values`, which are by cell and class."""

    locate: Callable[[Array], Array]
    values: Floats

    def of_batch(self, sample: Sample, batch: Batch) -> Array:
        assert sample.cluster is not None
        places = 2 * self.locate(sample.scores(batch)) + sample.positives(batch)
        groups = pooled_groups(sample.cluster, GROUPS).of(batch)
        return np.bincount(groups, self.values.take(places) * sample.weights(batch), GROUPS)
