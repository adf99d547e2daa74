"""The share of the positives' value, or of the cases with a positive, that a point catches."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from rarescore.analysis.costs import valued
from rarescore.analysis.point import OperatingPoint
from rarescore.errors import InputError
from rarescore.measures.confusion import Confusion
from rarescore.tally.flagging import spread_at, totals_at
from rarescore.tally.planner import run
from rarescore.tally.spread import Spread
from rarescore.uncertainty.chosen import moved_to, without_optimism
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.rates import rate_interval


class Caught(NamedTuple):
    """`column` is None where the values were given without a name."""

    column: str | None
    caught: float
    missed: float
    total: float
    recall: Interval


def value_caught(point: OperatingPoint, amount: object, level: float = 0.95) -> Caught:
    sample, cut = valued(point.model.sample, amount), point.choice.cut
    totals = run(totals_at(sample, cut))
    if not totals[:, 1].any():
        raise InputError("Every positive's amount is 0, so there is no value to catch.")
    return _caught(point, amount, run(spread_at(sample, cut, totals)), level)


def _caught(point: OperatingPoint, column: object, spread: Spread, level: float) -> Caught:
    """A lucky positive brings its value and its case with it, so a choice flatters these shares
    as it does recall. A choice by amounts flatters value more, and the interval holds both."""
    recall = rate_interval(spread, "recall", level)
    if point.optimism is not None:
        honest = (Confusion.of_totals(without_optimism(spread.totals, o)) for o in point.optimism)
        first, second = (moved_to(recall, each.recall, (0.0, 1.0)) for each in honest)
        recall = replace(first, low=min(first.low, second.low), high=max(first.high, second.high))
    caught, missed = spread.totals[:, 1].tolist()
    name = column if isinstance(column, str) else None
    return Caught(name, caught, missed, caught + missed, recall)
