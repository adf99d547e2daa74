"""Values for the charts of one model, thinned below a pixel so that size costs nothing."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.bands import cuts_for
from rarescore.analysis.choosing import Choice, choose
from rarescore.analysis.model import Model
from rarescore.analysis.point import OperatingPoint, point_of
from rarescore.arrays import Array, Floats
from rarescore.errors import InputError
from rarescore.inputs.sample import Sample
from rarescore.measures.confusion import Confusion
from rarescore.tally.order import landmarks, running_weights
from rarescore.tally.planner import Plan, together
from rarescore.tally.sizes import sizes_of
from rarescore.tally.tally import Tally
from rarescore.uncertainty.curves import pr_band, roc_band, roc_vertices

_PIXELS = 300
_HISTOGRAM_BINS = 40


class Mark(NamedTuple):
    """An operating point to mark on a chart."""

    point: OperatingPoint
    text: str | None


class Curve(NamedTuple):
    """With the x, low and high of its pointwise 95% limits."""

    model: Model
    x: Floats
    y: Floats
    limits: tuple[Floats, Floats, Floats] | None
    mark: Mark | None


class ByThreshold(NamedTuple):
    """Finite thresholds, strictest first. Each count holds from its threshold up to the next."""

    thresholds: Floats
    counts: Confusion
    best: Mark
    mark: Mark | None


class Histogram(NamedTuple):
    """Each class's share in each bin, with ascending edges."""

    edges: Floats
    positives: Floats
    negatives: Floats
    labels: tuple[Any, Any]


def marked(point: OperatingPoint) -> Plan[Mark]:
    return Mark(point, (yield from point.text()))


def roc_curve(point: OperatingPoint) -> Plan[Curve]:
    tally = point.model.tally
    fpr, tpr = roc_vertices(tally, visible_cuts(tally))
    limits = roc_band(fpr, tpr, sizes_of(point.model.sample))
    return Curve(point.model, fpr, tpr, limits, (yield from marked(point)))


def pr_curve(point: OperatingPoint) -> Plan[Curve]:
    """From recall 0: each precision holds from the recall before it up to its own."""
    tally = point.model.tally
    kept = visible_cuts(tally)
    counts = Confusion.at_cuts(tally, kept)
    recall, precision = np.r_[0, counts.recall], np.r_[counts.precision[0], counts.precision]
    grid, *band = pr_band(*roc_vertices(tally, kept), sizes_of(point.model.sample))
    # Across a wide group of ties the line holds the precision at its end, so the band does too.
    wide = np.flatnonzero((np.diff(recall) > 0.01) & (tally.fp > tally.fp_above)[kept])
    x = np.union1d(grid, np.r_[recall[wide] + 1e-9, recall[wide + 1]])
    step = np.minimum(recall.searchsorted(x), len(recall) - 1)
    low, high = (
        np.interp(np.where(np.isin(step - 1, wide), recall[step], x), grid, y) for y in band
    )
    limits = x, np.minimum(low, precision[step]), np.maximum(high, precision[step])
    return Curve(point.model, recall, precision, limits, (yield from marked(point)))


def ks_curve(point: OperatingPoint) -> Plan[ByThreshold]:
    peak = yield from point_of(point.model, Choice("youden", point.model.ks_cut))
    return (yield from _by_threshold(point.model.sample, peak, point))


def cost_curve(point: OperatingPoint) -> Plan[ByThreshold]:
    """Its counts are priced."""
    if (costs := point.costs) is None:
        raise InputError(
            "The cost plot needs costs: plot the point that choose(cost_fp=..., cost_fn=...) "
            "returns."
        )
    cheapest = yield from point_of(point.model, choose(point.model.sample, costs, {}), costs)
    return (yield from _by_threshold(costs.sample, cheapest, point))


def _by_threshold(counted: Sample, *points: OperatingPoint) -> Plan[ByThreshold]:
    """At cuts that are dense in the positives, in all rows, and along the score axis."""
    sample, tally = points[0].model.sample, points[0].model.tally
    marks = yield from landmarks(sample)
    pieces = [tally.cuts[visible_cuts(tally, _PIXELS // 2)], evenly_picked(marks, 2 * _PIXELS)]
    if len(marks) > _PIXELS // 2:
        pieces.append(cuts_for(sample, _spaced(*_finite_range(sample, marks), _PIXELS)))
    cuts = merged_cuts(pieces, points)
    cuts = cuts[np.isfinite(cuts)]
    found = yield from together(counts_at(counted, cuts), *map(marked, points))
    return ByThreshold(sample.scale.scores(cuts).astype(np.float64), *found)


def histogram(point: OperatingPoint) -> Plan[Histogram]:
    sample, provenance = point.model.sample, point.model.provenance
    low, high = _finite_range(sample, (yield from landmarks(sample)))
    if sample.scale.dtype.kind == "f" or high - low > 2**40:
        edges = _spaced(low, high, _HISTOGRAM_BINS + 1)
    else:  # whole numbers: bins of equal whole width, or the bars would comb
        width = (high - low) // _HISTOGRAM_BINS + 1
        edges = low - 0.5 + width * np.arange((high - low) // width + 2)
    inner = [sample.scale.cut(edge) for edge in edges[1:-1].tolist()]
    cuts = cuts_for(sample, edges[1:-1])
    ends = [0 if cut is None else 2 * np.count_nonzero(cuts >= cut) for cut in inner]
    shares = []
    for running in (yield from running_weights(sample, cuts)):
        flagged = np.r_[0, running / running[-1]][ends]
        shares.append(np.diff(np.r_[0, flagged if sample.scale.lower else 1 - flagged, 1]))
    return Histogram(edges, shares[0], shares[1], (provenance.pos_label, provenance.neg_label))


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


def counts_at(sample: Sample, cuts: Array) -> Plan[Confusion]:
    positives, negatives = yield from running_weights(sample, cuts)
    return Confusion.of(positives[1::2], negatives[1::2], positives[-1], negatives[-1])


def evenly_picked(values: Array, most: int) -> Array:
    return values[np.unique(np.linspace(0, len(values) - 1, most).astype(int))]


def merged_cuts(pieces: list[Array], points: Any) -> Array:
    own = [np.array([point.choice.cut]) for point in points if point.choice.cut is not None]
    return np.unique(np.concatenate(pieces + own))[::-1]


def _finite_range(sample: Sample, marks: Array) -> tuple[float, float]:
    finite = sample.scale.scores(marks[np.isfinite(marks)])
    return (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)


def _spaced(low: float, high: float, count: int) -> Floats:
    if low == high:
        low, high = low - max(abs(low), 1) / 2, high + max(abs(high), 1) / 2
    shares = np.linspace(0, 1, count)
    return low * (1 - shares) + high * shares  # high - low could overflow
