"""A test that two samples fill some bins alike.

It is Pearson's chi-square, with Rao and Scott's corrections for weights and clusters. Bins too
small for that are joined to their neighbours, and each is also given a binomial test of its own,
so that a category which was not there before is still seen.
"""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Floats, ratio
from rarescore.tally.spread import Spread

_LEAST_EXPECTED = 5
# The small bins' part of the error rate, where there are any.
_FOR_SMALL_BINS = 0.2


def p_of_no_change(reference: Spread, current: Spread) -> float:
    """Each spread has a cell a bin."""
    spreads = reference, current
    shares = np.array([_shares(each) for each in spreads])
    units = np.array([_design(each)[0] for each in spreads])
    pooled = np.average(shares, axis=0, weights=1 / units)
    expected = pooled / units.max()
    starts = _starts(expected)
    overall = _chi_square(*(each.merged(starts) for each in spreads)) if len(starts) > 1 else 1.0
    small = np.flatnonzero((expected > 0) & (expected < _LEAST_EXPECTED))
    if not len(small):
        return overall
    own_units = np.maximum([_units_in_bins(each) for each in spreads], units[:, None])
    alone = len(small) * _binomial(shares[:, small], own_units[:, small]).min()
    return float(min(overall / (1 - _FOR_SMALL_BINS), alone / _FOR_SMALL_BINS, 1.0))


def _shares(spread: Spread) -> Floats:
    return spread.totals.sum(axis=1) / spread.totals.sum()


def _units_in_bins(spread: Spread) -> Floats:
    """The share of the sample that a typical row, or cluster, brings to each bin."""
    clusters = spread.by_cluster
    squares = spread.squares.sum(axis=1) if clusters is None else (clusters.sum(2) ** 2).sum(0)
    return ratio(squares, spread.totals.sum(axis=1), undefined=0.0) / spread.totals.sum()


def _design(spread: Spread) -> tuple[float, float]:
    """One over the plain rows that the sample is worth, and how unevenly its bins vary, from 1."""
    shares, total = _shares(spread), spread.totals.sum()
    is_held, clusters = shares > 0, spread.by_cluster
    shares, squares = shares[is_held], spread.squares.sum(axis=1)[is_held] / total**2
    freedom = len(shares) - 1
    if not freedom or (clusters is not None and spread.sizes.freedom == np.inf):
        return float(1 / spread.sizes.effective_units.sum()), 1.0
    cross = np.outer(shares, squares - shares * squares.sum() / 2)
    covariance = np.diag(squares) - cross - cross.T
    # A small bin seldom holds one of the heavy rows, so Kish's count for the whole is a floor.
    least = max(np.trace(covariance / shares) / freedom, squares.sum())
    if clusters is not None:
        own = clusters.sum(axis=2)[:, is_held] / total
        own -= np.outer(own.sum(axis=1), shares)
        covariance = own.T @ own * spread.sizes.correction
    scaled = covariance / np.sqrt(np.outer(shares, shares))
    unit = np.trace(scaled) / freedom
    unevenness = ratio((scaled**2).sum(), float(unit**2 * freedom), undefined=1.0)
    return float(max(unit, least)), max(float(unevenness), 1.0)


def _starts(expected: Floats) -> list[int]:
    """Of runs of bins that each expect enough rows. What is left over joins the last."""
    starts, held = [0], 0.0
    for place, rows in enumerate(expected.tolist(), 1):
        if (held := held + rows) >= _LEAST_EXPECTED:
            starts.append(place)
            held = 0.0
    return starts[:-1]


def _chi_square(*spreads: Spread) -> float:
    from scipy.special import chdtrc, fdtrc

    shares = np.array([_shares(each) for each in spreads])
    units, unevenness = np.array([_design(each) for each in spreads]).T
    pooled = np.average(shares, axis=0, weights=1 / units)
    freedom = len(pooled) - 1
    mean_square = ((shares[0] - shares[1]) ** 2 / pooled).sum() / units.sum() / freedom
    freedom /= np.average(np.sqrt(unevenness), weights=units) ** 2
    # Welch's, for variances that were measured between clusters.
    doubt = ((units / units.sum()) ** 2 / [each.sizes.freedom for each in spreads]).sum()
    if not doubt:
        return float(chdtrc(freedom, mean_square * freedom))
    return float(fdtrc(freedom, freedom / doubt, mean_square))


def _binomial(shares: Floats, units: Floats) -> Floats:
    """Two-sided, on how each bin's rows are shared between the samples."""
    from scipy.special import betainc

    rows, chances = shares / units, units[::-1] / units.sum(axis=0)
    beyond = np.where(rows > 0, betainc(np.maximum(rows, 1e-9), rows[::-1] + 1, chances), 1.0)
    return 2 * beyond.min(axis=0)
