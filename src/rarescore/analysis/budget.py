"""The loosest threshold within a review budget, in all or for each period."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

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


def choose_within_budget(
    sample: Sample, budget: float, date: object, per: str | None
) -> tuple[Any, Periods | None]:
    """With a date column, the budget is for the average period that has any rows."""
    if date is None:
        return run(loosest_within(sample, budget)), None
    per = per or "day"
    rows, names = sample.rows.with_categories(_PERIOD, date, "dates", per=per, limit=MOST_PERIODS)
    dated = sample.with_columns(rows=rows)
    sizes = run(ask(dated, RowsByGroup(_PERIOD, len(names), weighty=True))).sum(axis=1)
    if names[-1] is None and sizes[-1]:
        raise InputError(
            f"The date is missing for {sizes[-1]:,} of the rows, so they belong to no {per}. "
            "Fill in their dates, or leave those rows out."
        )
    count = int(np.count_nonzero(sizes))
    cut = run(loosest_within(sample, budget * count))
    flagged = run(ask(dated, FlaggedByGroup(_PERIOD, len(names), cut)))[sizes > 0]
    loads = flagged.mean(), flagged.max(), (flagged > budget).mean()
    return cut, Periods(per, count, *map(float, loads))
