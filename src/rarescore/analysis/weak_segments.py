"""Which segments do clearly worse than the rest, allowing for how many were looked at."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import ratio
from rarescore.measures.declared import METRICS
from rarescore.uncertainty.interval import Interval

# The chance of naming any segment where all are alike.
_FALSE_ALARMS = 0.03
_NORMAL_95 = 1.96
# How bad a value is beside that of the rest. From 1 it is worth a reader's time.
_SEVERITY: dict[str, Callable[[Any, Any], Any]] = {
    "roc_auc": lambda own, rest: (rest - own) / 0.05,
    "recall": lambda own, rest: (1 - ratio(own, rest)) / 0.2,
    "fpr": lambda own, rest: (1 - ratio(rest, own)) / 0.5,
}


class Weakness(NamedTuple):
    segment: Any
    metric: str
    value: float
    rest: float


def weaknesses(
    rows: Sequence[Any],
    weights: Mapping[str, Sequence[float]],
    intervals: Callable[[list[Any], str, float], list[Interval]],
) -> list[Weakness]:
    """The worst first. `weights` has each row's part in the rest, for each metric to look at.

    `intervals` gives those of some segments for a metric, at some level.
    """
    from scipy.special import ndtri

    tail, found = _FALSE_ALARMS / (len(rows) * len(weights)), []
    for metric, parts in weights.items():
        sign = 1 if METRICS[metric].better == "higher" else -1
        each = [getattr(row, metric) for row in rows]
        own = np.array([one.estimate for one in each])
        worst, best = np.array([(one.low, one.high)[::sign] for one in each]).T
        weight = np.where(np.isnan(own), 0.0, parts)
        totals, squares = np.nan_to_num([weight * own, (weight * (own - worst) / _NORMAL_95) ** 2])
        others = weight.sum() - weight
        rest = ratio(totals.sum() - totals, others)
        error = ratio(np.sqrt(np.maximum(squares.sum() - squares, 0)), others)
        severity = _SEVERITY[metric](own, rest)
        places = np.flatnonzero((severity >= 1) & (sign * best < sign * rest)).tolist()
        suspects = [rows[place].segment for place in places]
        for place, strict in zip(places, intervals(suspects, metric, 1 - 2 * tail), strict=True):
            reach = (strict.low, strict.high)[sign > 0] - own[place]
            if abs(rest[place] - own[place]) > np.hypot(reach, ndtri(tail) * error[place]):
                weak = Weakness(rows[place].segment, metric, float(own[place]), float(rest[place]))
                found.append((severity[place], weak))
    return [weak for _, weak in sorted(found, key=lambda pair: -pair[0])]
