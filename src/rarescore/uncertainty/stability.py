"""An interval for the population stability index."""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Floats, pair
from rarescore.measures.stability import psi_shares
from rarescore.tally.spread import Spread
from rarescore.uncertainty.interval import Interval, tail_of

_METHOD = "noncentral chi-square"
_NEAR_NORMAL = 1e5


def psi_interval(psi: float, reference: Spread, current: Spread, level: float) -> Interval:
    """The index is near a scaled noncentral chi-square: noise alone raises it, and the true index
    is the noncentrality."""
    from scipy.special import chndtr, chndtrinc, ndtri

    held = np.flatnonzero((reference.totals + current.totals).any(axis=1))
    reference, current = reference.merged(held), current.merged(held)
    shares = [psi_shares(_shares(each), each.sizes.rows.sum()) for each in (reference, current)]
    variance = noise = 0.0
    for spread, own, other in zip((reference, current), shares, shares[::-1], strict=True):
        variance += _variance(spread, np.log(own / other) - other / own)
        pooled = (own + other) / 2
        noise += sum(_variance(spread, only) for only in np.diag(pooled**-0.5))
    at_no_shift = noise / max(len(shares[0]) - 1, 1)
    scale = max(variance / (4 * psi) if psi else 0.0, at_no_shift)
    if not noise:  # the whole of both samples is in one bin
        return Interval(psi, psi, psi, level, _METHOD)

    def limit(chance: float) -> float:
        statistic, freedom = psi / scale, noise / scale
        if statistic > _NEAR_NORMAL:
            return ((psi - noise) ** 0.5 - ndtri(chance) * scale**0.5) ** 2
        if chndtr(statistic, freedom, 0) <= chance:
            return 0.0
        return scale * chndtrinc(statistic, freedom, chance)

    tail = tail_of(level)
    # An index below the noise would otherwise be given no room at all.
    high = max(limit(tail), scale * ndtri(tail) ** 2)
    return Interval.around(psi, limit(1 - tail), high, level, _METHOD)


def _shares(spread: Spread) -> Floats:
    return spread.totals.sum(axis=1) / spread.totals.sum()


def _variance(spread: Spread, by_share: Floats) -> float:
    """Of a sum of the bins' shares, each times its value in `by_share`."""
    influence = (by_share - by_share @ _shares(spread)) / spread.totals.sum()
    return spread.variance(pair(influence, influence))
