"""Rules for choosing a threshold: each scores every candidate, and the first best wins."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats, Numbers
from rarescore.measures.confusion import RATES, Confusion
from rarescore.measures.metric import DeclaredMetric

MAXIMIZED = ("f1", "f_beta", "youden", "mcc", "g_mean")
# The rate that each limit is on, and the rate then made as good as can be.
LIMITS = {
    "min_precision": ("precision", "recall"),
    "min_recall": ("recall", "precision"),
    "max_fpr": ("fpr", "recall"),
}
# Optima that are equal on paper may differ by this much in floating point.
_ROUNDING = 4 * np.finfo(float).eps


def first_best(merits: Floats) -> Array:
    """The index of the best candidate, and of equals the first, which flags fewest.

    A candidate that is ruled out has the merit NaN. Replicates run along a second axis.
    """
    best = np.fmax.reduce(merits, axis=0)
    return (merits >= best - _ROUNDING * np.abs(best)).argmax(axis=0)


def meets(rule: str, rate: Floats, target: float) -> Array:
    is_floor = RATES[LIMITS[rule][0]].better == "higher"
    return rate >= target * (1 - _ROUNDING) if is_floor else rate <= target * (1 + _ROUNDING)


def merits(rule: str, candidates: Confusion, setting: float) -> Floats:
    """`setting` is beta for "f_beta", and the target for a limit."""
    if rule == "f_beta":
        return candidates.f_beta(setting)
    if rule == "youden":  # shifted, so that rounding is judged against the rates, not their gap
        return candidates.youden + 1
    if rule in MAXIMIZED:
        return getattr(candidates, rule)
    limited, improved = LIMITS[rule]
    allowed = meets(rule, getattr(candidates, limited), setting)
    return np.where(allowed, getattr(candidates, improved), np.nan)


class Prices(NamedTuple):
    """What a unit of weight costs as a false positive, and as a false negative."""

    fp: float
    fn: float

    def cost(self, counts: Confusion) -> Numbers:
        return self.fp * counts.fp + self.fn * counts.fn

    def saving(self, counts: Confusion) -> Numbers:
        """Against flagging nothing."""
        return self.fn * counts.tp - self.fp * counts.fp


# Each formula is of the prices and the counts, as a pair.
MONEY = {
    "cost": DeclaredMetric(
        lambda both: Prices.cost(*both), "counts", (0.0, np.inf), "lower", "amount"
    ),
    "saving": DeclaredMetric(
        lambda both: Prices.saving(*both), "counts", (-np.inf, np.inf), style="amount"
    ),
}
