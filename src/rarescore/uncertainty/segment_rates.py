"""One rate at one threshold, on two sets of rows that may share clusters."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import dot, ratio
from rarescore.inputs.sample import Sample
from rarescore.measures.confusion import RATES, Confusion
from rarescore.tally.flagging import cells_at
from rarescore.tally.influence import Influence, sums_by_cluster
from rarescore.tally.planner import run, together
from rarescore.tally.spread import Spread
from rarescore.uncertainty.differences import Difference, correlation_of, independent
from rarescore.uncertainty.interval import tail_of
from rarescore.uncertainty.rates import rate_interval

# Of a cell's total, for a derivative.
_STEP = 1e-6
# Far into its tail, the limit of a ratio could not be squared.
_FAR = 1e6


class _Rate(NamedTuple):
    """In units of `span`, which keeps a difference between -1 and 1."""

    spread: Spread
    name: str
    span: float = 1.0

    @property
    def value(self) -> float:
        return rate_of(self.spread, self.name) / self.span

    def limits(self, tail: float) -> tuple[float, float]:
        interval = rate_interval(self.spread, self.name, 1 - 2 * tail)
        return interval.low / self.span, min(interval.high / self.span, _FAR)


def rate_of(spread: Spread, rate: str) -> float:
    return float(RATES[rate].formula(Confusion.of_totals(spread.totals)))


def independent_rates(
    samples: list[Sample], spreads: list[Spread], cut: Any, rate: str, level: float
) -> Difference:
    """The first rate minus the second, from the limits of their own intervals."""
    least, most = RATES[rate].range
    if most == np.inf:
        most = 1 + sum(_Rate(spread, rate).limits(tail_of(level))[1] for spread in spreads)
    correlation = 0.0
    if samples[0].cluster is not None:
        terms = (_influence(*each, cut, rate) for each in zip(samples, spreads, strict=True))
        (one,), (other,) = run(together(*map(sums_by_cluster, terms)))
        freedom = max(spread.sizes.freedom for spread in spreads)
        correlation = correlation_of(one, other, dot(one, other), freedom)
    first, second = (_Rate(spread, rate, most - least) for spread in spreads)
    return independent(first, second, level, correlation).times(most - least)


def _influence(sample: Sample, spread: Spread, cut: Any, rate: str) -> Influence:
    totals = spread.totals
    grown = totals[..., None] * (1 + _STEP * np.eye(4).reshape(2, 2, 4))
    moves = RATES[rate].formula(Confusion.of_totals(grown)) - rate_of(spread, rate)
    slopes = ratio(moves.reshape(2, 2), _STEP * totals, undefined=0.0)
    table = slopes[[1] if cut is None else [0, 0, 1]]
    return Influence(sample, cells_at(sample, cut, totals), table[None])
