"""Move a fixed threshold's interval by what choosing the threshold flatters its figure."""

from __future__ import annotations

import math

import numpy as np

from rarescore.arrays import Floats, Numbers, ratio
from rarescore.uncertainty.interval import Interval

# Half of the variance that steers a replicate's choice is the sample's own, which the replicates
# cannot show. So the true optimism is 1 to this many times theirs; each limit takes its safe end.
_MOST_UNDERSTATED = 2**0.5


def angle(share: Numbers) -> Numbers:
    """The scale on which a share's noise is the same at every value."""
    return np.arcsin(np.sqrt(np.clip(share, 0, 1)))


def without_optimism(totals: Floats, optimism: Floats) -> Floats:
    """A threshold's totals, with the angle of each class's flagged share lowered."""
    classes = totals.sum(axis=0)
    share = np.sin(np.clip(angle(ratio(totals[0], classes, 0.0)) - optimism, 0, np.pi / 2)) ** 2
    return np.array([share, 1 - share]) * classes


def moved_to(fixed: Interval, honest: float, bounds: tuple[float, float]) -> Interval:
    """Move the limits as far as `honest` is from the estimate, in steps that shrink at a bound."""
    least, most = bounds

    def steadied(value: float) -> float:
        if math.isinf(least):
            return value
        if math.isinf(most):
            return math.sqrt(max(value - least, 0))
        return math.asin(math.sqrt(min(max((value - least) / (most - least), 0), 1)))

    def restored(value: float) -> float:
        if math.isinf(least):
            return value
        if math.isinf(most):
            return least + max(value, 0) ** 2
        return least + (most - least) * math.sin(min(max(value, 0), math.pi / 2)) ** 2

    gap = 0.0 if math.isnan(honest) else steadied(honest) - steadied(fixed.estimate)
    low = restored(steadied(fixed.low) + min(gap, gap * _MOST_UNDERSTATED))
    high = restored(steadied(fixed.high) + max(gap, gap * _MOST_UNDERSTATED))
    return Interval.around(fixed.estimate, low, high, fixed.level, f"{fixed.method}-chosen")
