"""Sum each row's influence on some statistics, squared by row or by cluster: their variance."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.tally.blocks import block_for, summed_by_block
from rarescore.tally.clusters import Groups, cluster_groups, pooled_groups
from rarescore.tally.planner import Plan, Question, ask, together
from rarescore.tally.search import locator
from rarescore.tally.sizes import sizes_of
from rarescore.tally.spread import squared_weights
from rarescore.tally.tally import Cells

# For a unit of each row's weight, how far each statistic moves: by statistic, then row.
RowInfluence = Callable[[Batch], Floats]

_INFLUENCES_HELD = 1 << 20


class Influence(NamedTuple):
    """The same, where it depends on the cell alone: by statistic, cell and class."""

    sample: Sample
    cells: Cells
    table: Floats


@dataclass(frozen=True)
class SquaredInfluence(Question[Floats]):
    """Each statistic's sum of squares over the rows or, with `groups`, its sum in each group."""

    influence: RowInfluence
    groups: Groups | None

    def of_batch(self, sample: Sample, batch: Batch) -> Floats:
        return summed_by_block(partial(self._of_block, sample), batch, block_for(self.groups))

    def _of_block(self, sample: Sample, batch: Batch) -> Floats:
        values = self.influence(batch)
        if sample.needs_weighing:
            values *= sample.weights(batch)
        if self.groups is None:
            return sample.sum_of_squares(batch, values)
        group = self.groups.of(batch)
        return np.array([np.bincount(group, row, self.groups.size) for row in values])


def summed_squares(sample: Sample, influence: RowInfluence) -> Plan[Floats]:
    groups = None if sample.cluster is None else cluster_groups(sample)
    found = yield from ask(sample, SquaredInfluence(influence, groups))
    return found if groups is None else np.einsum("ij,ij->i", found, found)


def variances(terms: Sequence[Influence], units: Floats | None = None) -> Plan[Floats]:
    """The variance of each statistic, summed over terms whose samples share their rows."""
    sample, cells, table = terms[0]
    units = sizes_of(sample).units if units is None else units
    if len(terms) == 1 and sample.cluster is None:
        return between_rows(table, (yield from squared_weights(sample, cells)), units)
    return (yield from summed_squares(sample, _of_rows(terms, np.sqrt(correction(units)))))


def between_rows(table: Floats, squares: Floats, units: Floats) -> Floats:
    """Each statistic's variance, from the rows' squared weights by cell and class."""
    return np.einsum("sc...j,c...j->s...", table**2, squares * correction(units))


@dataclass(frozen=True)
class InfluenceProducts(Question[Floats]):
    """By statistic, the sum over the rows of the product of each two models' influences."""

    influences: Sequence[RowInfluence]

    def of_batch(self, sample: Sample, batch: Batch) -> Floats:
        def of_block(block: Batch) -> Floats:
            values = np.stack([influence(block) for influence in self.influences], axis=1)
            if sample.needs_weighing:
                values *= np.sqrt(sample.squared(block, sample.weights(block)))
            return _products(values)

        return summed_by_block(of_block, batch, _INFLUENCES_HELD // len(self.influences) + 1)


def covariances(terms: Sequence[Influence]) -> Plan[Floats]:
    """By statistic, the covariance of each two terms, whose samples share their rows."""
    sample = terms[0].sample
    influences = [_of_rows([term], np.sqrt(correction(sizes_of(sample).units))) for term in terms]
    if sample.cluster is None:
        return (yield from ask(sample, InfluenceProducts(influences)))
    groups = cluster_groups(sample)
    sums = yield from together(*(ask(sample, SquaredInfluence(own, groups)) for own in influences))
    return _products(np.stack(sums, axis=1))


def _products(values: Floats) -> Floats:
    return np.array([models @ models.T for models in values])


def correction(units: Floats) -> Floats:
    """DeLong's n / (n - 1) for each class; with clusters, Obuchowski's."""
    return units / np.maximum(units - 1, 1)


def sums_by_cluster(term: Influence) -> Plan[Floats]:
    """By statistic and group of clusters, which are numbered alike in every segment."""
    assert term.sample.cluster is not None
    groups = pooled_groups(term.sample.cluster)
    return ask(term.sample, SquaredInfluence(_of_rows([term], np.ones(2)), groups))


def _of_rows(terms: Sequence[Influence], class_factors: Floats) -> RowInfluence:
    samples = [term.sample for term in terms]
    locators = [locator(term.sample, term.cells.cuts) for term in terms]
    tables = [(term.table * class_factors).reshape(len(term.table), -1) for term in terms]

    def of_rows(batch: Batch) -> Array:
        total = np.zeros((len(tables[0]), batch.size))
        for each, locate, flat in zip(samples, locators, tables, strict=True):
            places = locate(each.scores(batch))
            places *= 2
            places += each.positives(batch)
            for statistic, values in zip(total, flat, strict=True):
                statistic += values.take(places)
        return total

    return of_rows
