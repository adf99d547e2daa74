"""Intervals for the ranking figures: the default, which holds with few positives, and DeLong's.

The default fits a beta distribution to the figure's mean and variance. A small sample may have
missed the rows that would move the figure most, so each limit first adds a fraction of one such
row, on its own side. The fractions were set by simulation: see docs/methods/intervals.md.

The default reads the same for one sample and for many side by side, whose numbers are arrays.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rarescore.arrays import Floats, Numbers, at_place, larger, ratio, smaller, where
from rarescore.inputs.sample import Sample
from rarescore.measures import influence
from rarescore.measures.precision_recall import average_precision
from rarescore.measures.ranking import RANKING
from rarescore.measures.roc import partial_auc, roc_auc
from rarescore.tally.counting import tally_of
from rarescore.tally.influence import Influence, variances
from rarescore.tally.planner import Plan, run
from rarescore.tally.sizes import Sizes, sizes_of, units_of
from rarescore.tally.tally import Cells, Tally
from rarescore.uncertainty.interval import Interval, beta_quantile, tail_of, widening

METHOD = "influence-beta"
MOST_CUTS = 2048

_UNSEEN = 0.35
_UNSEEN_TOP_POSITIVE = 0.5
_UNSEEN_TOP_NEGATIVE = 0.15
# Added as the unseen row comes to outweigh a positive: a few such rows then decide precision.
_UNSEEN_HEAVY = 0.6
_UNSEEN_AT_KS_PEAK = 1.0
# A maximum overshoots, by these many standard errors times n ** (-1 / 6), for each limit.
_KS_OVERSHOOT = 0.9, 0.2


class Side(NamedTuple):
    """The mean and variance from which one limit is read."""

    mean: Numbers
    variance: Numbers

    def with_unseen(self, fraction: Numbers, effect: Numbers) -> Side:
        return Side(self.mean + fraction * effect, self.variance + fraction * effect**2)

    def quantile(self, chance: float, more_variance: Numbers = 0.0) -> Numbers:
        mean = smaller(larger(self.mean, 0.0), 1.0)
        varies = (mean > 0) & (mean < 1) & (self.variance != 0)
        size = larger(ratio(mean * (1 - mean), self.variance + more_variance, 0.0) - 1, 0.5)
        return where(varies, beta_quantile(mean * size, (1 - mean) * size, chance), mean)


class Estimate(NamedTuple):
    """A figure between 0 and 1, ready to give limits at any level.

    K-S has a `null_scale`: the unit in which Kolmogorov's distribution describes pure noise.
    `freedom` is finite where the `measured` part of the variance was found between clusters.
    """

    value: Numbers
    lower: Side
    upper: Side
    null_scale: Numbers = 0.0
    freedom: Numbers = np.inf
    measured: Numbers = 0.0
    floor: float = 0.0

    def limits(self, tail: float) -> tuple[Numbers, Numbers]:
        from scipy.special import kolmogi

        widened = widening(self.freedom, tail)
        more = (widened - 1) * self.measured
        low, high = self.lower.quantile(tail, more), self.upper.quantile(1 - tail, more)
        low = where(self.value <= self.null_scale * widened**0.5 * kolmogi(2 * tail), 0.0, low)
        return smaller(larger(low, self.floor), self.value), larger(high, self.value)

    def interval(self, level: float) -> Interval:
        low, high = self.limits(tail_of(level))
        return Interval(self.value, float(low), float(high), level, METHOD)


def influence_on(sample: Sample, names: Sequence[str], cells: Cells) -> Influence:
    steps = cells.tally()
    tables = [
        influence.for_sample(RANKING[n].influence(cells, steps), cells, sample) for n in names
    ]
    return Influence(sample, cells, np.array(tables))


def coarse_cells(sample: Sample) -> Cells:
    """Enough cells for a variance, however many positives there are."""
    return influence.thinned(tally_of(sample), MOST_CUTS)


def estimates(sample: Sample, values: dict[str, float]) -> Plan[dict[str, Estimate]]:
    """For the figures whose exact `values` are given, in one pass at most."""
    cells, sizes = coarse_cells(sample), sizes_of(sample)
    spreads = (yield from variances([influence_on(sample, list(values), cells)])).tolist()
    # Even the worst ranking has half the prevalence, where that is known.
    return estimates_from(
        values, spreads, cells.tally(), sizes, (sample.stated_prevalence or 0) / 2
    )


def estimates_from(
    values: dict[str, Numbers], spreads: Numbers, steps: Tally, sizes: Sizes, least_precision: float
) -> dict[str, Estimate]:
    made, evidence = {}, _by_class(sizes.evidence)
    (top_negatives, top_positives), (low_negatives, low_positives) = map(
        _by_class, sizes.evidence_at_ends
    )
    # By class, for the unseen rows that would lower a figure, and for those that would raise it.
    against, in_favour = (top_negatives, low_positives), (low_negatives, top_positives)
    for (name, value), variance in zip(values.items(), spreads, strict=True):
        if RANKING[name].interval == "mean":
            estimate = of_mean(value, variance, against, in_favour)
        elif RANKING[name].interval == "maximum":
            estimate = _of_ks(value, variance, steps, evidence, against, in_favour)
        else:
            estimate = _of_precision(value, variance, steps, sizes, low_positives, top_positives)
            estimate = estimate._replace(floor=least_precision)
        made[name] = estimate._replace(freedom=sizes.freedom, measured=variance)
    return made


def of_mean(
    value: float,
    variance: float,
    evidence: Sequence[float],
    in_favour: Sequence[float] | None = None,
) -> Estimate:
    """For a mean of values between 0 and 1 over each class: an unseen row is at 0, or at 1.

    `in_favour` replaces the `evidence` for a row at 1, where that would have another weight.
    """
    lower = upper = Side(value, variance)
    for against, rows in zip(evidence, in_favour or evidence, strict=True):
        lower = lower.with_unseen(_UNSEEN, -value / (against + 1))
        upper = upper.with_unseen(_UNSEEN, (1 - value) / (rows + 1))
    return Estimate(value, lower, upper)


def unseen_top_negative(steps: Tally, sizes: Sizes) -> tuple[Numbers, Numbers]:
    """What one negative above every positive would do to precision, and the extra fraction of one
    to allow for where negatives were sampled."""
    ends = sizes.unseen_at_ends
    negative = _by_class(sizes.row_weights if ends is None else ends[0])[0]
    positive = sizes.totals[..., 1] / sizes.rows[..., 1]
    loss = average_precision(steps._replace(fp=steps.fp + negative)) - average_precision(steps)
    return loss, _for_outweighing(negative, positive)


def _for_outweighing(unseen: Numbers, positive: Numbers) -> Numbers:
    return _UNSEEN_HEAVY * larger(1 - positive / unseen, 0.0)


def _of_precision(
    value: float, variance: float, steps: Tally, sizes: Sizes, against: float, in_favour: float
) -> Estimate:
    loss, extra = unseen_top_negative(steps, sizes)
    seen = Side(value, variance)
    positive, ends = sizes.row_weights[..., 1], sizes.unseen_at_ends
    heavy = 0.0 if ends is None else _for_outweighing(ends[1, ..., 1][()], positive)
    lower = seen.with_unseen(_UNSEEN + heavy, -value / (against + 1))
    return Estimate(
        value,
        lower.with_unseen(_UNSEEN_TOP_NEGATIVE + extra, loss),
        seen.with_unseen(_UNSEEN_TOP_POSITIVE, (1 - value) / (in_favour + 1)),
    )


def _of_ks(
    value: float,
    variance: float,
    steps: Tally,
    evidence: Sequence[float],
    against: Sequence[float],
    in_favour: Sequence[float],
) -> Estimate:
    negatives, positives = evidence
    fewer = smaller(negatives, positives)
    peak, sign = influence.widest_gap(steps)
    tpr, fpr = (
        at_place(steps.tp, peak) / steps.positives,
        at_place(steps.fp, peak) / steps.negatives,
    )
    lower = upper = Side(value, variance)
    for forwards in zip((1 - fpr, tpr), against, in_favour, strict=True):
        backwards = 1 - forwards[0], forwards[2], forwards[1]
        share, wrong, right = map(partial(where, sign > 0), forwards, backwards)
        lower = lower.with_unseen(_UNSEEN_AT_KS_PEAK, -share / (wrong + 1))
        upper = upper.with_unseen(_UNSEEN, (1 - share) / (right + 1))
    # The peak often falls where no positive is missed, and so seems not to vary. It could have
    # fallen a positive or two earlier.
    upper = upper._replace(variance=larger(upper.variance, 2 / (fewer + 1) ** 2))
    fading = fewer ** (-1 / 6)
    lower, upper = (
        Side(side.mean - overshoot * fading * side.variance**0.5, side.variance)
        for side, overshoot in zip((lower, upper), _KS_OVERSHOOT, strict=True)
    )
    # A beta distribution with its mean at zero would leave no room above.
    upper = upper._replace(mean=larger(upper.mean, upper.variance**0.5))
    return Estimate(value, lower, upper, null_scale=(1 / negatives + 1 / positives) ** 0.5)


def _by_class(values: Floats) -> Sequence[Numbers]:
    return values.tolist() if values.ndim == 1 else list(values.T)


def partial_auc_estimate(sample: Sample, max_fpr: float) -> Estimate:
    """Of the area as a share of `max_fpr`."""
    cells = coarse_cells(sample)
    table = influence.of_partial_auc(cells, cells.tally(), max_fpr)
    (variance,) = run(variances([Influence(sample, cells, table[None])]))
    sizes = sizes_of(sample)
    (negatives, top_positives), (_, low_positives) = sizes.evidence_at_ends
    share = float(partial_auc(tally_of(sample), max_fpr)) / max_fpr
    against, in_favour = ([negatives * max_fpr, rows] for rows in (low_positives, top_positives))
    estimate = of_mean(share, variance, against, in_favour)
    return estimate._replace(freedom=sizes.freedom, measured=variance)


def delong_variance(sample: Sample) -> float:
    """Undefined where a class has one row, as in pROC."""
    if (units := units_of(sample)).min() < 2:
        return np.nan
    term = influence_on(sample, ["roc_auc"], Cells.of(tally_of(sample)))
    return float(run(variances([term], units))[0])


def delong_interval(sample: Sample, level: float) -> Interval:
    from scipy.special import ndtri

    auc = float(roc_auc(tally_of(sample)))
    margin = -ndtri(tail_of(level)) * delong_variance(sample) ** 0.5
    low, high = np.clip([auc - margin, auc + margin], 0, 1).tolist()
    return Interval(auc, low, high, level, "delong")
