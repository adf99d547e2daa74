"""Numbering a sample's clusters, and adding up the weight in each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rarescore.arrays import Array
from rarescore.inputs.rows import Batch, Batches
from rarescore.inputs.sample import Sample
from rarescore.tally.distinct import distinct
from rarescore.tally.planner import Question, ask, run
from rarescore.tally.search import locator

# Independent clusters pooled at random are still independent, so past this many they are pooled:
# a variance stays unbiased, gains about 0.5% of noise, and takes bounded memory.
MOST_GROUPS = 1 << 16
_GLANCE = 1 << 10


class Groups(NamedTuple):
    of: Callable[[Batch], Array]
    size: int


def cluster_groups(sample: Sample, most: int = MOST_GROUPS) -> Groups:
    """Number each row's cluster, pooling clusters where there are more than `most`."""
    column = sample.cluster
    assert column is not None
    keys = run(ask(sample, ClusterKeys(column)))
    if len(keys) > most:
        return pooled_groups(column, most)
    locate = locator(sample, keys[::-1])

    def numbers(batch: Batch) -> Array:
        own, lengths = _runs(batch[column])
        found = locate(own) >> 1
        return found if lengths is None else found.repeat(lengths)

    return Groups(numbers, len(keys))


def _runs(keys: Array) -> tuple[Array, Array | None]:
    """Where rows come cluster by cluster, as pixels do, each run's key and length; else `keys`."""
    head = keys[:_GLANCE]
    if len(head) < _GLANCE or 16 * np.count_nonzero(head[1:] != head[:-1]) > _GLANCE:
        return keys, None
    starts = np.append(0, np.flatnonzero(keys[1:] != keys[:-1]) + 1)
    return keys.take(starts), np.diff(starts, append=len(keys))


def pooled_groups(column: str, most: int = MOST_GROUPS) -> Groups:
    """Pool clusters by their keys alone, so that a cluster has one number in every segment."""
    size = 1 << (most.bit_length() - 1)  # so that a key's last bits are its group
    return Groups(lambda batch: batch[column].view(np.int64) & (size - 1), size)


@dataclass(frozen=True)
class ClusterKeys(Question[Array]):
    """The ascending distinct keys, or just enough of them to show that there are too many."""

    is_kept = True
    column: str

    def of_batch(self, sample: Sample, batch: Batch) -> Array:
        keys = _runs(batch[self.column])[0]
        head = self.merge(keys[: 2 * MOST_GROUPS], keys[:0])
        is_settled = len(head) > MOST_GROUPS or len(keys) <= 2 * MOST_GROUPS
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
        weights = sample.given_weights(batch)  # ones make floats, and spare the table a copy
        totals = np.bincount(places, np.ones(batch.size) if weights is None else weights, size)
        return totals.reshape(-1, self.n_cells, 2).astype(np.float64, copy=False)

    def batches(self, sample: Sample) -> tuple[Batches, int]:
        return sample.rows, 1 << 20
