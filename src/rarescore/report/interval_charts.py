"""Estimates with their intervals: a row each, or a trend over time."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Bools, Floats
from rarescore.report.charts import (
    ALARM,
    COLOURS,
    GREY,
    Axis,
    Chart,
    Line,
    Named,
    Ranges,
    limits_of,
    markers,
    with_limits,
)
from rarescore.report.formats import UNDEFINED, shortened
from rarescore.report.writer import Writer

MOST_ROWS, MOST_PERIODS = 20, 1100
_MOST_HOLLOW = 60


class Estimates(NamedTuple):
    """One metric of table rows, whose field `key` names them: "segment", "label" or "model".

    `urgent` has the rows' places, those most worth showing first. The `weak` are marked.
    """

    rows: Sequence[Any]
    key: str
    metric: str
    urgent: Sequence[int] = ()
    weak: Container[Any] = ()

    def places(self, most: int | None) -> list[int]:
        return sorted((self.urgent or range(len(self.rows)))[:most])

    def alarm(self, write: Writer, rows: Sequence[Any], x: Any, y: Any) -> list[Line]:
        is_weak = np.array([getattr(row, self.key) in self.weak for row in rows])
        is_weak &= np.isfinite(x + y)
        return [markers(x[is_weak], y[is_weak], write("plot.weak"), ALARM, "ring")] * any(is_weak)


def estimates_chart(write: Writer, items: Named) -> Chart:
    every, key, metric, *_ = estimates = items[-1][1]
    rows, name = [every[i] for i in estimates.places(MOST_ROWS)], write(f"column.{metric}")
    cut = "first" if key == "model" else "worst"
    title = titled(write, write(f"plot.by_{key}", metric=name), cut, len(rows), len(every))
    names = shortened([getattr(row, key) for row in rows], 20)
    limits = limits_of([getattr(row, metric) for row in rows])
    is_rough = np.array([bool(getattr(row, "note", None)) for row in rows])
    x_label = write("plot.with_interval", metric=name)
    alarm = estimates.alarm(write, rows, limits[0], np.arange(len(rows)))
    return forest(title, x_label, names, limits, is_rough, write("plot.few_cases"), *alarm)


def forest(
    title: str,
    x_label: str,
    names: list[str],
    limits: Floats,
    is_hollow: Bools,
    hollow_label: str,
    *others: Any,
) -> Chart:
    (estimate, low, high), places = limits, np.arange(len(names))
    marks: list[Any] = [
        Ranges(places, low, high, np.where(is_hollow, GREY, COLOURS[0]).tolist()),
        markers(estimate[~is_hollow], places[~is_hollow], "", COLOURS[0], "estimate"),
        *others,
    ]
    if np.isfinite(estimate[is_hollow]).any():
        marks.append(markers(estimate[is_hollow], places[is_hollow], hollow_label, GREY, "hollow"))
    names = [
        name if value == value else f"{name} ({UNDEFINED})"
        for name, value in zip(names, estimate, strict=True)
    ]
    bottom = len(names) - 0.4 + 0.12 * len(names) * sum(bool(m.label) for m in marks[1:])
    y = Axis("", (bottom, -0.6), ticks=places, names=names)
    style: Any = "amount" if (np.abs(limits) >= 10_000).any() else ""
    x = Axis(x_label, style=style, ticks=2 if max(map(len, names)) > 24 else 4)
    return Chart(title, x, y, marks)


def trend_chart(write: Writer, items: Named) -> Chart:
    every, _, metric, *_ = estimates = items[-1][1]
    places, name = np.array(estimates.places(MOST_PERIODS)), write(f"column.{metric}")
    rows = [every[place] for place in places]
    intervals = [getattr(row, metric) for row in rows]
    marks = list(with_limits(write, [(name, None)], 0, places, intervals))
    values = limits_of(intervals)[0]
    is_rough = np.array([bool(row.note) for row in rows]) & np.isfinite(values)
    if 0 < is_rough.sum() <= _MOST_HOLLOW:
        label = write("plot.few_cases")
        marks.append(markers(places[is_rough], values[is_rough], label, GREY, "hollow"))
    marks += estimates.alarm(write, rows, places, values)
    ticks = range(places[0], places[-1] + 1, -(-(places[-1] + 1 - places[0]) // 6))
    x = Axis(ticks=ticks, names=shortened([every[i].segment for i in ticks], 12), is_slanted=True)
    title = titled(write, write("plot.over_time", metric=name), "latest", len(rows), len(every))
    return Chart(title, x, Axis(write("plot.with_interval", metric=name)), marks)


def titled(write: Writer, title: str, cut: str, shown: int, total: int) -> str:
    """A title that says so where rows were left out."""
    return title if shown == total else f"{title}\n{write(f'plot.{cut}', shown=shown, total=total)}"
