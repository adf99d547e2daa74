"""Sums by rating grade. `key` is a column of codes below `size`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.tally.clusters import MOST_GROUPS, Groups, GroupTotals, cluster_groups
from rarescore.tally.planner import Plan, Question, ask, together
from rarescore.tally.sizes import sizes_of
from rarescore.tally.spread import Spread

_MOST_CLUSTER_TOTALS = 1 << 20


class GradeSums(NamedTuple):
    """In population weight. The first two are by grade and class, and the rest by grade."""

    totals: Floats
    squares: Floats
    expected: Floats
    lowest: Floats
    highest: Floats


@dataclass(frozen=True)
class SumsByGrade(Question[GradeSums]):
    key: str
    size: int

    def of_batch(self, sample: Sample, batch: Batch) -> GradeSums:
        grades, weights = batch[self.key].astype(np.intp), sample.weights(batch)
        places, held = 2 * grades + sample.positives(batch), weights > 0
        totals, squares = (
            np.bincount(places, each, 2 * self.size).reshape(-1, 2).astype(np.float64)
            for each in (weights, sample.squared(batch, weights))
        )
        grades, risks = grades[held], batch[sample.score][held].astype(np.float64)
        lowest, highest = np.full(self.size, np.inf), np.full(self.size, -np.inf)
        np.minimum.at(lowest, grades, risks)
        np.maximum.at(highest, grades, risks)
        expected = np.bincount(grades, weights[held] * risks, self.size).astype(np.float64)
        return GradeSums(totals, squares, expected, lowest, highest)

    def merge(self, first: GradeSums, second: GradeSums) -> GradeSums:
        joins = np.add, np.add, np.add, np.minimum, np.maximum
        return GradeSums._make(join(a, b) for join, a, b in zip(joins, first, second, strict=True))


def by_grade(sample: Sample, graded: Sample, key: str, size: int) -> Plan[tuple[GradeSums, Spread]]:
    """`graded` is the sample with the column of grades added. The spread has a cell a grade."""
    clusters = None
    if sample.cluster is not None:
        groups = cluster_groups(sample, min(MOST_GROUPS, _MOST_CLUSTER_TOTALS // size))
        pairs = Groups(partial(_cluster_and_grade, groups, key, size), groups.size * size)
        clusters = ask(graded, GroupTotals(pairs))
    sums, totals = yield from together(ask(graded, SumsByGrade(key, size)), clusters)
    if totals is not None:
        totals = totals.reshape(-1, size, 2) * (sample.negative_factor, 1.0)
    is_fixed = sample.stated_prevalence is not None
    return sums, Spread(sums.totals, sums.squares, totals, sizes_of(sample), is_fixed)


def _cluster_and_grade(clusters: Groups, key: str, size: int, batch: Batch) -> Array:
    return clusters.of(batch).astype(np.intp) * size + batch[key]
