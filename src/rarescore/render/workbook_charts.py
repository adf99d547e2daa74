"""Charts as the workbook's own, over a sheet that holds their points."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rarescore.render.sheets import Sheets
from rarescore.report.charts import GRID, UNIT_RANGE, Axis, Chart, Level, Line
from rarescore.report.tables import Cell, Table

_CHART_PIXELS, _COLUMNS_A_CHART = 440, 7
_DASHES = {"dotted": "round_dot", "dashed": "dash"}


def add_charts(sheets: Sheets, sheet: Any, charts: Sequence[Chart]) -> None:
    words, lines = sheets.words, [list(_lines(chart)) for chart in charts]
    rows = [
        [Cell(chart.title), Cell(line.label), Cell(x, "score"), Cell(y, "figure")]
        for chart, own in zip(charts, lines, strict=True)
        for line in own
        for x, y in zip(line.x.tolist(), line.y.tolist(), strict=True)
    ]
    headings = [words("column.chart"), words("column.line"), "x", "y"]
    data, first = sheets.add_table(Table(words("table.curve_data"), headings, rows)).name, 1
    for place, (chart, own) in enumerate(zip(charts, lines, strict=True)):
        native = sheets.book.add_chart({"type": "scatter", "subtype": "straight"})
        for line in own:
            last, dash = first + len(line.x) - 1, _DASHES.get(line.dash, "solid")
            native.add_series(
                {
                    "name": [
                        data,
                        first,
                        1,
                    ],  # a reference: a name such as "=1+1" would be a formula
                    "categories": [data, first, 2, last, 2],
                    "values": [data, first, 3, last, 3],
                    "line": {"color": line.colour, "width": 1.5, "dash_type": dash},
                }
            )
            first = last + 1
        native.set_title({"name": chart.title, "name_font": {"size": 12}})
        native.set_size({"width": _CHART_PIXELS, "height": _CHART_PIXELS})
        native.set_legend({"position": "bottom"})
        native.set_x_axis(_axis(chart.x))
        native.set_y_axis(_axis(chart.y))
        if own:
            sheet.insert_chart(0, place * _COLUMNS_A_CHART, native, {"x_offset": 6, "y_offset": 6})


def _axis(axis: Axis) -> dict[str, Any]:
    return {
        "name": axis.label,
        "name_font": {"bold": False},
        "major_gridlines": {"visible": True, "line": {"color": GRID}},
        "num_format": "General",
        "label_position": "low",
        "crossing": "min",
        **({"min": 0, "max": 1, "major_unit": 0.2} if axis.limits == UNIT_RANGE else {}),
        **({"log_base": 10} if axis.scale == "log" else {}),
    }


def _lines(chart: Chart) -> Iterator[Line]:
    for mark in chart.marks:
        line: Any = Line([0, 1], [mark.value] * 2, *mark[1:3]) if isinstance(mark, Level) else mark
        if not isinstance(line, Line) or not line.label or line.dash == "none":
            continue
        x, y = np.asarray(line.x, float), np.asarray(line.y, float)
        if line.steps:  # Excel has no step lines, so each corner becomes a point
            early, late = slice(None, -1), slice(1, None)
            x = np.repeat(x, 2)[early if line.steps == "pre" else late]
            y = np.repeat(y, 2)[late if line.steps == "pre" else early]
        shown = (x > 0) | (chart.x.scale != "log")
        if shown.any():
            yield line._replace(x=x[shown], y=y[shown])
