"""Estimates with their intervals, a row each: segments, classes, models and differences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rarescore.output.formats import UNDEFINED
from rarescore.output.palette import COLOURS, GREY
from rarescore.output.plots.chart import SMALL, Chart
from rarescore.output.plots.lettering import short
from rarescore.output.plots.sections import column, dots
from rarescore.output.views import Band, Document

_MOST_ROWS = 20
_MOST_PERIODS = 366
_NAME_COLUMNS = {"segment": "segments", "label": "classes", "model": "models"}


def estimates(chart: Chart, documents: Sequence[Document], metric: str = "roc_auc") -> None:
    """One figure for each row of a document's table; over time, a trend."""
    document, words = documents[0], chart.words
    section = document.get("segments", document)
    table = section["table"]
    name_column = next(key for key in _NAME_COLUMNS if key in table[0])
    if section.get("per"):
        rows, cut = table[-_MOST_PERIODS:], "latest"
        _trend(chart, rows, metric)
    else:
        by_size = sorted(range(len(table)), key=lambda index: -table[index].get("n_positive", 0))
        rows = [table[index] for index in sorted(by_size[:_MOST_ROWS])]
        cut = "first" if name_column == "model" else "largest"
        names = [short(row[name_column], 20) for row in rows]
        limits = [column(rows, metric + suffix) for suffix in ("", "_low", "_high")]
        is_rough = np.array([bool(row.get("note")) for row in rows])
        _forest(chart, names, np.array(limits), is_rough, words("plot.few_cases"))
    figure = words(f"column.{metric}")
    axis_label = words("plot.with_interval", metric=figure)
    if section.get("per"):
        title = words("plot.over_time", metric=figure)
        chart.frame(title, "", axis_label)
    else:
        title = words(f"plot.{_NAME_COLUMNS[name_column]}", metric=figure)
        chart.frame(title, axis_label, "")
    if len(rows) < len(table):
        _say_cut(chart, title, words(f"plot.{cut}", shown=len(rows), total=len(table)))


def differences(chart: Chart, documents: Sequence[Document], metric: str | None = None) -> None:
    """The tests of one figure or, by default, of all that share the scale from 0 to 1."""
    words = chart.words
    every = documents[0]["tests"]
    tests = [t for t in every if (t["metric"] == metric if metric else t["metric"] != "cost")]
    shown = tests[:_MOST_ROWS]
    pairs = [f"{short(test['first'], 16)} − {short(test['second'], 16)}" for test in shown]
    figures = [words(f"column.{test['metric']}") for test in shown]
    if metric:
        names, axis_label = pairs, words("column.pair")
    elif len(set(pairs)) == 1:
        names, axis_label = figures, pairs[0]
    else:
        names = [f"{pair}, {figure}" for pair, figure in zip(pairs, figures, strict=True)]
        axis_label = words("column.pair")
    limits = np.array([column(shown, key) for key in ("difference", "low", "high")])
    is_open = np.array([test["better"] is None for test in shown], dtype=bool)
    _forest(chart, names, limits, is_open, words("plot.undecided"))
    chart.ax.axvline(0, color=GREY, linewidth=1)
    title = words("plot.differences")
    if metric:
        title = words("plot.difference_in", metric=words(f"metric.{metric}"))
    chart.frame(title, axis_label, "")
    if len(shown) < len(tests):
        _say_cut(chart, title, words("plot.first", shown=len(shown), total=len(tests)))


def _say_cut(chart: Chart, title: str, extent: str) -> None:
    chart.title(f"{title}\n{extent}")


def _forest(
    chart: Chart, names: list[str], limits: np.ndarray, is_hollow: np.ndarray, hollow_label: str
) -> None:
    estimate, low, high = limits
    places = np.arange(len(names))
    chart.ax.hlines(places, low, high, np.where(is_hollow, GREY, COLOURS[0]).tolist(), lw=1.5)
    look: dict[str, Any] = {"marker": "o", "markersize": 5.5, "linestyle": "none"}
    chart.line(estimate[~is_hollow], places[~is_hollow], color=COLOURS[0], **look)
    if has_legend := bool(np.isfinite(estimate[is_hollow]).any()):
        chart.line(
            estimate[is_hollow], places[is_hollow], hollow_label, c=GREY, mfc="white", **look
        )
    across = chart.ax.get_yaxis_transform()
    for place in places[np.isnan(estimate)]:
        chart.ax.text(0.03, place, UNDEFINED, transform=across, va="center", size=SMALL, color=GREY)
    chart.name_ticks(chart.ax.yaxis, places, names)
    room_for_legend = 0.12 * len(names) * has_legend
    chart.ax.set_ylim(len(names) - 0.4 + room_for_legend, -0.6)
    chart.ax.locator_params("x", nbins=5)


def _trend(chart: Chart, rows: Sequence[Document], metric: str) -> None:
    places, values = np.arange(float(len(rows))), column(rows, metric)
    line = chart.series(places, values, chart.words(f"column.{metric}"), **dots(len(rows)))
    band = Band(places, column(rows, f"{metric}_low"), column(rows, f"{metric}_high"))
    chart.band(band, line, labelled=True)
    is_rough = np.array([bool(row["note"]) for row in rows]) & np.isfinite(values)
    if is_rough.any():
        look: dict[str, Any] = {
            "marker": "o",
            "markersize": 3.5,
            "linestyle": "none",
            "mfc": "white",
            "zorder": 4,
        }
        chart.line(
            places[is_rough], values[is_rough], chart.words("plot.few_cases"), c=GREY, **look
        )
    ticks = range(0, len(rows), -(-len(rows) // 6))
    names = [short(rows[index]["segment"], 12) for index in ticks]
    chart.name_ticks(chart.ax.xaxis, ticks, names, rotation=30, ha="right", rotation_mode="anchor")
