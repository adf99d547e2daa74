"""The charts of learners across folds."""

from __future__ import annotations

from typing import Any

from rarescore.report.charts import UNIT_RANGE, Axis, Chart, Level, Line, Named, series
from rarescore.report.writer import Writer

_MOST_FAINT_LINES, _MOST_DOTTED_FOLDS = 30, 50
_FAINT = "48"  # a colour's opacity


def fold_roc_chart(write: Writer, items: Named) -> Chart:
    x, diagonal = Axis(write("column.fpr"), UNIT_RANGE), items[0][1].x
    if write.log_fpr:
        x = Axis(x.label, (1e-4, 1.1), "log")
    marks = [
        *_lines(write, items, "plot.auc_value"),
        Line(diagonal, diagonal, write("plot.chance")),
    ]
    return Chart(write("plot.fold_roc"), x, Axis(write("plot.tpr"), UNIT_RANGE), marks)


def fold_pr_chart(write: Writer, items: Named) -> Chart:
    level = items[0][1].prevalence
    chance = Level(level, write("plot.chance_value", value=level))
    x, y = (Axis(write(f"column.{rate}"), UNIT_RANGE) for rate in ("recall", "precision"))
    return Chart(write("plot.fold_pr"), x, y, [*_lines(write, items, "plot.ap_value"), chance])


def _lines(write: Writer, items: Named, value: str) -> list[Line]:
    """Each learner's mean curve, over faint ones for its first folds."""
    faint, means = [], []
    for place, (name, curves) in enumerate(items):
        label = write.named(name, write(value, value=curves.area, gini=2 * curves.area - 1))
        means.append(mean := series(place, curves.x, curves.heights.mean(axis=0), label))
        faint += [
            Line(curves.x, heights, "", mean.colour + _FAINT, "solid", 0.7)
            for heights in curves.heights[: _MOST_FAINT_LINES // len(items)]
        ]
    return faint + means


def by_fold_chart(write: Writer, items: Named) -> Chart:
    """Each item has the metric's name, the folds' numbers and a learner's values."""
    marks: list[Any] = [
        series(place, folds, values, name, marker="dot" * (len(folds) <= _MOST_DOTTED_FOLDS))
        for place, (name, (_, folds, values)) in enumerate(items)
    ]
    metric = write(f"column.{items[0][1][0]}")
    x = Axis(write("column.fold"), style="whole")
    return Chart(write("plot.by_fold", metric=metric), x, Axis(metric), marks)
