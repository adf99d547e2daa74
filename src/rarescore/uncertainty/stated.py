"""The test of a figure against a stated value, read from the figure's own interval."""

from __future__ import annotations

from collections.abc import Callable

from rarescore.uncertainty.differences import Difference
from rarescore.uncertainty.interval import tail_of
from rarescore.uncertainty.ranking import METHOD, Estimate

ALTERNATIVES = ("two-sided", "less", "greater")
# Beyond this normal deviate, one less the tail cannot be told from 1.
_FURTHEST, _STEPS = 8.0, 30


def against_value(estimate: Estimate, value: float, alternative: str, level: float) -> Difference:
    """The p-value is the tail at which a limit reaches `value`, so the two always agree."""
    from scipy.special import ndtr

    difference, tail = estimate.value - value, tail_of(level)

    def excludes(deviate: float) -> bool:
        low, high = estimate.limits(float(ndtr(-deviate)))
        return not low <= value <= high

    deviate = _last_true(excludes)
    statistic = deviate if difference >= 0 else -deviate + 0.0
    if alternative == "two-sided":
        (low, high), p_value = estimate.limits(tail), 2 * ndtr(-deviate)
    elif alternative == "less":
        low, high, p_value = 0.0, estimate.limits(2 * tail)[1], ndtr(statistic)
    else:
        low, high, p_value = estimate.limits(2 * tail)[0], 1.0, ndtr(-statistic)
    return Difference(
        difference, low - value, high - value, statistic, float(p_value), level, METHOD
    )


def _last_true(holds: Callable[[float], bool]) -> float:
    true, false = 0.0, _FURTHEST
    for _ in range(_STEPS):
        middle = (true + false) / 2
        true, false = (middle, false) if holds(middle) else (true, middle)
    return true
