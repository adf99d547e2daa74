"""The chance that rows drawn at random would have so high a mean, far into the tail.

A search needs p-values of 1e-5 from a few skewed values, where the normal curve is wrong by orders
of magnitude. The double saddlepoint approximation to the permutation test is not (Skovgaard 1987).
It comes from a logistic regression of a row's side on its value.
"""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Floats

_MOST_STEPS = 40
_LONGEST_STEP = 8.0
_SETTLED = 1e-7
_TINY = 1e-300


def log_p_of_higher_mean(values: Floats, inside: Floats, outside: Floats) -> Floats:
    """The log of each test's one-sided p-value.

    Each argument has a row a test: the values that occur, between 0 and 1, and the rows at each
    value on the two sides. Those may be fractions, as effective numbers of rows are.
    """
    from scipy.special import log_ndtr

    rows = inside + outside
    share = inside.sum(1) / rows.sum(1)
    spread = rows.sum(1) * share * (1 - share)
    centred = values - ((rows * values).sum(1) / rows.sum(1))[:, None]
    gain, slope, information = _fitted(centred, inside, rows, np.log(share / (1 - share)))
    root = np.sqrt(2 * np.maximum(gain, 1e-12))
    wald = np.maximum(slope * np.sqrt(information / spread), _TINY)
    saddlepoint = log_ndtr(-(root + np.log(wald / root) / root))
    # Where the sides hardly overlap the saddlepoint fails, and Chernoff's bound is nearly exact.
    bound = np.log(2 * np.pi * spread) / 2 + 1 / (12 * spread) - gain
    return np.where(slope > 0, np.minimum(saddlepoint, bound), 0.0)


def _fitted(
    values: Floats, inside: Floats, rows: Floats, log_odds: Floats
) -> tuple[Floats, Floats, Floats]:
    """Newton's method: the gain in log-likelihood, the slope, and the information's determinant."""
    from scipy.special import expit

    def likelihood(intercept: Floats, slope: Floats) -> Floats:
        line = intercept[:, None] + slope[:, None] * values
        return (inside * line - rows * np.logaddexp(0, line)).sum(1)

    intercept, slope, stride = log_odds, np.zeros(len(rows)), np.ones(len(rows))
    best = null = likelihood(intercept, slope)
    for _ in range(_MOST_STEPS):
        chance = expit(intercept[:, None] + slope[:, None] * values)
        residual, weight = inside - rows * chance, rows * chance * (1 - chance)
        total = weight.sum(1) + _TINY
        middle = (weight * values).sum(1) / total
        around = values - middle[:, None]
        squares = (weight * around**2).sum(1) + 1e-30
        turn, lift = (residual * around).sum(1) / squares, residual.sum(1) / total
        if (turn**2 * squares + lift**2 * total < _SETTLED).all():
            break
        reach = np.abs((lift[:, None] + turn[:, None] * around) * (rows > 0)).max(1)
        step = stride * _LONGEST_STEP / np.maximum(reach, _LONGEST_STEP)
        trial = intercept + step * (lift - turn * middle), slope + step * turn
        is_better = (reached := likelihood(*trial)) >= best
        intercept, slope = np.where(is_better, trial, (intercept, slope))
        best, stride = np.maximum(best, reached), np.where(is_better, 1.0, stride / 2)
    return best - null, slope, total * squares
