"""Sum each row's influence on some statistics, squared by row or by cluster: their variance."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.tally.clusters import cluster_groups, sizes_of
from rarescore.tally.search import locator
from rarescore.tally.spread import squared_weights
from rarescore.tally.tally import Cells

# For a unit of each row's weight, how far each statistic moves: by statistic, then row.
RowInfluence = Callable[[Batch], Floats]


class Influence(NamedTuple):
    """The same, where it depends on the cell alone: by statistic, cell and class."""

    sample: Sample
    cells: Cells
    table: Floats


def variances(terms: Sequence[Influence]) -> Floats:
    """The variance of each statistic, summed over terms whose samples share their rows."""
    sample, cells, table = terms[0]
    units = sizes_of(sample).units
    # DeLong's n / (n - 1) for each class; with clusters, Obuchowski's.
    correction = units / np.maximum(units - 1, 1)
    if len(terms) == 1 and sample.cluster is None:
        return np.einsum("scj,cj->s", table**2, squared_weights(sample, cells) * correction)

    samples = [term.sample for term in terms]
    locators = [locator(term.sample, term.cells.cuts) for term in terms]
    tables = [(term.table * np.sqrt(correction)).reshape(len(table), -1) for term in terms]

    def of_rows(batch: Batch) -> Array:
        total = np.zeros((len(tables[0]), batch.size))
        for each, locate, flat in zip(samples, locators, tables, strict=True):
            places = locate(each.scores(batch))
            places *= 2
            places += each.positives(batch)
            for statistic, values in zip(total, flat, strict=True):
                statistic += values.take(places)
        return total

    return _summed_squares(sample, of_rows)


def variances_of_sums(sample: Sample, values: RowInfluence) -> Floats:
    """The variance of each weighted sum of `values`, for a sample of this total weight."""

    def class_sums(batch: Batch) -> Floats:
        weighted = values(batch) * sample.weights(batch)
        positives = weighted[:, sample.positives(batch)].sum(axis=1)
        return np.column_stack([weighted.sum(axis=1) - positives, positives])

    sums, sizes = sample.rows.reduce(class_sums), sizes_of(sample)
    means = sums / sizes.totals
    if sample.stated_prevalence is None:
        means[:] = sums.sum(axis=1, keepdims=True) / sizes.totals.sum()
    units = sizes.units.min()
    return (units / max(units - 1, 1)) * _summed_squares(
        sample, lambda batch: values(batch) - means.take(sample.positives(batch).view(np.uint8), 1)
    )


def _summed_squares(sample: Sample, influence: RowInfluence) -> Floats:
    def of_rows(batch: Batch) -> Floats:
        values = influence(batch)
        if not sample.counts_rows:
            values *= sample.weights(batch)
        return values

    if sample.cluster is None:
        return sample.rows.reduce(lambda batch: _sums_of_squares(of_rows(batch)))
    groups = cluster_groups(sample)

    def of_clusters(batch: Batch) -> Array:
        group = groups.of(batch)
        return np.array([np.bincount(group, row, groups.size) for row in of_rows(batch)])

    return _sums_of_squares(sample.rows.reduce(of_clusters))


def _sums_of_squares(values: Floats) -> Floats:
    return np.einsum("ij,ij->i", values, values)
