"""Areas under the ROC curve."""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Array, Floats, Numbers, dot, ratio
from rarescore.tally.tally import Tally


def roc_auc(tally: Tally) -> Numbers:
    """The share of positive-negative pairs in the right order; a tie counts one half."""
    at_cut = tally.positives_at_cut
    wrong_pairs = (dot(at_cut, tally.fp_above) + dot(at_cut, tally.fp)) / 2
    pairs = tally.positives * tally.negatives
    return abs(pairs - wrong_pairs) / pairs  # with weights, rounding could pass zero


def gini(auc: Numbers) -> Numbers:
    return 2 * auc - 1


def headroom(tally: Tally, max_fpr: float) -> Floats:
    """For a positive at each cut, how far `max_fpr` is past the FPR at which it is found."""
    start, end = tally.fp_above / tally.negatives, tally.fp / tally.negatives
    low, high = np.minimum(start, max_fpr), np.minimum(end, max_fpr)
    share_inside = ratio(high - low, end - start, undefined=1.0)
    return share_inside * (max_fpr - (low + high) / 2)


def partial_auc(tally: Tally, max_fpr: float) -> Numbers:
    """The area from an FPR of 0 to `max_fpr`."""
    return dot(tally.positives_at_cut, headroom(tally, max_fpr)) / tally.positives


def standardized_partial_auc(area: Numbers, max_fpr: float) -> Numbers:
    """McClish's rescaling, on which chance is 0.5 and perfection is 1."""
    chance = max_fpr**2 / 2
    return (1 + (area - chance) / (max_fpr - chance)) / 2


def convex_hull(tally: Tally) -> Array:
    """Indexes of the cuts on the ROC curve's upper hull, by quickhull."""
    fp, tp = np.r_[0, tally.fp], np.r_[0, tally.tp]
    corners, chords = [len(fp) - 1], [(0, len(fp) - 1)]
    while chords:
        start, stop = chords.pop()
        run, rise = fp[stop] - fp[start], tp[stop] - tp[start]
        heights = (tp[start:stop] - tp[start]) * run - (fp[start:stop] - fp[start]) * rise
        if heights.max(initial=0) > 0:
            corners.append(top := start + int(heights.argmax()))
            chords += [(start, top), (top, stop)]
    return np.sort(corners)[: len(tally.cuts)] - 1
