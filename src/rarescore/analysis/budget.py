"""The loosest threshold within a review budget, in all or for each period."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Bools
from rarescore.errors import InputError
from rarescore.inputs.sample import Sample
from rarescore.tally.flagging import loosest_within
from rarescore.tally.groups import FlaggedByGroup, RowsByGroup
from rarescore.tally.planner import ask, run

MOST_PERIODS = 30_000
_PERIOD = "period"


class Periods(NamedTuple):
    per: str
    count: int  # type: ignore[assignment]
    mean_flagged: float
    most_flagged: float
    overflow_share: float


class _Dated(NamedTuple):
    sample: Sample
    per: str
    has_rows: Bools


def choose_within_budget(
    sample: Sample, budget: float, date: object, per: str | None
) -> tuple[Any, Periods | None]:
    """With a date column, the budget is for the average period that has any rows."""
    if date is None:
        return run(loosest_within(sample, budget)), None
    dated = _dated(sample, date, per or "day")
    cut = run(loosest_within(sample, budget * int(np.count_nonzero(dated.has_rows))))
    return cut, _workload(dated, cut, budget)


def workload_at(sample: Sample, cut: Any, budget: float, date: object, per: str) -> Periods:
    return _workload(_dated(sample, date, per), cut, budget)


def _dated(sample: Sample, date: object, per: str) -> _Dated:
    rows, names = sample.rows.with_categories(_PERIOD, date, "dates", per=per, limit=MOST_PERIODS)
    dated = sample.with_columns(rows=rows)
    sizes = run(ask(dated, RowsByGroup(_PERIOD, len(names), weighty=True))).sum(axis=1)
    if names[-1] is None and sizes[-1]:
        raise InputError(
            f"The date is missing for {sizes[-1]:,} of the rows, so they belong to no {per}. "
            "Fill in their dates, or leave those rows out."
        )
    return _Dated(dated, per, sizes > 0)


def _workload(dated: _Dated, cut: Any, budget: float) -> Periods:
    sample, per, has_rows = dated
    flagged = run(ask(sample, FlaggedByGroup(_PERIOD, len(has_rows), cut)))[has_rows]
    loads = flagged.mean(), flagged.max(), (flagged > budget).mean()
    return Periods(per, len(flagged), *map(float, loads))
