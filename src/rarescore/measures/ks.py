"""The Kolmogorov-Smirnov statistic: the widest gap between TPR and FPR, either way round."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rarescore.arrays import Floats, Numbers
from rarescore.measures.thresholds import first_best
from rarescore.tally.tally import Tally


class Peak(NamedTuple):
    """The gap is widest at the cut in this `place` or, where FPR is ahead, just above that cut."""

    place: int
    backwards: bool


def gaps(tally: Tally) -> tuple[Floats, Floats]:
    """TPR - FPR at each cut and FPR - TPR just above it, in units of one pair."""
    forwards = tally.tp * tally.negatives
    backwards = tally.fp_above * tally.positives
    backwards[1:] -= forwards[:-1]
    forwards -= tally.fp * tally.positives
    return forwards, backwards


def ks(tally: Tally) -> Numbers:
    forwards, backwards = gaps(tally)
    widest = np.maximum(forwards.max(axis=0), backwards.max(axis=0))
    return widest / (tally.positives * tally.negatives)


def ks_peak(tally: Tally) -> Peak:
    """Of equally wide gaps, the one that flags fewest."""
    forwards, backwards = gaps(tally)
    place = int(first_best(np.column_stack([backwards, forwards]).ravel()))
    return Peak(place // 2, backwards=place % 2 == 0)
