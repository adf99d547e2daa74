"""Areas under the precision-recall curve."""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Numbers, dot, ratio
from rarescore.tally.tally import Tally


def average_precision(tally: Tally) -> Numbers:
    """Mean precision over the positives, each taken at its own score."""
    precision = tally.tp + tally.fp
    np.divide(tally.tp, precision, out=precision)
    return _at_most_one(dot(tally.positives_at_cut, precision) / tally.positives)


def pr_auc(tally: Tally) -> Numbers:
    """The integral of precision, with both classes entering each group of ties at a steady rate."""
    gained = tally.positives_at_cut
    tp_before = tally.tp - gained
    flagged_before = tp_before + tally.fp_above
    entering = gained + (tally.fp - tally.fp_above)
    local_precision = ratio(gained, entering, undefined=0.0)
    growth = ratio(entering, flagged_before * (flagged_before > entering * 1e-100), undefined=0.0)
    integral = gained + (tp_before - local_precision * flagged_before) * np.log1p(growth)
    return _at_most_one(dot(local_precision, integral) / tally.positives)


def _at_most_one(area: Numbers) -> Numbers:
    """Weights summed in two orders can put a perfect area a rounding error past 1."""
    return min(area, 1.0) if isinstance(area, float) else np.minimum(area, 1.0)
