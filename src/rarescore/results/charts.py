"""Values for the charts of one model, thinned below a pixel so that size costs nothing."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.inputs.sample import Sample
from rarescore.measures.confusion import Confusion
from rarescore.output.views import (
    Band,
    ConfusionView,
    CostView,
    DistributionView,
    KsView,
    Mark,
    ModelViews,
    PrView,
    RocView,
)
from rarescore.results.bands import cuts_for
from rarescore.results.choosing import choose
from rarescore.results.point import Point
from rarescore.results.spelling import threshold_texts
from rarescore.tally.clusters import sizes_of
from rarescore.tally.counting import tally_of
from rarescore.tally.order import landmarks, running_weights
from rarescore.tally.tally import Tally
from rarescore.uncertainty.bands import pr_band, roc_band, roc_vertices

_PIXELS = 300
_HISTOGRAM_BINS = 40


def model_views(point: Point, name: str | None = None) -> ModelViews:
    views: list[Any] = [roc_view, pr_view, ks_view, confusion_view, distribution_view]
    views += [cost_view] if point._costs else []
    return ModelViews(*(replace(view(point), name=name) for view in views))


def visible_cuts(tally: Tally, steps: int = _PIXELS) -> Array:
    """Indexes of enough cuts that between two, no rate moves by more than about 1 / `steps`."""
    count = len(tally.cuts)
    if count <= 2 * steps:
        return np.arange(count)
    even, logarithmic = np.linspace(0, 1, steps), np.geomspace(1e-7, 1, steps // 2)
    kept = np.concatenate(
        [
            np.arange(steps // 3),
            tally.tp.searchsorted(even * tally.positives),
            tally.fp.searchsorted(np.concatenate([even, logarithmic]) * tally.negatives),
        ]
    ).clip(0, count - 1)
    before_big_ties = kept[tally.positives_at_cut[kept] * steps > tally.positives] - 1
    return np.union1d(kept, before_big_ties.clip(0))


def counts_at(sample: Sample, cuts: Array) -> Confusion:
    positives, negatives = running_weights(sample, cuts)
    return Confusion.of(positives[1::2], negatives[1::2], positives[-1], negatives[-1])


def evenly_picked(values: Array, most: int) -> Array:
    return values[np.unique(np.linspace(0, len(values) - 1, most).astype(int))]


def _mark(point: Point) -> Mark:
    threshold = None if point.threshold is None else float(point.threshold)
    return Mark(
        point.rule, threshold, point.threshold_text, point.fpr, point.recall, point.precision
    )


def roc_view(point: Point) -> RocView:
    ev = point._evaluation
    fpr, tpr = roc_vertices(ev._tally, visible_cuts(ev._tally))
    band = Band(*roc_band(fpr, tpr, sizes_of(ev._sample)))
    return RocView(None, fpr, tpr, ev.roc_auc, band, _mark(point))


def pr_view(point: Point) -> PrView:
    ev = point._evaluation
    tally, kept = ev._tally, visible_cuts(ev._tally)
    counts = Confusion.at_cuts(tally, kept)
    recall, precision = np.r_[0, counts.recall], np.r_[counts.precision[0], counts.precision]
    band = Band(*pr_band(*roc_vertices(tally, kept), sizes_of(ev._sample)))
    return PrView(None, recall, precision, ev.average_precision, ev.prevalence, band, _mark(point))


def ks_view(point: Point) -> KsView:
    ev = point._evaluation
    peak = ev.at(ev.ks_threshold)
    cuts = _along_the_scale(ev._sample, peak, point)
    counts = counts_at(ev._sample, cuts)
    peak_mark = replace(_mark(peak), rule="youden")
    if peak._choice.cut is not None:
        (text,) = threshold_texts(ev._sample, np.array([peak._choice.cut]))
        peak_mark = replace(peak_mark, threshold_text=text)
    rates = counts.recall, counts.fpr, counts.youden
    return KsView(
        None, _scores(ev._sample, cuts), *rates, ev.ks, peak_mark, ev.direction, _mark(point)
    )


def cost_view(point: Point) -> CostView:
    ev, costs = point._evaluation, point._costs
    assert costs is not None
    cheapest = Point(ev, choose(ev._sample, costs, {}), costs)
    assert cheapest.cost is not None
    assert cheapest.saving is not None
    cuts = _along_the_scale(ev._sample, cheapest, point)
    curve = costs.prices.cost(counts_at(costs.sample, cuts))
    nothing = cheapest.cost + cheapest.saving
    return CostView(None, _scores(ev._sample, cuts), curve, nothing, cheapest.cost, _mark(cheapest))


def confusion_view(point: Point) -> ConfusionView:
    return ConfusionView(None, _labels(point), point._counts.matrix(), _mark(point))


def distribution_view(point: Point) -> DistributionView:
    sample = point._evaluation._sample
    low, high = _finite_range(sample)
    if sample.scale.dtype.kind == "f" or high - low > 2**40:
        edges = _spaced(low, high, _HISTOGRAM_BINS + 1)
    else:  # whole numbers: bins of equal whole width, or the bars would comb
        width = (high - low) // _HISTOGRAM_BINS + 1
        edges = low - 0.5 + width * np.arange((high - low) // width + 2)
    inner = [sample.scale.cut(edge) for edge in edges[1:-1].tolist()]
    cuts = cuts_for(sample, edges[1:-1])
    ends = [0 if cut is None else 2 * np.count_nonzero(cuts >= cut) for cut in inner]
    shares = []
    for running in running_weights(sample, cuts):
        flagged = np.r_[0, running / running[-1]][ends]
        below = flagged if sample.scale.lower else 1 - flagged
        shares.append(np.diff(np.r_[0, below, 1]))
    return DistributionView(None, _labels(point), edges, *shares)


def _labels(point: Point) -> list[str]:
    return [str(point._evaluation.pos_label), str(point._evaluation.neg_label)]


def _scores(sample: Sample, cuts: Array) -> Floats:
    return sample.scale.scores(cuts).astype(np.float64)


def _finite_range(sample: Sample) -> tuple[float, float]:
    scores = _scores(sample, landmarks(sample))
    finite = scores[np.isfinite(scores)]
    return (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)


def _spaced(low: float, high: float, count: int) -> Floats:
    if low == high:
        low, high = low - max(abs(low), 1) / 2, high + max(abs(high), 1) / 2
    shares = np.linspace(0, 1, count)
    return low * (1 - shares) + high * shares  # high - low could overflow


def _along_the_scale(sample: Sample, *points: Point) -> Array:
    """Finite cuts that are dense in the positives, in all rows, and along the score axis."""
    tally, marks = tally_of(sample), landmarks(sample)
    pieces = [tally.cuts[visible_cuts(tally, _PIXELS // 2)], evenly_picked(marks, 2 * _PIXELS)]
    if len(marks) > _PIXELS // 2:
        pieces.append(cuts_for(sample, _spaced(*_finite_range(sample), _PIXELS)))
    pieces += [np.array([point._choice.cut]) for point in points if point._choice.cut is not None]
    cuts = np.unique(np.concatenate(pieces))[::-1]
    return cuts[np.isfinite(cuts)]
