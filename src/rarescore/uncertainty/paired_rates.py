"""Two models' recall or specificity on the same rows, by Tango's score test.

At a difference of zero it is McNemar's test. Its interval holds the differences that it does not
reject. Under weights or clusters, each cell's total varies as a count of rows of its own size.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rarescore.tally.agreement import BOTH, FIRST_ONLY, NEITHER, SECOND_ONLY
from rarescore.tally.spread import Spread
from rarescore.uncertainty.differences import Difference, student
from rarescore.uncertainty.margins import at_margin
from rarescore.uncertainty.rates import design_effect

# Each rate's class, and the cells in which both, the first, the second and neither are right.
RIGHT = {
    "recall": (1, [BOTH, FIRST_ONLY, SECOND_ONLY, NEITHER]),
    "specificity": (0, [NEITHER, SECOND_ONLY, FIRST_ONLY, BOTH]),
}
METHOD = "tango"


class Discordance(NamedTuple):
    """Of one class: the shares that only the first gets right, only the second, and the rest.

    `units` are the shares of one independent row in each.
    """

    shares: list[float]
    units: list[float]

    def statistic(self, difference: float) -> float:
        """How many standard errors the observed difference lies above this one."""
        gap = self.shares[0] - self.shares[1] - difference
        if not gap:
            return 0.0
        cells = zip(self._likeliest(difference), (1, -1, 0), self.units, strict=True)
        variance = sum(share * (side - difference) ** 2 * unit for share, side, unit in cells)
        return gap / variance**0.5

    def _likeliest(self, difference: float) -> tuple[float, float, float]:
        """The likeliest shares that have this difference."""
        (first, second, rest), (first_unit, second_unit, rest_unit) = self
        ahead, behind, room = max(difference, 0), max(-difference, 0), 1 - abs(difference)

        def slope(shared: float) -> float:
            return (
                (first / (shared + ahead) - 1) / first_unit
                + (second / (shared + behind) - 1) / second_unit
                - 2 * (rest / (room - 2 * shared) - 1) / rest_unit
            )

        shared = _crossing(slope, 0, room / 2)
        return shared + ahead, shared + behind, room - 2 * shared


def _crossing(falling: Callable[[float], float], low: float, high: float) -> float:
    """Where a function falls through zero, or the nearer end. It is never tried at an end.

    The range is halved until both signs are seen, and then narrowed by the Illinois rule.
    """
    close_enough, above, below, was_above = (high - low) * 2**-44, 0.0, 0.0, None
    while high - low > close_enough:
        tried = low + (high - low) * (above / (above - below) if above and below else 0.5)
        tried = tried if low < tried < high else (low + high) / 2
        if not low < tried < high or not (value := falling(tried)):
            return tried
        damping, was_above = 0.5 if was_above == (value > 0) else 1.0, value > 0
        if was_above:
            low, above, below = tried, value, below * damping
        else:
            high, below, above = tried, value, above * damping
    return (low + high) / 2


def _discordance(spread: Spread, rate: str) -> Discordance:
    side, (both, first, second, neither) = RIGHT[rate]
    order, starts = [first, second, both, neither], [0, 1, 2]
    totals, squares = (np.add.reduceat(each[order], starts) for each in spread[:2])
    whole = totals[:, side].sum()
    shares = totals[:, side] / whole
    # A cell of few rows says little of their weight, so one unseen row is counted in each.
    unseen = spread.sizes.unseen_weights(totals, squares)[:, side]
    units = (squares[:, side] + unseen**2) / (totals[:, side] + unseen) / whole
    if spread.by_cluster is not None:
        influence = np.zeros((4, 2))
        influence[order, side] = np.array([1, -1, 0, 0]) - (shares[0] - shares[1])
        if not shares[:2].any():  # nothing shows how the models' differences cluster
            units *= spread.sizes.rows_per_unit
        units *= design_effect(spread, influence)
    return Discordance(shares.tolist(), units.tolist())


def paired_rate_test(
    spread: Spread, rate: str, level: float, margin: float | None = None
) -> Difference:
    """`spread` has the two models' four cells."""
    cells, freedom = _discordance(spread, rate), spread.sizes.freedom
    difference, statistic = cells.shares[0] - cells.shares[1], cells.statistic(0)
    reach, beyond = student(freedom, level, statistic)
    low = _crossing(lambda each: cells.statistic(each) - reach, -1, difference)
    high = _crossing(lambda each: cells.statistic(each) + reach, difference, 1)
    found = Difference(difference, low, high, statistic, 2 * beyond, level, METHOD)
    return found if margin is None else at_margin(found, margin, cells.statistic(-margin), freedom)
