"""The isotonic fit of the outcome on the score, and the parts of the Brier score that it gives.

This is CORP (Dimitriadis, Gneiting and Jordan 2021). Each step of the fit is an edge of the ROC
curve's convex hull, so the tally is enough to find it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats, dot
from rarescore.tally.tally import Tally

# Rates this close differ only by the order in which their weights were added.
_SAME_RATE = 1 + 1e-10


class BrierParts(NamedTuple):
    """The Brier score is the first, less the second, plus the third."""

    miscalibration: float
    discrimination: float
    uncertainty: float


def isotonic_cuts(tally: Tally) -> Array:
    """The lowest score of each step that holds positives, riskiest first."""
    tp, fp = np.append(0.0, tally.tp), np.append(0.0, tally.fp)

    def dents(corners: Array) -> Array:
        """Whether the odds fail to fall at each inner corner."""
        positives, negatives = np.diff(tp[corners]), np.diff(fp[corners])
        return positives[:-1] * negatives[1:] <= positives[1:] * negatives[:-1] * _SAME_RATE

    # Pooling all adjacent violators at once roughly halves the corners each time.
    corners = np.flatnonzero(np.append(True, (np.diff(tp) > 0) | (np.diff(fp) > 0)))
    while 8 * np.count_nonzero(is_dent := dents(corners)) > len(corners):
        corners = corners[~np.r_[False, is_dent, False]]
    # The rest are pooled one by one, since each may uncover just one more.
    hull: list[tuple[int, float, float]] = []
    for corner, y, x in zip(
        *(c.tolist() for c in (corners, tp[corners], fp[corners])), strict=True
    ):
        while len(hull) > 1:
            (_, y0, x0), (_, y1, x1) = hull[-2:]
            if (y1 - y0) * (x - x1) > (y - y1) * (x1 - x0) * _SAME_RATE:
                break
            hull.pop()
        hull.append((corner, y, x))
    return tally.cuts[[corner - 1 for corner, _, _ in hull[1:]]]


def brier_parts(brier: float, steps: Floats) -> BrierParts:
    """`steps` has the weight of the fit's steps by class, negatives first."""
    weights = steps.sum(axis=1)
    rates, prevalence = steps[:, 1] / weights, float(steps[:, 1].sum() / weights.sum())
    uncertainty = prevalence * (1 - prevalence)
    discrimination = float(dot(weights, (rates - prevalence) ** 2) / weights.sum())
    return BrierParts(max(brier - uncertainty + discrimination, 0.0), discrimination, uncertainty)
