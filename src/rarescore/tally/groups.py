"""Counts by segment or period. `key` is a column of codes below `size`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.tally.planner import Plan, Question, ask


@dataclass(frozen=True)
class RowsByGroup(Question[Array]):
    """Rows by group and class, negatives first; if `weighty`, only those that carry weight."""

    key: str
    size: int
    weighty: bool = False

    def of_batch(self, sample: Sample, batch: Batch) -> Array:
        places = 2 * batch[self.key].astype(np.intp) + sample.positives(batch)
        counts: Any = sample.counts(batch)
        if self.weighty and sample.weight is not None:
            has_weight = batch[sample.weight] > 0
            counts = has_weight if counts is None else counts * has_weight
        return np.bincount(places, counts, 2 * self.size).astype(np.int64).reshape(-1, 2)


@dataclass(frozen=True)
class FlaggedByGroup(Question[Floats]):
    """The population weight at or above the cut in each group."""

    key: str
    size: int
    cut: Any

    def of_batch(self, sample: Sample, batch: Batch) -> Array:
        if self.cut is None:
            return np.zeros(self.size)
        rows = np.flatnonzero(sample.scores(batch) >= self.cut)
        return np.bincount(batch[self.key].take(rows), sample.weights(batch).take(rows), self.size)


@dataclass(frozen=True)
class FlaggedRowsByGroup(Question[Floats]):
    """Rows at or above the cut, by group and class, negatives first."""

    key: str
    size: int
    cut: Any

    def of_batch(self, sample: Sample, batch: Batch) -> Array:
        flagged = [] if self.cut is None else sample.scores(batch) >= self.cut
        own = batch.taken(np.flatnonzero(flagged))
        return RowsByGroup(self.key, self.size).of_batch(sample, own).astype(np.float64)


@dataclass(frozen=True)
class Columns(Question[list[list[Array]]]):
    """Each batch's own."""

    keys: Sequence[str]

    def of_batch(self, sample: Sample, batch: Batch) -> list[list[Array]]:
        return [[batch[key] for key in self.keys]]


def all_rows(sample: Sample, key: str) -> Plan[Batch]:
    """As one batch, with the sample's columns and this one."""
    own = sample.score, sample.positive, sample.weight, sample.cluster, sample.count
    keys = [key, *filter(None, own)]
    parts = zip(*(yield from ask(sample, Columns(keys))), strict=True)
    columns = dict(zip(keys, map(np.concatenate, parts), strict=True))
    return Batch(columns.__getitem__, len(columns[key]))
