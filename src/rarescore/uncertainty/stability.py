"""An interval for the population stability index."""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Floats, pair
from rarescore.measures.stability import LEAST_SHARE
from rarescore.tally.spread import Spread
from rarescore.uncertainty.interval import Interval, tail_of


def psi_interval(psi: float, reference: Spread, current: Spread, level: float) -> Interval:
    """On the square-root scale, where the index is near normal. Noise alone raises the index, so
    the lower limit starts from what is left without it."""
    from scipy.special import ndtri

    shares = [np.maximum(_shares(each), LEAST_SHARE) for each in (reference, current)]
    variance = noise = 0.0
    for spread, own, other in zip((reference, current), shares, shares[::-1], strict=True):
        variance += _variance(spread, np.log(own / other) - other / own)
        pooled = (own + other) / 2
        noise += sum(_variance(spread, only) for only in np.diag(pooled**-0.5))
    at_no_shift = noise / max(len(shares[0]) - 1, 1)
    error = max(variance / (4 * psi) if psi else 0.0, at_no_shift) ** 0.5
    margin = -ndtri(tail_of(level)) * error
    low = max(max(psi - noise, 0) ** 0.5 - margin, 0)
    return Interval.around(psi, low**2, (psi**0.5 + margin) ** 2, level, "delta")


def _shares(spread: Spread) -> Floats:
    return spread.totals.sum(axis=1) / spread.totals.sum()


def _variance(spread: Spread, by_share: Floats) -> float:
    """Of a sum of the bins' shares, each times its value in `by_share`."""
    influence = (by_share - by_share @ _shares(spread)) / spread.totals.sum()
    return spread.variance(pair(influence, influence))
