"""Totals by band of score in the cells of one column, or of two crossed, for many at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Bools, Floats
from rarescore.inputs.rows import Batch, Batches, add_each
from rarescore.inputs.sample import Sample
from rarescore.tally.clusters import Groups
from rarescore.tally.planner import Question


class Axis(NamedTuple):
    """A column of codes, and the cell of each code. The last cell is for codes that have none."""

    key: str
    cell_of: tuple[int, ...]
    size: int


Crossing = tuple[Axis, ...]


class Layout(NamedTuple):
    """`band_of` numbers the scores below `n_bands`, strictest first. Only `kept` rows count."""

    band_of: Callable[[Array], Array]
    n_bands: int
    kept: Callable[[Batch], Bools] | None = None

    def shape(self, crossing: Crossing) -> tuple[int, ...]:
        return (*(axis.size for axis in crossing), self.n_bands, 2)


@dataclass(frozen=True)
class _CrossedQuestion(Question[Sequence[Floats]]):
    layout: Layout
    crossings: Sequence[Crossing]

    def merge(self, first: Any, second: Any) -> Sequence[Floats]:
        return add_each(first, second)

    def batches(self, sample: Sample) -> tuple[Batches, int]:
        return sample.rows, 1 << 18

    def view(self, batch: Batch) -> Batch:
        if self.layout.kept is None:
            return batch
        return batch.taken(np.flatnonzero(self.layout.kept(batch)))

    def places(self, sample: Sample, batch: Batch) -> Iterator[Array]:
        """For each crossing, each row's place in its flattened table."""
        own = 2 * self.layout.band_of(sample.scores(batch)) + sample.positives(batch)
        axes = {axis for crossing in self.crossings for axis in crossing}
        cells = {axis: np.array(axis.cell_of, np.int16).take(batch[axis.key]) for axis in axes}
        for first, *others in self.crossings:
            cell = cells[first]
            for axis in others:
                cell = cell * np.int16(axis.size) + cells[axis]
            places = np.multiply(cell, 2 * self.layout.n_bands, dtype=np.intp)
            places += own
            yield places


class CrossedTotals(_CrossedQuestion):
    """For each crossing, the given weight by cell, band and class, negatives first.

    A leading axis sums the weights to the powers 0, 1 and 2. Without weights, one sum is all three.
    """

    def of_batch(self, sample: Sample, batch: Batch) -> Sequence[Floats]:
        batch = self.view(batch)
        summed = [weights := sample.given_weights(batch)]
        if sample.weight is not None and weights is not None:
            counts, has_weight = sample.counts(batch), (weights > 0).astype(float)
            rows = has_weight if counts is None else has_weight * counts
            summed = [rows, weights, sample.squared(batch, weights)]
        shapes = map(self.layout.shape, self.crossings)
        return [
            np.array([np.bincount(at, each, prod(shape)).reshape(shape) for each in summed], float)
            for shape, at in zip(shapes, self.places(sample, batch), strict=True)
        ]


@dataclass(frozen=True)
class CrossedInfluence(_CrossedQuestion):
    """For each crossing, the rows' influence summed by group of clusters and flattened cell.

    `influences` has that of a unit of weight, for each crossing, by cell, band and class.
    """

    influences: Sequence[Floats]
    groups: Groups

    def of_batch(self, sample: Sample, batch: Batch) -> Sequence[Array]:
        batch, sums = self.view(batch), []
        group, weights = self.groups.of(batch), sample.given_weights(batch)
        for table, places in zip(self.influences, self.places(sample, batch), strict=True):
            values = table.take(places) if weights is None else table.take(places) * weights
            cells, size = places // (2 * self.layout.n_bands), prod(table.shape[:-2])
            found = np.bincount(group * size + cells, values, self.groups.size * size)
            sums.append(found.reshape(-1, size))
        return sums
