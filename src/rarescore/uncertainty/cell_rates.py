"""The rate of positives in each of many cells: its limits, and tests against a stated rate."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rarescore.arrays import Floats
from rarescore.tally.spread import Spread
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.rates import (
    FP,
    TP,
    share_design_effect,
    shares_with_limits,
    with_unseen_row,
)

# The data choose the steps of an isotonic fit, so its 95% margin is 2.11 standard errors of a
# step's mean, not 1.96 (Deng, Han and Zhang 2021). Borrowing limits from neighbours is a further
# choice, for which simulation asks about 2.33. This is the normal tail beyond that.
_STEP_TAIL = 0.01
_POSITIVES, _NEGATIVES = TP[:, None], FP[:, None]


def against_the_rest(spread: Spread) -> Spread:
    """Spreads of two cells, side by side, so that the work for one does not grow with the rest."""
    clusters = None if spread.by_cluster is None else _own_and_rest(spread.by_cluster)
    return Spread(
        _own_and_rest(spread.totals), _own_and_rest(spread.squares), clusters, *spread[3:]
    )


def _own_and_rest(sums: Floats) -> Floats:
    return np.stack([sums, np.maximum(sums.sum(axis=-2, keepdims=True) - sums, 0)], -3)


def own_rates(spreads: Spread, tail: float) -> Floats:
    """In the first cell of each of those: the estimate, low and high."""
    return shares_with_limits(spreads, _POSITIVES, _NEGATIVES, tail)


def rising_band(steps: Spread, is_one_score: Sequence[bool]) -> list[Interval]:
    """Pointwise 95% limits of the true rate along an isotonic fit, whose riskiest step is first."""
    rates, low, high = own_rates(against_the_rest(steps), _STEP_TAIL).T
    # An end step of one class runs right up to the first row of the other, and may span a steep
    # rise. Its own rows say little about the rate at that edge, so its neighbour's limit stands.
    if not steps.totals[0, 0] and not is_one_score[0]:
        low[0] = 0
    if not steps.totals[-1, 1] and not is_one_score[-1]:
        high[-1] = 1
    # The true rate is taken to rise with the score, so a small step borrows its neighbours' limits.
    low, high = np.maximum.accumulate(low[::-1])[::-1], np.minimum.accumulate(high)
    return [Interval.around(*each, 0.95, "isotonic") for each in zip(rates, low, high, strict=True)]


def understatement_tests(spread: Spread, stated: Floats) -> Floats:
    """One-sided p-values, binomial and Jeffreys, that each first cell's rate exceeds `stated`.

    Weights and clusters make each class count as fewer rows, as they do in `share_limits`.
    """
    from scipy.special import betainc, ndtri, stdtr

    effect = share_design_effect(spread, _POSITIVES, _NEGATIVES)
    (negatives, positives), unseen = spread.totals[0].T, spread.unseen_weights[0].T * effect
    units = np.where(spread.totals[0].T > 0, spread.row_weights[0].T * effect, unseen)
    rest, rest_unit = with_unseen_row(negatives, units[0], unseen[0])
    rows, share = positives / units[1], stated / (stated + (1 - stated) * units[1] / rest_unit)
    binomial = np.where(rows > 0, betainc(np.where(rows > 0, rows, 1), rest, share), 1.0)
    p_values = np.array([binomial, betainc(rows + 0.5, rest - 0.5, share)])
    freedom = spread.sizes.freedom
    return p_values if freedom == np.inf else stdtr(freedom, ndtri(p_values))
