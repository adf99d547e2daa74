"""The share of the positives' value, or of the cases with a positive, that a point catches."""

from __future__ import annotations

from dataclasses import replace
from numbers import Real
from typing import NamedTuple

from rarescore.analysis.costs import valued
from rarescore.analysis.point import OperatingPoint
from rarescore.errors import InputError, option
from rarescore.measures.confusion import Confusion
from rarescore.tally.cases import cases_at, spread_of_cases
from rarescore.tally.flagging import spread_at, totals_at
from rarescore.tally.planner import run, together
from rarescore.tally.spread import Spread
from rarescore.uncertainty.chosen import moved_to, without_optimism
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.rates import rate_interval

_CASE = "case"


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


def cases_caught(point: OperatingPoint, case: object, level: float = 0.95) -> Caught:
    if case is None or isinstance(case, Real):
        raise InputError(f"{option('case')} takes a column's name, or each row's case.")
    sample = point.model.sample
    keyed = sample.with_columns(rows=sample.rows.with_keys(_CASE, case, "cases"))
    cases, spread = run(together(cases_at(keyed, _CASE, point.choice.cut), point.spread()))
    if gaps := cases.rows_without_key:
        raise InputError(
            f"The case is missing for {gaps:,} of the positives. Fill it in, with a value of its "
            "own for each row that belongs with no other."
        )
    return _caught(point, case, spread_of_cases(cases, spread), level)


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
