"""Cut dated rows into a reference and later periods, and tell whose labels have arrived."""

from __future__ import annotations

from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.budget import MOST_PERIODS as MOST_DAYS
from rarescore.arrays import Array, Bools
from rarescore.errors import InputError, counted_rows, option
from rarescore.inputs.categories import Categories
from rarescore.inputs.checks import BLANK
from rarescore.inputs.containers import as_column
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.tally.groups import RowsByGroup
from rarescore.tally.planner import ask, run
from rarescore.tally.watched import flagged

MOST_PERIODS = 2000
_DAY, _KIND, _PART = "day", "kind of row", "part"
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
# Labels are taken to have stopped where this many positives were due and none came.
_OVERDUE = 10
# Where nobody has said how far the labels are complete, positives may be this late.
_LATEST_ARRIVAL = np.timedelta64(90, "D")
# Blanks that are harmless, as a share of the positives; and the most that a reference may have.
_STRAY_SHARE, _MOST_BLANK = 0.05, 0.2


class Schedule(NamedTuple):
    """The options that place rows in time. `is_list`: the truth lists only the positives."""

    date: object
    per: str
    reference_until: object
    labels_until: object
    is_list: bool
    drops_missing: bool


class Timeline(NamedTuple):
    """Lists and arrays have an item for the reference, then one for each later period with rows.

    `parts` has each one's rows with a label and those without, and `counts` its rows by blank,
    flagged and class. `labels` is "all", "alerts", "some" or "none". The last period `is_open` if
    more of its days are to come. `stop` is the day on which labels were seen to stop, and `gaps`
    has the first day of each stretch of periods without rows. From the place `unsettled`, positives
    may be yet to come.
    """

    names: list[str]
    parts: list[list[Sample]]
    reference: Sample
    counts: Array
    labels: list[str]
    is_open: bool
    gaps: list[str]
    reference_days: tuple[str, str]
    labels_until: str | None
    stop: str | None
    n_undated: int
    unsettled: int


def timeline(sample: Sample, schedule: Schedule, cut: Any) -> Timeline:
    rows, names = sample.rows.with_categories(
        _DAY, schedule.date, "dates", per="day", limit=MOST_DAYS
    )
    kinds = sample.with_columns(rows=rows.derive(_KIND, partial(_kind, sample, cut)))
    by_code = run(ask(kinds, RowsByGroup(_KIND, 4 * len(names)))).reshape(-1, 2, 2, 2)
    n_undated = int(by_code[-1].sum()) if names[-1] is None else 0
    if n_undated and not schedule.drops_missing:
        raise InputError(
            f"The date is missing in {counted_rows(n_undated)}. Fill it in, or drop those rows "
            f"with {option('missing', 'drop')}."
        )
    codes = [code for code, name in enumerate(names) if name and by_code[code].any()]
    days, by_day = np.array([names[code] for code in codes], "M8[D]"), by_code[codes]
    first = _reference_length(days, _last_day("reference_until", schedule.reference_until))
    places, periods = _periods([names[code] for code in codes], schedule.per)
    slots = np.r_[np.zeros(first, int), places[first:] - places[first] + 1]
    if slots[-1] > MOST_PERIODS:
        raise InputError(
            f"There are {slots[-1]:,} periods to watch, and the limit is {MOST_PERIODS:,}. "
            f"Choose a longer {option('per')}."
        )
    counts = np.add.reduceat(by_day, np.flatnonzero(np.diff(slots, prepend=-1)))
    until, stop = _end_of_labels(days, by_day, first, schedule)
    labels = _labels(counts, has_cut=cut is not None)
    if (end := stop if until is None else until) is not None:
        for slot in np.unique(slots[days > end]):
            is_begun = (days[slots == slot] <= end).any() and labels[slot] != "none"
            labels[slot] = "some" if is_begun or labels[slot] in ("alerts", "some") else "none"

    is_guessed = until is None and (stop is not None or schedule.is_list)
    recent = slots[days > (days[-1] if stop is None else stop) - _LATEST_ARRIVAL]

    part_of = np.full(len(names), 2 * len(counts), np.uint16)  # the last is for no date
    part_of[codes] = 2 * slots
    sizes = counts.sum(axis=2).reshape(-1, 2)
    split = rows.derive(_PART, partial(_part, part_of)).split(_PART, np.r_[sizes.sum(1), 0, 0])
    parts = [
        sample.with_columns(rows=own, n_positive=int(size[1]))
        for own, size in zip(split, sizes, strict=False)
    ]
    filters: Any = (*rows.filters, partial(_is_early, codes[first - 1]))
    early = replace(rows, count=int(counts[0].sum()), filters=filters)
    reference = sample.with_columns(rows=early, n_positive=parts[0].n_positive)
    starts, ends = _bounds(periods, schedule.per)
    gaps = ends[:-1][(ends[:-1] < starts[1:]) & (ends[:-1] > days[first - 1])]
    return Timeline(
        ["reference", *periods[places[first] :]],
        [parts[start : start + 2] for start in range(0, len(parts), 2)],
        reference if parts[1].rows.count else parts[0],
        counts,
        labels,
        _is_open(days, places, ends),
        # Days without rows are common, as at weekends.
        [] if schedule.per == "day" else gaps.astype(str).tolist(),
        (str(days[0]), str(days[first - 1])),
        None if until is None else str(until),
        None if stop is None else str(stop),
        n_undated,
        int(recent[0]) if is_guessed else len(counts),
    )


def _kind(sample: Sample, cut: Any, batch: Batch) -> Array:
    return 4 * batch[_DAY].astype(np.int32) + (
        2 * batch[BLANK].view(np.uint8) + flagged(sample, cut, batch)
    )


def _part(part_of: Array, batch: Batch) -> Array:
    return part_of.take(batch[_DAY]) + batch[BLANK]


def _is_early(last_code: int, batch: Batch) -> Bools:
    return batch[_DAY] <= last_code


def _periods(dates: list[Any], per: str) -> tuple[Array, list[str]]:
    """Each date's place among the periods, and their names."""
    periods = Categories("date", per=per, limit=MOST_DAYS, trim=True, day_first=None)
    lasting = periods.add(*periods.values_of(as_column(dates, "dates")))
    final, names = periods.settle()
    return final.take(lasting).astype(int), names


def _last_day(keyword: str, value: object) -> Any:
    """Only a whole date will do: "2026-03" might mean the month's first day or its last."""
    is_day = isinstance(value, date) or getattr(value, "dtype", np.dtype(int)).kind == "M"
    text = str(value).strip()
    try:
        return np.datetime64(date.fromisoformat(text[:10] if is_day else text.replace("/", "-")))
    except ValueError:
        raise InputError(
            f"{option(keyword, value)} is not a day. Write it as in 2026-03-31."
        ) from None


def _reference_length(days: Array, until: Any) -> int:
    length = int(np.count_nonzero(days <= until))
    if not len(days):
        raise InputError("No row has a date. Check the column of dates.")
    if length in (0, len(days)):
        raise InputError(
            f"{option('reference_until', str(until))} leaves no rows "
            f"{'to watch' if length else 'for the reference'}: the dates run from {days[0]} to "
            f"{days[-1]}. Choose a day between them."
        )
    return length


def _bounds(periods: list[str], per: str) -> tuple[Array, Array]:
    """Each period's first day, and the day after its last."""
    from rarescore.inputs.dates import parse_days

    starts = parse_days(periods, name="date", day_first=None)
    if per in _MONTHS:
        return starts, (starts.astype("M8[M]") + np.timedelta64(_MONTHS[per], "M")).astype("M8[D]")
    return starts, starts + np.timedelta64(7 if per == "week" else 1, "D")


def _is_open(days: Array, places: Array, ends: Array) -> bool:
    """Whether the rows stop earlier in the last period than they do in nearly all the others."""
    left = (ends - days[np.flatnonzero(np.diff(places, append=-1))]).astype(int)
    return bool(left[-1] > (np.quantile(left[:-1], 0.9, method="higher") if len(left) > 1 else 1))


def _end_of_labels(days: Array, by_day: Array, first: int, schedule: Schedule) -> tuple[Any, Any]:
    """The last day with labels as the user states it, or else as the positives show it."""
    if schedule.labels_until is not None:
        until = _last_day("labels_until", schedule.labels_until)
        if until < days[first - 1]:
            raise InputError(
                f"The labels end on {until}, and the reference needs them up to {days[first - 1]}. "
                f"Choose an earlier {option('reference_until')}."
            )
        return until, None
    negatives, positives = by_day[:, 0].sum(axis=1).T
    if not positives.any():
        return None, None
    last = int(np.flatnonzero(positives)[-1]) + 1
    due = negatives[last:].sum() * positives.sum() / (negatives + positives)[:last].sum()
    if due < _OVERDUE and not (schedule.is_list and due):
        return None, None
    if negatives[last:first].sum() * due >= _OVERDUE * negatives[last:].sum():
        raise InputError(
            f"No positive is dated after {days[last - 1]}, so the labels seem to stop within the "
            f"reference. Choose an earlier {option('reference_until')} or, if they are complete, "
            f"say how far with {option('labels_until')}."
        )
    return None, days[max(last, first) - 1]


def _labels(counts: Array, *, has_cut: bool) -> list[str]:
    """Labels seldom arrive at random, so one side of the threshold counts as labelled only if it
    has no more blanks than the reference leads one to expect, or too few to matter.
    """
    rows, blanks = counts.sum(axis=(1, 3)), counts[:, 1].sum(axis=2)
    usual = blanks[0] / np.maximum(rows[0], 1)
    expected = rows * usual
    noise = 4 * np.sqrt(expected * (1 + rows / np.maximum(rows[0], 1)))
    allowed = expected + noise + _STRAY_SHARE * counts[:, 0, :, 1]
    is_whole = (blanks <= allowed) & (usual <= _MOST_BLANK)
    has_alerts = is_whole[:, 1] & has_cut
    has_none = blanks.sum(axis=1) == rows.sum(axis=1)
    cases = [has_none, is_whole.all(axis=1), has_alerts]
    return np.select(cases, ["none", "all", "alerts"], "some").tolist()
