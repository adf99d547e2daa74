"""The loosest threshold within a review budget, in all or for each period."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from rarescore.errors import InputError
from rarescore.inputs.sample import Sample
from rarescore.tally.flagging import loosest_within
from rarescore.tally.groups import flagged_by_group, weighty_rows_by_group

MOST_PERIODS = 30_000
_PERIOD = "period"


def choose_within_budget(
    sample: Sample, budget: float, date: object, per: str | None
) -> tuple[Any, dict[str, Any] | None]:
    """With a date column, the budget is for the average period that has any rows."""
    if date is None:
        return loosest_within(sample, budget), None
    per = per or "day"
    rows, names = sample.rows.with_categories(_PERIOD, date, "dates", per=per, limit=MOST_PERIODS)
    dated = replace(sample, rows=rows, memo={})
    sizes = weighty_rows_by_group(dated, _PERIOD, len(names))
    if names[-1] is None and sizes[-1]:
        raise InputError(
            f"The date is missing for {sizes[-1]:,} of the rows, so they belong to no {per}. "
            "Fill in their dates, or leave those rows out."
        )
    count = int(np.count_nonzero(sizes))
    cut = loosest_within(sample, budget * count)
    flagged = flagged_by_group(dated, _PERIOD, len(names), cut)[sizes > 0]
    return cut, {
        "per": per,
        "count": count,
        "mean_flagged": float(flagged.mean()),
        "most_flagged": float(flagged.max()),
        "overflow_share": float((flagged > budget).mean()),
    }
