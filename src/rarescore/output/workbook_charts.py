"""The three curves as the workbook's own charts, over a sheet that holds their points."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rarescore.output.cells import Cell, Table
from rarescore.output.language import Words
from rarescore.output.outline import DEMO_TEST_SETS
from rarescore.output.palette import COLOURS, GREY, GRID
from rarescore.output.scales import score_scale
from rarescore.output.sheets import Sheets
from rarescore.output.views import Floats, Report

_AXES = {
    "roc": ("column.fpr", "plot.tpr"),
    "pr": ("column.recall", "column.precision"),
    "ks": ("column.threshold", "plot.share_flagged"),
}
_CHART_PIXELS, _COLUMNS_A_CHART = 440, 7


@dataclass(frozen=True)
class _Line:
    chart: str
    name: str
    x: Floats
    y: Floats
    colour: str
    dashes: str = "solid"


def add_charts(sheets: Sheets, sheet: Any, report: Report) -> None:
    words = sheets.words
    first_ks = report.models[0].ks
    is_log = score_scale(first_ks.thresholds, first_ks.peak.threshold) == "log"
    lines = [line for line in _lines(report, words, is_log) if len(line.x)]
    rows = [
        [Cell(words(f"plot.{line.chart}")), Cell(line.name), Cell(x, "score"), Cell(y, "figure")]
        for line in lines
        for x, y in zip(line.x.tolist(), line.y.tolist(), strict=True)
    ]
    headings = [words("column.chart"), words("column.line"), "x", "y"]
    data = sheets.add_table(Table("", words("table.curve_data"), headings, rows)).name
    charts = {
        kind: _empty_chart(sheets, kind, is_log)
        for kind in _AXES
        if any(line.chart == kind for line in lines)
    }
    first = 1
    for line in lines:
        last = first + len(line.x) - 1
        charts[line.chart].add_series(
            {
                "name": [data, first, 1],  # a reference: a name such as "=1+1" would be a formula
                "categories": [data, first, 2, last, 2],
                "values": [data, first, 3, last, 3],
                "line": {"color": line.colour, "width": 1.5, "dash_type": line.dashes},
            }
        )
        first = last + 1
    for index, chart in enumerate(charts.values()):
        sheet.insert_chart(0, index * _COLUMNS_A_CHART, chart, {"x_offset": 6, "y_offset": 6})


def _empty_chart(sheets: Sheets, kind: str, is_log: bool) -> Any:
    words = sheets.words
    chart = sheets.book.add_chart({"type": "scatter", "subtype": "straight"})
    chart.set_title({"name": words(f"plot.{kind}"), "name_font": {"size": 12}})
    chart.set_size({"width": _CHART_PIXELS, "height": _CHART_PIXELS})
    chart.set_legend({"position": "bottom"})
    axis = {
        "major_gridlines": {"visible": True, "line": {"color": GRID}},
        "name_font": {"bold": False},
        "num_format": "General",
        "label_position": "low",
    }
    x_name, y_name = map(words, _AXES[kind])
    unit = {} if kind == "ks" else {"min": 0, "max": 1, "major_unit": 0.2}
    stretch = {"log_base": 10} if kind == "ks" and is_log else {}
    chart.set_x_axis({**axis, **unit, **stretch, "crossing": "min", "name": x_name})
    chart.set_y_axis({**axis, "max": 1, "major_unit": 0.2, **unit, "name": y_name})
    return chart


def _lines(report: Report, words: Words, is_log: bool) -> Iterator[_Line]:
    names = [model.roc.name or words("column.model") for model in report.models]
    if report.document["kind"] == "demo":
        names = [words(f"word.{key}") for key in DEMO_TEST_SETS]
    is_alone = len(names) == 1
    for model, name, colour in zip(report.models, names, COLOURS, strict=False):
        yield _Line("roc", name, model.roc.fpr, model.roc.tpr, colour)
        # Excel has no step lines, so each corner becomes a point.
        recall, precision = np.repeat(model.pr.recall, 2), np.repeat(model.pr.precision, 2)
        yield _Line("pr", name, recall[1:-1], precision[2:], colour)
        shown = model.ks.thresholds > 0 if is_log else slice(None)
        thresholds = np.repeat(model.ks.thresholds[shown], 2)[1:]
        rates = model.ks.tpr, model.ks.fpr, model.ks.gap
        tpr, fpr, gap = (np.repeat(y[shown], 2)[:-1] for y in rates)
        yield _Line("ks", words("plot.gap") if is_alone else name, thresholds, gap, colour)
        if is_alone:
            yield _Line("ks", words("plot.positives_line"), thresholds, tpr, COLOURS[1])
            yield _Line("ks", words("plot.negatives_line"), thresholds, fpr, GREY, "dash")
    ends = np.array([0.0, 1.0])
    yield _Line("roc", words("plot.chance"), ends, ends, GREY, "round_dot")
    if len({model.pr.prevalence for model in report.models}) == 1:
        level = np.full(2, report.models[0].pr.prevalence)
        yield _Line("pr", words("plot.chance"), ends, level, GREY, "round_dot")
