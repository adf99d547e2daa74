"""Tests of whether two figures differ, and those for independent samples."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import NamedTuple, Protocol

import numpy as np

from rarescore.arrays import Array, Floats, dot, ratio
from rarescore.inputs.sample import Sample
from rarescore.measures import influence
from rarescore.measures.ranking import RANKING
from rarescore.measures.roc import roc_auc
from rarescore.tally.counting import tally_of
from rarescore.tally.influence import Influence, sums_by_cluster
from rarescore.tally.planner import run
from rarescore.tally.sizes import sizes_of
from rarescore.tally.tally import Cells
from rarescore.uncertainty import ranking
from rarescore.uncertainty.interval import Interval, tail_of


@dataclass(frozen=True)
class Difference:
    """The first metric minus the second, and a two-sided test of no difference.

    Attributes:
        difference: The first minus the second.
        low: Its lower limit.
        high: Its upper limit.
        statistic: The test's statistic.
        p_value: The test's p-value, not corrected for other tests.
        level: The confidence of the limits.
        method: The name of the test.

    Examples:
        >>> found = ev.test("roc_auc", against=0.5)
        >>> round(found.difference, 3), found.p_value < 0.05
        (0.333, False)
    """

    difference: float
    low: float
    high: float
    statistic: float
    p_value: float
    level: float
    method: str

    def __repr__(self) -> str:
        return (
            f"difference {self.difference:+.4g} ({100 * self.level:g}% interval {self.low:+.4g} "
            f"to {self.high:+.4g}), p = {self.p_value:.3g}, {self.method}"
        )

    @property
    def interval(self) -> Interval:
        """The difference and its limits alone."""
        return Interval(self.difference, self.low, self.high, self.level, self.method)

    def times(self, factor: float) -> Difference:
        """The same test on a scale that is `factor` times as large."""
        return replace(
            self,
            difference=self.difference * factor,
            low=self.low * factor,
            high=self.high * factor,
        )


def student(freedom: float, level: float, statistic: float) -> tuple[float, float]:
    """How many standard errors an interval reaches, and the chance beyond the statistic."""
    reach, chance_below = _student_at(freedom, level)
    return reach, float(chance_below(-abs(statistic)))


@lru_cache(maxsize=64)  # all the pairs of many models ask for the same few
def _student_at(freedom: float, level: float) -> tuple[float, Callable[[float], float]]:
    from scipy.special import ndtr, ndtri, stdtr, stdtrit

    if freedom == np.inf:
        return float(-ndtri(tail_of(level))), ndtr
    return float(-stdtrit(freedom, tail_of(level))), partial(stdtr, freedom)


class Contrast(NamedTuple):
    """A difference and its variance, known to `freedom` degrees of freedom."""

    difference: float
    variance: float
    freedom: float

    def statistic(self, against: float = 0.0) -> float:
        gap = float(self.difference - against)
        if not gap or not self.variance:
            return gap and gap * np.inf
        return float(gap / self.variance**0.5)

    def test(self, level: float, method: str, bound: float = 1.0) -> Difference:
        difference, error, statistic = float(self.difference), self.variance**0.5, self.statistic()
        reach, beyond = student(self.freedom, level, statistic)
        low, high = max(difference - reach * error, -bound), min(difference + reach * error, bound)
        return Difference(difference, float(low), float(high), statistic, 2 * beyond, level, method)


def influence_for_tests(sample: Sample, names: Sequence[str]) -> Influence:
    cells = Cells.of(tally_of(sample))
    term = ranking.influence_on(sample, names, cells)
    if "ks" in names:
        evidence = sizes_of(sample).evidence
        moving = influence.of_ks_with_moving_peak(cells, cells.tally(), *evidence)
        term.table[names.index("ks")] = moving
    return term


def correlation_through_clusters(first: Sample, second: Sample, name: str) -> float:
    """Between a figure's errors on two sets of rows, which only the clusters in both tie."""
    if first.cluster is None or second.cluster is None:
        return 0.0
    (groups, one), (other_groups, other) = map(_influence_by_cluster, (first, second))
    _, here, there = np.intersect1d(groups, other_groups, assume_unique=True, return_indices=True)
    freedom = max(sizes_of(first).freedom, sizes_of(second).freedom)
    return correlation_of(one[name], other[name], dot(one[name][here], other[name][there]), freedom)


def correlation_of(one: Floats, other: Floats, product: float, freedom: float) -> float:
    """From two figures' influences by cluster, and their product summed over shared clusters."""
    if freedom == np.inf:  # a single cluster, whose influence is only rounding
        return 0.0
    found = float(ratio(product, float(dot(one, one) * dot(other, other)) ** 0.5, undefined=0.0))
    return min(found, found * (1 - freedom**-2))  # three or four clusters may line up by luck


def _influence_by_cluster(sample: Sample) -> tuple[Array, dict[str, Floats]]:
    """The groups that have any influence, and each figure's sum in them. Every pair reuses it."""
    key = _influence_by_cluster, sample.negative_factor, sample.stated_prevalence
    if key not in sample.answers.local:
        sums = run(sums_by_cluster(influence_for_tests(sample, list(RANKING))))
        held = np.flatnonzero(sums.any(axis=0))
        sample.answers.local[key] = held, dict(zip(RANKING, sums[:, held], strict=True))
    return sample.answers.local[key]


def independent_delong(
    first: Sample, second: Sample, level: float, correlation: float = 0.0
) -> Difference:
    """With Welch's degrees of freedom, as pROC has it."""
    spreads = np.array([ranking.delong_variance(first), ranking.delong_variance(second)])
    rows = np.array([first.rows.count, second.rows.count])
    freedom = spreads.sum() ** 2 / (spreads**2 / (rows - 1)).sum() if spreads.any() else np.inf
    difference = roc_auc(tally_of(first)) - roc_auc(tally_of(second))
    variance = max(float(spreads.sum() - 2 * correlation * spreads.prod() ** 0.5), 0.0)
    return Contrast(difference, variance, freedom).test(level, "delong", bound=np.inf)


class Limited(Protocol):
    """A figure that can give its limits at any level."""

    @property
    def value(self) -> float: ...

    def limits(self, tail: float) -> tuple[float, float]: ...


def independent(
    first: Limited, second: Limited, level: float, correlation: float = 0.0
) -> Difference:
    """Combine the two intervals' margins in quadrature, which keeps their skew.

    A `correlation` between the two estimates enters as in Zou and Donner's method.
    """
    from scipy.special import ndtr

    difference = first.value - second.value

    def combined(one: float, other: float) -> float:
        return max(one**2 + other**2 - 2 * correlation * one * other, 0.0) ** 0.5

    def limits(tail: float) -> tuple[float, float]:
        (low, high), (other_low, other_high) = first.limits(tail), second.limits(tail)
        return (
            difference - combined(first.value - low, other_high - second.value),
            difference + combined(high - first.value, second.value - other_low),
        )

    # The statistic is the normal deviate at which the interval first reaches zero.
    excludes, includes = 0.0, 8.0
    for _ in range(30):
        middle = (excludes + includes) / 2
        low, high = limits(ndtr(-middle))
        excludes, includes = (excludes, middle) if low <= 0 <= high else (middle, includes)
    statistic = float(np.copysign(excludes, difference))
    low, high = np.clip(limits(tail_of(level)), -1, 1).tolist()
    return Difference(difference, low, high, statistic, float(2 * ndtr(-excludes)), level, "mover")


def holm(p_values: Sequence[float]) -> Floats:
    """Adjust p-values so that the chance of any false alarm among them stays at the level."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    scaled = np.take(p_values, order) * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted
