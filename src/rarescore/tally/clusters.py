"""The independent units of a sample, which are its rows or its clusters, and their sizes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats, ratio
from rarescore.inputs.rows import Batch, Batches
from rarescore.inputs.sample import Sample
from rarescore.tally.distinct import distinct
from rarescore.tally.planner import Question, ask, run
from rarescore.tally.search import locator

# Independent clusters pooled at random are still independent, so past this many they are pooled:
# a variance stays unbiased, gains about 0.5% of noise, and takes bounded memory.
MOST_GROUPS = 1 << 16


class Groups(NamedTuple):
    of: Callable[[Batch], Array]
    size: int


def cluster_groups(sample: Sample, most: int = MOST_GROUPS) -> Groups:
    """Number each row's cluster, pooling clusters where there are more than `most`."""
    column = sample.cluster
    assert column is not None
    keys = run(ask(sample, ClusterKeys(column)))
    if len(keys) > most:
        size = 1 << (most.bit_length() - 1)  # so that a key's last bits are its group
        return Groups(lambda batch: batch[column].view(np.int64) & (size - 1), size)
    locate = locator(sample, keys[::-1])
    return Groups(lambda batch: locate(batch[column]) >> 1, len(keys))


def resampling_groups(sample: Sample, most: int, seed: int) -> Groups:
    """Groups to draw in place of rows: the clusters, or else rows pooled at random."""
    if sample.cluster is not None:
        return cluster_groups(sample, most)
    return Groups(
        lambda batch: np.random.default_rng([seed, batch.seed]).integers(most, size=batch.size),
        most,
    )


@dataclass(frozen=True)
class ClusterKeys(Question[Array]):
    """The ascending distinct keys, or just enough of them to show that there are too many."""

    is_kept = True
    column: str

    def of_batch(self, sample: Sample, batch: Batch) -> Array:
        keys = batch[self.column]
        head = self.merge(keys[: 2 * MOST_GROUPS], keys[:0])
        is_settled = len(head) > MOST_GROUPS or batch.size <= 2 * MOST_GROUPS
        return head if is_settled else self.merge(keys, keys[:0])

    def merge(self, first: Array, second: Array) -> Array:
        return distinct(np.concatenate([first, second]))[0][: MOST_GROUPS + 1]


@dataclass(frozen=True)
class GroupTotals(Question[Array]):
    """Given weight by group, cell and class. Without `locate`, all rows are in one cell."""

    groups: Groups
    locate: Callable[[Array], Array] | None = None
    n_cells: int = 1

    def of_batch(self, sample: Sample, batch: Batch) -> Array:
        cells = self.groups.of(batch)
        if self.locate:
            cells = cells * self.n_cells + self.locate(sample.scores(batch))
        places, size = 2 * cells + sample.positives(batch), 2 * self.groups.size * self.n_cells
        return np.bincount(places, sample.given_weights(batch), size).reshape(-1, self.n_cells, 2)

    def batches(self, sample: Sample) -> tuple[Batches, int]:
        return sample.rows, 1 << 20


class Sizes(NamedTuple):
    """Each field holds the negatives' value, then the positives'. Weights are population weights.

    Effective counts are Kish's: how many equal units would be as informative.
    """

    totals: Floats
    rows: Floats  # that carry weight
    effective_rows: Floats
    effective_units: Floats
    units: Floats

    @property
    def row_weights(self) -> Floats:
        return ratio(self.totals, self.effective_rows, undefined=1.0)

    @property
    def rows_per_unit(self) -> float:
        """In the rarer class, whose clusters are what limits the evidence."""
        rarer = self.effective_rows.argmin()
        return max(ratio(self.effective_rows[rarer], self.effective_units[rarer], 1.0), 1.0)

    @property
    def evidence(self) -> Floats:
        """How many independent rows each class is worth, if a cluster's rows were all alike."""
        return np.maximum(self.effective_rows / self.rows_per_unit, self.effective_units)


def sizes_of(sample: Sample) -> Sizes:
    if Sizes not in sample.answers:
        sample.answers[Sizes] = _given_sizes(sample)
    given: Sizes = sample.answers[Sizes]
    if sample.negative_factor == 1:
        return given
    return given._replace(totals=given.totals * (sample.negative_factor, 1.0))


def _given_sizes(sample: Sample) -> Sizes:
    rows = np.array([sample.n_negative, sample.n_positive], np.float64)
    totals = squares = rows
    if sample.weight is not None:
        totals, squares, rows = run(ask(sample, WeightSums()))
    effective_rows = rows if sample.weight is None else ratio(totals**2, squares, undefined=0.0)
    if sample.cluster is None:
        return Sizes(totals, rows, effective_rows, effective_rows, rows)
    table = run(ask(sample, GroupTotals(cluster_groups(sample))))[:, 0].astype(np.float64)
    effective_units = ratio(totals**2, (table**2).sum(axis=0), undefined=0.0)
    units = np.count_nonzero(table, axis=0) * 1.0
    return Sizes(totals, rows, effective_rows, effective_units, units)


class WeightSums(Question[Floats]):
    """Each class's total weight, total squared weight, and rows that carry any."""

    def of_batch(self, sample: Sample, batch: Batch) -> Floats:
        weights, positive = sample.given_weights(batch), sample.positives(batch)
        assert weights is not None
        classes = weights[~positive], weights[positive]
        return np.array([[w.sum(), np.square(w).sum(), np.count_nonzero(w)] for w in classes]).T
