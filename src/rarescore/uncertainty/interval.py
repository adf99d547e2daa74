"""An interval around a figure."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rarescore.arrays import Numbers, where
from rarescore.options import checked_share

_MANY_SHAPES = 256


@dataclass(frozen=True)
class Interval:
    """An estimate, and the limits within which its true value lies.

    Attributes:
        estimate: The figure on these rows.
        low: The lower limit.
        high: The upper limit.
        level: The confidence, such as 0.95.
        method: The name of the method that gave the limits.

    Examples:
        >>> found = rs.from_confusion(tp=17, fp=1, fn=81, tn=900).interval("recall")
        >>> round(found.low, 3), round(found.high, 3), found.method
        (0.104, 0.263, 'clopper-pearson')
    """

    estimate: float
    low: float
    high: float
    level: float
    method: str

    @classmethod
    def around(
        cls, estimate: float, low: float, high: float, level: float, method: str
    ) -> Interval:
        """Widen the limits, if need be, to hold the estimate. An undefined one has no limits."""
        estimate = float(estimate)
        if estimate != estimate:
            low = high = estimate
        return cls(estimate, min(float(low), estimate), max(float(high), estimate), level, method)

    def rescaled(self, scale: Callable[[float], float]) -> Interval:
        """`scale` must be increasing."""
        return Interval(
            scale(self.estimate), scale(self.low), scale(self.high), self.level, self.method
        )

    def __repr__(self) -> str:
        return (
            f"{self.estimate:.4g} ({100 * self.level:g}% interval {self.low:.4g} to "
            f"{self.high:.4g}, {self.method})"
        )


def widening(freedom: Numbers, tail: float) -> Numbers:
    """The factor on a variance that turns normal limits into Student's."""
    if np.ndim(freedom) == 0 and freedom == np.inf:
        return 1.0
    from scipy.special import ndtri, stdtrit

    tail = min(tail, 0.49)  # both quantiles vanish at a half
    return where(freedom == np.inf, 1.0, (stdtrit(freedom, tail) / ndtri(tail)) ** 2)


def tail_of(level: float) -> float:
    """The chance allowed beyond each limit."""
    return (1 - checked_share("level", level)) / 2


def beta_quantile(a: Numbers, b: Numbers, chance: float) -> Numbers:
    """It is slow, and small samples share their shapes, so each pair of those is taken once."""
    from scipy.special import betaincinv

    if getattr(a, "size", 1) < _MANY_SHAPES:
        return betaincinv(a, b, chance)
    shapes, places = np.unique(a + 1j * b, return_inverse=True)
    return betaincinv(shapes.real, shapes.imag, chance)[places]
