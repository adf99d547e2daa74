"""Tests of whether two figures differ: on the same rows, or on independent samples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from rarescore.arrays import Array, Floats, dot, ratio
from rarescore.inputs.sample import Sample
from rarescore.measures import influence
from rarescore.measures.ranking import RANKING
from rarescore.measures.roc import roc_auc
from rarescore.tally.counting import tally_of
from rarescore.tally.influence import Influence, sums_by_cluster, variances
from rarescore.tally.planner import run
from rarescore.tally.sizes import Sizes, sizes_of
from rarescore.tally.tally import Cells
from rarescore.uncertainty import ranking
from rarescore.uncertainty.bootstrap import replicated
from rarescore.uncertainty.interval import Interval, tail_of

# Two models may agree on every positive seen and still differ on the next. Each test adds the
# variance of this fraction of one positive on which they do.
_UNSEEN = {"average_precision": 0.25, "pr_auc": 0.25, "ks": 0.9, "recall": 0.75}
# The same for ROC AUC, which needs it only for what an unseen row weighs beyond the usual.
_UNSEEN_IF_HEAVY = {"roc_auc": 0.05}
# The least that held false alarms to their level on graded scores, where it is needed most.
_OF_THE_INTERVALS_ALLOWANCE = 0.7
# Influences are heavy-tailed, so their variance is known less well than a normal sample's.
_FREEDOM_PER_ROW = 2 / 3


@dataclass(frozen=True)
class Difference:
    """The first metric minus the second, and a two-sided test of no difference.

    `low` and `high` are the limits of `difference` at confidence `level`.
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
    from scipy.special import ndtr, ndtri, stdtr, stdtrit

    if freedom == np.inf:
        return float(-ndtri(tail_of(level))), float(ndtr(-abs(statistic)))
    return float(-stdtrit(freedom, tail_of(level))), float(stdtr(freedom, -abs(statistic)))


class Contrast(NamedTuple):
    """A difference and its variance, known to `freedom` degrees of freedom."""

    difference: float
    variance: float
    freedom: float

    def statistic(self, against: float = 0.0) -> float:
        gap = self.difference - against
        with np.errstate(divide="ignore"):
            return float(np.divide(gap, self.variance**0.5)) if gap else 0.0

    def test(self, level: float, method: str, bound: float = 1.0) -> Difference:
        difference, error, statistic = float(self.difference), self.variance**0.5, self.statistic()
        reach, beyond = student(self.freedom, level, statistic)
        low, high = np.clip([difference - reach * error, difference + reach * error], -bound, bound)
        return Difference(difference, float(low), float(high), statistic, 2 * beyond, level, method)


def paired_contrasts(
    first: Influence, second: Influence, differences: dict[str, float]
) -> dict[str, Contrast]:
    """For each of the statistics that the two influences describe, in order."""
    spreads = _variances_of_differences(first, second)
    both = sizes_of(first.sample), sizes_of(second.sample)
    evidence = min(float(sizes.evidence.min()) for sizes in both)
    heavy = min(evidence, *(float(sizes.evidence_at_ends.min()) for sizes in both))
    freedom = _freedom(evidence, both[0])
    contrasts = {}
    for (name, difference), variance in zip(differences.items(), spreads, strict=True):
        if variance or difference:
            # The second term keeps a handful of rows that all agree from seeming certain.
            variance += _UNSEEN.get(name, 0.0) / heavy**2 + difference**2 / 2 / evidence**2
            variance += _UNSEEN_IF_HEAVY.get(name, 0.0) * (heavy**-2 - evidence**-2)
            if name in ("average_precision", "pr_auc"):
                variance += _from_sampled_negatives(first if difference > 0 else second)
        contrasts[name] = Contrast(difference, variance, freedom)
    return contrasts


def _freedom(evidence: float, sizes: Sizes) -> float:
    return max(min(_FREEDOM_PER_ROW * evidence, sizes.freedom), 1)


def _variances_of_differences(first: Influence, second: Influence) -> list[float]:
    return run(variances([first, second._replace(table=-second.table)])).tolist()


def _from_sampled_negatives(term: Influence) -> float:
    """Where negatives were sampled, a model may lead only because its worst one was left out."""
    loss, fraction = ranking.unseen_top_negative(tally_of(term.sample), sizes_of(term.sample))
    return _OF_THE_INTERVALS_ALLOWANCE * fraction * loss**2


def ranking_contrasts(first: Sample, second: Sample, names: Sequence[str]) -> dict[str, Contrast]:
    tallies = tally_of(first), tally_of(second)
    differences = {
        name: float(RANKING[name].formula(tallies[0]) - RANKING[name].formula(tallies[1]))
        for name in names
    }
    return paired_contrasts(_influence_on(first, names), _influence_on(second, names), differences)


def _influence_on(sample: Sample, names: Sequence[str]) -> Influence:
    cells = Cells.of(tally_of(sample))
    term = ranking.influence_on(sample, names, cells)
    if "ks" in names:
        evidence = sizes_of(sample).evidence
        moving = influence.of_ks_with_moving_peak(cells, cells.tally(), *evidence)
        term.table[names.index("ks")] = moving
    return term


def recall_contrast(first: Sample, second: Sample, budget: float, difference: float) -> Contrast:
    """Of recall when each model flags as much as `budget` allows."""

    def term(sample: Sample) -> Influence:
        cells = Cells.of(tally_of(sample))
        table = influence.of_recall_at_budget(cells, cells.tally(), budget)
        return Influence(sample, cells, influence.for_sample(table, cells, sample)[None])

    return paired_contrasts(term(first), term(second), {"recall": difference})["recall"]


def cost_contrast(first: Influence, second: Influence, difference: float) -> Contrast:
    """Of total cost, where each influence gives the price of a unit of weight in each cell."""
    (variance,) = _variances_of_differences(first, second)
    sizes = sizes_of(first.sample)
    evidence = float(sizes.evidence[sizes.totals > 0].min(initial=np.inf))
    if variance or difference:
        unseen = sizes.row_weights if sizes.unseen_at_ends is None else sizes.unseen_at_ends.max(0)
        dearest_row = (first.table[0] * unseen * (sizes.totals > 0)).max()
        variance += _UNSEEN["recall"] * dearest_row**2 + difference**2 / 2 / evidence**2
    return Contrast(difference, variance, _freedom(evidence, sizes))


def paired_delong(first: Sample, second: Sample) -> Contrast:
    (variance,) = _variances_of_differences(
        *(_influence_on(each, ["roc_auc"]) for each in (first, second))
    )
    difference = roc_auc(tally_of(first)) - roc_auc(tally_of(second))
    return Contrast(difference, variance, np.inf)


def paired_bootstrap(
    first: Sample, second: Sample, name: str, resamples: int, seed: int
) -> Contrast:
    measure = RANKING[name].formula
    one, other = (
        replicated(each, measure, resamples, seed, paired=True) for each in (first, second)
    )
    difference = measure(tally_of(first)) - measure(tally_of(second))
    return Contrast(difference, float(np.nanvar(one - other, ddof=1)), np.inf)


def correlation_through_clusters(first: Sample, second: Sample, name: str) -> float:
    """Between a figure's errors on two sets of rows, which only the clusters in both tie."""
    if first.cluster is None or second.cluster is None:
        return 0.0
    (groups, one), (other_groups, other) = map(_influence_by_cluster, (first, second))
    _, here, there = np.intersect1d(groups, other_groups, assume_unique=True, return_indices=True)
    scale = (dot(one[name], one[name]) * dot(other[name], other[name])) ** 0.5
    freedom = max(sizes_of(first).freedom, sizes_of(second).freedom)
    if freedom == np.inf:  # a single cluster, whose influence is only rounding
        return 0.0
    found = float(ratio(dot(one[name][here], other[name][there]), float(scale), undefined=0.0))
    return min(found, found * (1 - freedom**-2))  # three or four clusters may line up by luck


def _influence_by_cluster(sample: Sample) -> tuple[Array, dict[str, Floats]]:
    """The groups that have any influence, and each figure's sum in them. Every pair reuses it."""
    key = _influence_by_cluster, sample.negative_factor, sample.stated_prevalence
    if key not in sample.answers.local:
        sums = run(sums_by_cluster(_influence_on(sample, list(RANKING))))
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
