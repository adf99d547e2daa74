"""Pointwise 95% bands for the curves: each class's exact binomial margin, in quadrature."""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.tally.sizes import Sizes
from rarescore.tally.tally import Tally
from rarescore.uncertainty.interval import widening
from rarescore.uncertainty.rates import lower_share

_TAIL = 0.025


def roc_vertices(tally: Tally, kept: Array) -> tuple[Floats, Floats]:
    """FPR and TPR just before and at each kept cut, between (0, 0) and (1, 1)."""
    tp = tally.tp[kept]
    fpr = np.column_stack([tally.fp_above[kept], tally.fp[kept]]).ravel() / tally.negatives
    tpr = np.column_stack([tp - tally.positives_at_cut[kept], tp]).ravel() / tally.positives
    return np.concatenate([[0], fpr, [1]]), np.maximum.accumulate(np.concatenate([[0], tpr, [1]]))


def _limits(share: Floats, sizes: Sizes, side: int) -> tuple[Floats, Floats]:
    """Of a share of the negatives, at `side` 0, or of the positives."""
    unit = widening(sizes.freedom, _TAIL) / sizes.evidence[side]
    ends = np.zeros((2, 2)) if sizes.unseen_at_ends is None else sizes.unseen_at_ends
    above, below = unit * np.maximum(ends / sizes.row_weights, 1)[:, side]
    return (
        lower_share(share, unit, 1 - share, unit, _TAIL, below),
        1 - lower_share(1 - share, unit, share, unit, _TAIL, above),
    )


def roc_band(fpr: Floats, tpr: Floats, sizes: Sizes) -> tuple[Floats, Floats, Floats]:
    """A grid of FPRs, and the limits of TPR there, for the curve with these vertices."""
    negatives = sizes.evidence[0]
    grid = np.union1d(np.linspace(0, 1, 101), np.geomspace(min(1 / negatives, 0.01), 1, 60))
    found = np.interp(grid, fpr, tpr)
    fewest, most = _limits(grid, sizes, 0)
    # Past k negatives the curve is at the next one's score, whose true FPR is higher: step back.
    at_other_fprs = np.interp(fewest - 1 / negatives, fpr, tpr, left=0), np.interp(most, fpr, tpr)
    low, high = (
        np.hypot(own - found, other - found)
        for own, other in zip(_limits(found, sizes, 1), at_other_fprs, strict=True)
    )
    lowest = np.where(grid == 1, 1, found - low).clip(0, 1)
    return grid, np.maximum.accumulate(lowest), np.maximum.accumulate((found + high).clip(0, 1))


def pr_band(fpr: Floats, tpr: Floats, sizes: Sizes) -> tuple[Floats, Floats, Floats]:
    """A grid of recalls, and the limits of precision there."""
    grid = np.linspace(0, 1, 101)[1:]

    def fpr_at(recall: Floats) -> Floats:
        return np.interp(recall * (1 - 1e-9), tpr, fpr)

    paid = fpr_at(grid)
    # The recalls in the sample that would leave each true recall just within their limits.
    seen = np.r_[0, grid]
    least, most = _limits(seen, sizes, 1)
    at_other_recalls = (
        fpr_at(np.interp(grid, most, seen)),
        np.where(grid > least[-1], 1, fpr_at(np.interp(grid, least, seen))),
    )
    fewer, more = (
        np.hypot(own - paid, other - paid)
        for own, other in zip(_limits(paid, sizes, 0), at_other_recalls, strict=True)
    )
    odds = sizes.totals[0] / sizes.totals[1]
    low, high = (grid / (grid + odds * rate.clip(0, 1)) for rate in (paid + more, paid - fewer))
    return grid, low, high
