"""Intervals for figures over many classes, each sample being one class against the rest."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rarescore.arrays import Bools
from rarescore.inputs.checks import LABEL
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample, Scale
from rarescore.tally.classes import predicted_classes
from rarescore.tally.flagging import spread_at, totals_at
from rarescore.tally.influence import variances
from rarescore.tally.planner import run
from rarescore.tally.sizes import sizes_of
from rarescore.uncertainty import ranking
from rarescore.uncertainty.interval import Interval, tail_of
from rarescore.uncertainty.rates import FN, FP, TN, TP, share_limits

_IS_RIGHT = "is right"


def macro_estimate(samples: Sequence[Sample], name: str, value: float) -> ranking.Estimate:
    terms = [ranking.influence_on(each, [name], ranking.coarse_cells(each)) for each in samples]
    (variance,) = run(variances(terms)) / len(samples) ** 2
    # One unseen row of the rarest class moves the average most.
    sizes = [sizes_of(each) for each in samples]
    rarest = min(each.evidence_at_ends[:, 1].min() for each in sizes)
    estimate = ranking.of_mean(value, variance, [rarest * len(samples)] * 2)
    return estimate._replace(freedom=min(each.freedom for each in sizes), measured=variance)


def accuracy_interval(samples: Sequence[Sample], level: float) -> Interval:
    """Being right is taken as a score, so that accuracy is the share of rows that it flags."""

    def is_right(batch: Batch) -> Bools:
        return predicted_classes(samples, batch) == batch[LABEL]

    rows = samples[0].rows.derive(_IS_RIGHT, is_right)
    sample = samples[0].with_columns(rows=rows, score=_IS_RIGHT, scale=Scale(np.dtype(bool)))
    cut = sample.scale.cut(1)
    totals = run(totals_at(sample, cut))
    limits = share_limits(run(spread_at(sample, cut, totals)), TP | FP, TN | FN, tail_of(level))
    return Interval.around(totals[0].sum() / totals.sum(), *limits, level, "clopper-pearson")
