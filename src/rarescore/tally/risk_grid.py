"""A few thousand rows that stand for many: each class's mean probability in narrow cells."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rarescore.arrays import Bools, Floats
from rarescore.inputs.sample import Sample
from rarescore.tally.extent import extent
from rarescore.tally.order import ScoreSums, landmarks
from rarescore.tally.planner import Plan, ask, together

# Cells are 0.002 wide in the log-odds, and widen in step with them beyond about 4 either way.
_EVEN_WITHIN, _STEPS_A_UNIT = 4, 2048
_FURTHEST_LOG_ODDS = -745, 37


class RiskGrid(NamedTuple):
    """A smooth function sums over these to about four digits of its sum over the rows."""

    probabilities: Floats
    positive: Bools
    given_weights: Floats


def risk_grid(sample: Sample) -> Plan[RiskGrid]:
    if RiskGrid not in sample.answers.local:
        scores, by_rank = yield from together(extent(sample), landmarks(sample))
        # Cuts by rank resolve scores that crowd together, and the others their tails.
        cuts = np.union1d(by_rank, _by_log_odds(sample, scores.lowest, scores.highest))[::-1]
        sums, weights = yield from ask(sample, ScoreSums(cuts))
        side, cell = (weights > 0).nonzero()
        # Rounding must not move a mean out of its cell, least of all to exactly 0 or 1.
        highest, lowest = (cuts.take(each // 2, mode="clip") for each in (cell - 1, cell))
        means = (sums[side, cell] / weights[side, cell]).clip(lowest, highest)
        sample.answers.local[RiskGrid] = RiskGrid(means, side == 0, weights[side, cell])
    return sample.answers.local[RiskGrid]


def _by_log_odds(sample: Sample, lowest: float, highest: float) -> Floats:
    ends = np.array([lowest, highest], np.float64)
    with np.errstate(divide="ignore"):
        log_odds = (np.log(ends) - np.log1p(-ends)).clip(*_FURTHEST_LOG_ODDS)
    start, stop = np.arcsinh(log_odds / _EVEN_WITHIN)
    count = min(int(max(stop - start, 1) * _STEPS_A_UNIT), sample.rows.count // 8)
    odds = np.exp(_EVEN_WITHIN * np.sinh(np.linspace(start, stop, count)))
    inner = (odds / (1 + odds)).clip(lowest, highest)
    return sample.scale.oriented(np.concatenate([ends, inner]))
