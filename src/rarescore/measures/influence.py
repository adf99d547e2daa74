"""The influence of a row on each figure: the figure's derivative by the weight in its cell.

Each function returns an array by cell and class, negatives first. It sums to zero over the data.
Those of the compared metrics also take cells with many samples along a second axis.
"""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Array, Floats, Numbers, at_place, dot, pair, ratio
from rarescore.inputs.sample import Sample
from rarescore.measures.roc import headroom
from rarescore.tally.tally import Cells, Tally

# Three-point Gauss-Legendre quadrature on [0, 1].
_DEPTHS = 0.5 + np.array([-1, 0, 1]) * 0.15**0.5
_DEPTH_WEIGHTS = np.array([5, 8, 5]) / 18
# In standard errors; set by simulation, as the most that keeps false alarms at their level.
_PEAK_WANDER = 0.4


def thinned(tally: Tally, most: int) -> Cells:
    """Cells around at most about `most` cuts, closest together where precision moves fastest."""
    count = len(tally.cuts)
    if count <= most:
        return Cells.of(tally)
    shares = np.arange(1, most + 1) / most
    by_weight = tally.tp.searchsorted(tally.positives * shares[1::2] ** 1.5)
    by_rank = (count * shares[1::2] ** 2.5).astype(int)
    first = np.arange(most // 8)
    return Cells.of(
        tally, np.unique(np.concatenate([first, by_weight, by_rank]).clip(0, count - 1))
    )


def centred(table: Floats, cells: Cells) -> Floats:
    """The influence left when each class's total is held fixed."""
    negatives, positives = (
        dot(table[..., side], weights) / weights.sum(axis=0)
        for side, weights in enumerate([cells.negatives, cells.positives])
    )
    return table - pair(negatives, positives)


def for_sample(table: Floats, cells: Cells, sample: Sample) -> Floats:
    """A stated prevalence fixes the class totals; else their ratio varies too."""
    return table if sample.stated_prevalence is None else centred(table, cells)


def of_roc_auc(cells: Cells, steps: Tally) -> Floats:
    """DeLong's placements."""
    outranking = steps.tp - cells.positives / 2
    outranked = steps.negatives - steps.fp + cells.negatives / 2
    pairs = steps.positives * steps.negatives
    return centred(pair(outranking / pairs, outranked / pairs), cells)


def of_partial_auc(cells: Cells, steps: Tally, max_fpr: float) -> Floats:
    """Of the area as a share of `max_fpr`."""
    room = headroom(steps, max_fpr)
    inside = np.clip(ratio(max_fpr * steps.negatives - steps.fp_above, cells.negatives, 0.0), 0, 1)
    inside = np.where(steps.fp <= max_fpr * steps.negatives, 1.0, inside)
    passed = _from_here_down(cells.positives * inside, own_share=0.5)
    table = pair(-passed / steps.negatives, room)
    return centred(table / (steps.positives * max_fpr), cells)


def of_average_precision(cells: Cells, steps: Tally) -> Floats:
    return _of_mean_precision(cells, steps, depth=1.0)


def of_pr_auc(cells: Cells, steps: Tally) -> Floats:
    return dot(
        _DEPTH_WEIGHTS[:, None, None],
        np.array([_of_mean_precision(cells, steps, depth) for depth in _DEPTHS]),
    )


def _of_mean_precision(cells: Cells, steps: Tally, depth: float) -> Floats:
    """Of the positives' mean precision, taken `depth` of the way through their own ties."""
    tp = steps.tp - (1 - depth) * cells.positives
    flagged = tp + steps.fp - (1 - depth) * cells.negatives
    precision = tp / flagged
    mean = dot(precision, cells.positives) / steps.positives
    leverage = cells.positives / flagged
    negative = -_from_here_down(leverage * precision, depth)
    positive = _from_here_down(leverage * (1 - precision), depth) + precision - mean
    return pair(negative / steps.positives, positive / steps.positives)


def _from_here_down(values: Floats, own_share: float) -> Floats:
    return np.cumsum(values[::-1], axis=0)[::-1] - (1 - own_share) * values


def widest_gap(steps: Tally) -> tuple[Numbers, Numbers]:
    """The last cell flagged where TPR and FPR are furthest apart, and +1 if TPR leads, else -1."""
    gap = steps.tp / steps.positives - steps.fp / steps.negatives
    peak = np.abs(gap).argmax(axis=0)
    return peak, 2.0 * (at_place(gap, peak) >= 0) - 1


def of_ks(cells: Cells, steps: Tally) -> Floats:
    peak, sign = widest_gap(steps)
    return of_gap(cells, steps, sign * np.less_equal.outer(np.arange(len(steps.tp)), peak))


def of_ks_with_moving_peak(
    cells: Cells, steps: Tally, negatives: float, positives: float
) -> Floats:
    """Average over the places where the peak nearly was, given each class's effective rows.

    Two similar models peak at different places by chance, which would overstate the variance of
    their difference.
    """
    from scipy.special import ndtr

    peak, sign = widest_gap(steps)
    tpr, fpr = steps.tp / steps.positives, steps.fp / steps.negatives
    tpr, fpr = tpr - tpr[peak], fpr - fpr[peak]
    noise = np.sqrt(np.abs(tpr) / positives + np.abs(fpr) / negatives + positives**-2)
    could_peak = (cells.positives if sign > 0 else cells.negatives) > 0
    could_peak[peak] = True
    chances = ndtr(sign * (tpr - fpr) / (_PEAK_WANDER * noise)) * could_peak
    return sign * of_gap(cells, steps, _from_here_down(chances / chances.sum(), own_share=1.0))


def of_gap(cells: Cells, steps: Tally, flagged: Array) -> Floats:
    """Of TPR - FPR, where `flagged` is each cell's chance of being above the threshold."""
    return centred(pair(-flagged / steps.negatives, flagged / steps.positives), cells)


def of_recall_at_budget(cells: Cells, steps: Tally, budget: float) -> Floats:
    """Rows that enter the flagged pile push others out, at the precision of its margin."""
    piles = steps.tp + steps.fp
    flagged = piles <= budget
    margin = (piles > budget / 1.5) & (piles - cells.positives - cells.negatives < budget * 1.5)
    found = dot(cells.positives, margin)
    marginal_precision = ratio(found, found + dot(cells.negatives, margin), undefined=0.0)
    recall = dot(cells.positives, flagged) / steps.positives
    pushed_out = marginal_precision * (
        flagged - dot(cells.positives + cells.negatives, flagged) / piles[-1]
    )
    return pair(-pushed_out, flagged - recall - pushed_out) / steps.positives
