"""Estimates with their intervals: a row each, or a trend over time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Bools, Floats
from rarescore.report.charts import (
    COLOURS,
    GREY,
    Axis,
    Chart,
    Named,
    Ranges,
    limits_of,
    markers,
    with_limits,
)
from rarescore.report.formats import UNDEFINED
from rarescore.report.writer import Writer

MOST_ROWS = 20
_MOST_PERIODS = 366


class Estimates(NamedTuple):
    """One metric of table rows, whose field `key` names them: "segment", "label" or "model"."""

    rows: Sequence[Any]
    key: str
    metric: str


def estimates_chart(write: Writer, items: Named) -> Chart:
    every, key, metric = items[-1][1]
    by_size = sorted(range(len(every)), key=lambda place: -getattr(every[place], "n_positive", 0))
    rows = [every[place] for place in sorted(by_size[:MOST_ROWS])]
    name = write(f"column.{metric}")
    cut = "first" if key == "model" else "largest"
    title = titled(write, write(f"plot.by_{key}", metric=name), cut, len(rows), len(every))
    names = [write.name(getattr(row, key), 20) for row in rows]
    limits = limits_of([getattr(row, metric) for row in rows])
    is_rough = np.array([bool(getattr(row, "note", None)) for row in rows])
    x_label = write("plot.with_interval", metric=name)
    return forest(title, x_label, names, limits, is_rough, write("plot.few_cases"))


def forest(
    title: str, x_label: str, names: list[str], limits: Floats, is_hollow: Bools, hollow_label: str
) -> Chart:
    (estimate, low, high), places = limits, np.arange(len(names))
    marks: list[Any] = [
        Ranges(places, low, high, np.where(is_hollow, GREY, COLOURS[0]).tolist()),
        markers(estimate[~is_hollow], places[~is_hollow], "", COLOURS[0], "estimate"),
    ]
    if has_legend := bool(np.isfinite(estimate[is_hollow]).any()):
        marks.append(markers(estimate[is_hollow], places[is_hollow], hollow_label, GREY, "hollow"))
    names = [
        name if value == value else f"{name} ({UNDEFINED})"
        for name, value in zip(names, estimate, strict=True)
    ]
    bottom = len(names) - 0.4 + 0.12 * len(names) * has_legend
    y = Axis("", (bottom, -0.6), ticks=places, names=names)
    return Chart(title, Axis(x_label, ticks=5), y, marks)


def trend_chart(write: Writer, items: Named) -> Chart:
    every, _, metric = items[-1][1]
    rows, name = every[-_MOST_PERIODS:], write(f"column.{metric}")
    places, intervals = np.arange(float(len(rows))), [getattr(row, metric) for row in rows]
    marks = list(with_limits(write, [(name, None)], 0, places, intervals))
    values = limits_of(intervals)[0]
    if (is_rough := np.array([bool(row.note) for row in rows]) & np.isfinite(values)).any():
        label = write("plot.few_cases")
        marks.append(markers(places[is_rough], values[is_rough], label, GREY, "hollow"))
    ticks = range(0, len(rows), -(-len(rows) // 6))
    x = Axis(ticks=ticks, names=[write.name(rows[i].segment, 12) for i in ticks], is_slanted=True)
    title = titled(write, write("plot.over_time", metric=name), "latest", len(rows), len(every))
    return Chart(title, x, Axis(write("plot.with_interval", metric=name)), marks)


def titled(write: Writer, title: str, cut: str, shown: int, total: int) -> str:
    """A title that says so where rows were left out."""
    return title if shown == total else f"{title}\n{write(f'plot.{cut}', shown=shown, total=total)}"
