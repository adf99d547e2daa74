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


@dataclass(frozen=True)
class WeightsByGrade(Question[Floats]):
    """The given weight, then its squares, by grade and class."""

    key: str
    size: int

    def of_batch(self, sample: Sample, batch: Batch) -> Floats:
        places = np.multiply(batch[self.key], 2, dtype=np.intp)
        places += sample.positives(batch)
        weights = sample.given_weights(batch)
        squares = totals = np.bincount(places, weights, 2 * self.size)
        if weights is not None:
            squares = np.bincount(places, sample.squared(batch, weights), 2 * self.size)
        return np.array([totals, squares], np.float64).reshape(2, -1, 2)


class GradeRisks(NamedTuple):
    """Each grade's probabilities: their sum in population weight, and their ends."""

    expected: Floats
    lowest: Floats
    highest: Floats


@dataclass(frozen=True)
class RisksByGrade(Question[GradeRisks]):
    key: str
    size: int

    def of_batch(self, sample: Sample, batch: Batch) -> GradeRisks:
        grades = batch[self.key].astype(np.intp)
        terms = risks = batch[sample.score].astype(np.float64, copy=False)
        if sample.needs_weighing:
            held = np.flatnonzero((weights := sample.weights(batch)) > 0)
            grades, risks = grades.take(held), risks.take(held)
            terms = weights.take(held) * risks
        lowest, highest = np.full(self.size, np.inf), np.full(self.size, -np.inf)
        np.minimum.at(lowest, grades, risks)
        np.maximum.at(highest, grades, risks)
        return GradeRisks(np.bincount(grades, terms, self.size).astype(np.float64), lowest, highest)

    def merge(self, first: GradeRisks, second: GradeRisks) -> GradeRisks:
        joins = np.add, np.minimum, np.maximum
        return GradeRisks._make(join(a, b) for join, a, b in zip(joins, first, second, strict=True))


def by_grade(sample: Sample, graded: Sample, key: str, size: int) -> Plan[Spread]:
    """`graded` is the sample with the column of grades added. The spread has a cell a grade."""
    clusters = None
    if sample.cluster is not None:
        groups = cluster_groups(sample, min(MOST_GROUPS, _MOST_CLUSTER_TOTALS // size))
        pairs = Groups(partial(_cluster_and_grade, groups, key, size), groups.size * size)
        clusters = ask(graded, GroupTotals(pairs))
    sums, by_cluster = yield from together(ask(graded, WeightsByGrade(key, size)), clusters)
    factors = np.array([sample.negative_factor, 1.0])
    if by_cluster is not None:
        by_cluster = by_cluster.reshape(-1, size, 2) * factors
    is_fixed = sample.stated_prevalence is not None
    return Spread(sums[0] * factors, sums[1] * factors**2, by_cluster, sizes_of(sample), is_fixed)


def _cluster_and_grade(clusters: Groups, key: str, size: int, batch: Batch) -> Array:
    return clusters.of(batch).astype(np.intp) * size + batch[key]
