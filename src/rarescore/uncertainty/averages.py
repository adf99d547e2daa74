"""Intervals for figures over many classes, each sample being one class against the rest."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from rarescore.arrays import Bools, ratio
from rarescore.inputs.checks import LABEL
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample, Scale
from rarescore.tally.classes import predicted_classes
from rarescore.tally.counting import tally_of
from rarescore.tally.flagging import spread_at, totals_at
from rarescore.tally.influence import variances
from rarescore.tally.planner import run
from rarescore.tally.sizes import Sizes, sizes_of
from rarescore.uncertainty import ranking
from rarescore.uncertainty.interval import Interval, tail_of
from rarescore.uncertainty.rates import FN, FP, TN, TP, share_limits

_IS_RIGHT = "is right"


def macro_estimate(samples: Sequence[Sample], name: str, value: float) -> ranking.Estimate:
    terms = [ranking.influence_on(each, [name], ranking.coarse_cells(each)) for each in samples]
    (variance,) = run(variances(terms))
    sizes = [sizes_of(each) for each in samples]
    return _of_mean(value, variance, sizes, min(each.freedom for each in sizes))


def over_labels(
    samples: Sequence[Sample], values: Mapping[str, Sequence[float]]
) -> dict[str, ranking.Estimate]:
    """For the means of each label's `values`, where there may be many labels with few positives.

    A row's influences on all the labels are added before they are squared.
    """
    sizes, each = [sizes_of(sample) for sample in samples], np.array(list(values.values()))
    means, units = each.mean(axis=1), np.array([size.units for size in sizes])
    # `variances` gives every term the n / (n - 1) of the first, where each needs its own.
    factors = np.sqrt(units / np.maximum(units - 1, 1))
    terms = [ranking.influence_on(own, list(values), ranking.coarse_cells(own)) for own in samples]
    terms = [
        term._replace(table=term.table * factor)
        for term, factor in zip(terms, factors / factors[0], strict=True)
    ]
    # A lone positive shows no spread of its own, so its distance from the mean stands in.
    lone = ((each - means[:, None])[:, units.min(axis=1) < 2] ** 2).sum(axis=1)
    freedom = np.inf if samples[0].cluster is None else _pooled_freedom(sizes)
    made = {
        name: _of_mean(mean, variance, sizes, freedom)
        for name, mean, variance in zip(
            values, means.tolist(), run(variances(terms)) + lone, strict=True
        )
    }
    area = made["average_precision"]
    bias = area.value - float(np.mean([_precision_of_others(sample) for sample in samples]))
    lower = area.lower._replace(mean=area.lower.mean - bias)
    return made | {"average_precision": area._replace(lower=lower)}


def _of_mean(
    value: float, variance_of_sum: float, sizes: Sequence[Sizes], freedom: float
) -> ranking.Estimate:
    variance = variance_of_sum / len(sizes) ** 2
    # One unseen row of the rarest class moves the average most.
    rarest = min(each.evidence_at_ends[:, 1].min() for each in sizes)
    estimate = ranking.of_mean(value, variance, [rarest * len(sizes)] * 2)
    return estimate._replace(freedom=freedom, measured=variance)


def _pooled_freedom(sizes: Sequence[Sizes]) -> float:
    """Satterthwaite's degrees of freedom for the labels' sum, as far as there are clusters."""
    clusters = np.array([size.effective_units for size in sizes])
    parts, own = 1 / clusters.min(axis=1), np.maximum(clusters.min(axis=1) - 1, 1)
    return float(min(parts.sum() ** 2 / (parts**2 / own).sum(), max(clusters.max() - 1, 1)))


def _precision_of_others(sample: Sample) -> float:
    """Average precision, with each positive left out of the rows flagged at its own score.

    Counting itself as a hit flatters a rare label. Averaging over labels shrinks the noise and
    not that bias, so the lower limit starts from this value.
    """
    tally = tally_of(sample)
    hits = np.maximum(tally.tp - tally.positives / sizes_of(sample).evidence[1], 0)
    precision = ratio(hits, hits + tally.fp, undefined=0.0)
    return float(np.average(precision, weights=tally.positives_at_cut))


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
