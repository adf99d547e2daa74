"""The charts that run along the threshold: ROC, DET, precision-recall, K-S and cost."""

from __future__ import annotations

from typing import Any

import numpy as np

from rarescore.analysis.curves import ByThreshold, Curve, Mark
from rarescore.analysis.model import Model
from rarescore.arrays import Floats
from rarescore.report.charts import (
    COLOURS,
    GREY,
    INK,
    UNIT_RANGE,
    Area,
    Axis,
    Chart,
    Level,
    Line,
    Named,
    markers,
    score_axis,
    series,
)
from rarescore.report.writer import Writer

# Under this average precision, a linear axis would press the whole curve onto the floor.
_LOG_PRECISION_BELOW = 0.05
_MOST_BANDS = _MOST_NAMED_MARKS = 3
_LOG_GRID = np.r_[0, np.geomspace(1e-8, 1, 161)]


def mark_label(write: Writer, mark: Mark) -> str:
    rule = mark.point.choice.rule
    if mark.text is None:
        return write("join.label", label=write(f"rule.{rule}"), text=write("word.flag_nothing"))
    key = "plot.plain_mark" if rule in ("threshold", "default") else "plot.mark"
    sign = "≤" if mark.point.model.direction == "lower" else "≥"
    return write(key, rule=write(f"rule.{rule}"), threshold=f"{sign} {mark.text}")


def roc_chart(write: Writer, items: Named) -> Chart:
    x, marks = Axis(write("column.fpr"), UNIT_RANGE), []
    if write.log_fpr:
        smallest = min(curve.x[curve.x > 0].min() for _, curve in items)
        x = Axis(x.label, (float(np.clip(smallest / 2, 1e-6, 0.01)), 1.1), "log")
    for place, (name, curve) in enumerate(items):
        fpr, tpr = _filled(curve, _LOG_GRID if write.log_fpr else np.empty(0))
        value = _area(write, curve.model)
        line = series(place, fpr, tpr, write.named(name, value))
        marks += _annotated(write, items, place, line, "fpr", "recall")
    diagonal = _LOG_GRID if write.log_fpr else np.array([0, 1])
    marks.append(Line(diagonal, diagonal, write("plot.chance")))
    return Chart(write("plot.roc"), x, Axis(write("plot.tpr"), UNIT_RANGE), marks)


def _area(write: Writer, model: Model) -> str:
    if write.field.publishes:
        return write("plot.auc_interval", **vars(model.interval("roc_auc")))
    return write("plot.auc_value", value=model.value("roc_auc"), gini=model.value("gini"))


def _filled(curve: Curve, grid: Floats) -> tuple[Floats, Floats]:
    """Straight runs bend on a stretched axis, so they need points along the way."""
    between = np.setdiff1d(grid, curve.x)
    at = curve.x.searchsorted(between)
    filled = np.insert(curve.y, at, np.interp(between, curve.x, curve.y))
    return np.insert(curve.x, at, between), filled


def det_chart(write: Writer, items: Named) -> Chart:
    """The ROC curve's two errors, on scales where normally distributed scores give a line."""
    marks: list[Any] = []
    for place, (name, curve) in enumerate(items):
        fpr, tpr = _filled(curve, np.r_[_LOG_GRID, 1 - _LOG_GRID])
        line = series(place, fpr, 1 - tpr, name or write("column.model"))
        marks += [
            mark._replace(low=1 - mark.high, high=1 - mark.low) if isinstance(mark, Area) else mark
            for mark in _annotated(write, items, place, line, "fpr", "fnr")
        ]
    axes = []
    for key, side in ("fpr", "n_negative"), ("fnr", "n_positive"):
        rows = max(getattr(curve.model.sample, side) for _, curve in items)
        limits = float(np.clip(0.5 / rows, 5e-6, 0.01)), 0.99
        axes.append(Axis(write(f"column.{key}"), limits, "probit", "percent"))
    even = np.array([1e-7, 1 - 1e-7])
    marks += [Line(even, 1 - even, write("plot.chance"))]
    marks += [Line(even, even, write("plot.equal_errors"), dash="dashed", width=0.7)]
    return Chart(write("plot.det"), axes[0], axes[1], marks)


def pr_chart(write: Writer, items: Named) -> Chart:
    y, marks = Axis(write("column.precision"), UNIT_RANGE), []
    areas = [curve.model.value("average_precision") for _, curve in items]
    levels = {curve.model.prevalence for _, curve in items}
    if max(areas) < _LOG_PRECISION_BELOW:
        y = Axis(y.label, (min(levels) / 2.5, 1.15), "log")
    for place, (name, curve) in enumerate(items):
        label = write.named(name, write("plot.ap_value", value=areas[place]))
        line, level = series(place, curve.x, curve.y, label, steps="pre"), curve.model.prevalence
        marks += _annotated(write, items, place, line, "recall", "precision")
        if len(levels) > 1 or place == len(items) - 1:
            chance = write("plot.chance_value" if len(levels) <= 2 else "plot.chance", value=level)
            marks.append(Level(level, chance, line.colour if len(levels) > 1 else GREY))
    return Chart(write("plot.pr"), Axis(write("column.recall"), UNIT_RANGE), y, marks)


def _annotated(write: Writer, items: Named, place: int, line: Line, *rates: str) -> list[Any]:
    """A curve with its band and operating point. With several, one legend entry serves all."""
    name, curve = items[place]
    marks: list[Any] = [line]
    # Bands that overlap are lost in grey print.
    if curve.limits and len(items) <= (1 if write.field.publishes else _MOST_BANDS):
        x, low, high = curve.limits
        marks.append(Area(x, low, high, line.colour, write("plot.band") * (len(items) == 1)))
    if mark := curve.mark:
        label = write("plot.marks", rule=write(f"rule.{mark.point.choice.rule}"))
        if all(
            each.mark and each.mark.point.threshold == mark.point.threshold for _, each in items
        ):
            label = mark_label(write, mark)
        elif write.field.publishes and len(items) <= _MOST_NAMED_MARKS:  # a figure stands alone
            label = write.named(name, mark_label(write, mark))
        x, y = map(mark.point.value, rates)
        marks.append(markers(x, y, label, INK if len(items) == 1 and not name else line.colour))
    return marks


def ks_chart(write: Writer, items: Named) -> Chart:
    """One model shows both classes and their gap; several show only their gaps."""
    is_alone, marks = len(items) == 1, []
    for place, (name, curve) in enumerate(items):
        peak, text = curve.best
        key = "plot.ks_value" if text is None else "plot.ks_peak"
        value = write(key, value=peak.model.value("ks"), threshold=text)
        label = write.named(write("plot.gap") if name is None and is_alone else name, value)
        line = series(place, *_from_zero(curve, curve.counts.youden), label, steps="post")
        marks.append(line)
        if text is not None:
            marks.append(markers(peak.threshold, peak.value("youden"), "", line.colour, "peak"))
    marks += _both_classes(write, items[0][1]) if is_alone else []
    floor = min(curve.counts.youden.min(initial=0) for _, curve in items) + UNIT_RANGE[0]
    y = Axis(
        write("plot.share_flagged" if is_alone else "plot.rate_gap"),
        (floor, UNIT_RANGE[1]),
        ticks=np.linspace(-1, 1, 11 if floor > -0.3 else 5),
    )
    return Chart(write("plot.ks"), _threshold_axis(write, items), y, marks, is_full=is_alone)


def _threshold_axis(write: Writer, items: Named) -> Axis:
    scores = np.concatenate([curve.thresholds for _, curve in items])
    return score_axis(write("column.threshold"), scores, items[0][1].best.point.threshold)


def _from_zero(curve: ByThreshold, rates: Floats) -> tuple[Floats, Floats]:
    """A line that rises from zero, where nothing is flagged."""
    thresholds = np.r_[curve.thresholds[:1], curve.thresholds]
    return thresholds, np.r_[0, rates][: len(thresholds)]


def _both_classes(write: Writer, curve: ByThreshold) -> list[Line]:
    marks, peak = [], curve.best.point
    if peak.threshold is not None:
        gap = [peak.value("fpr"), peak.value("recall")]
        marks.append(Line([peak.threshold] * 2, gap, "", COLOURS[0], "solid", 0.8))
    if curve.mark and (point := curve.mark.point).threshold is not None:
        for rate, label in ("recall", mark_label(write, curve.mark)), ("fpr", ""):
            marks.append(markers(point.threshold, point.value(rate), label, INK))
    for rates, key, colour, dash in (
        (curve.counts.recall, "plot.positives_line", COLOURS[1], "solid"),
        (curve.counts.fpr, "plot.negatives_line", GREY, "dashed"),
    ):
        marks.append(Line(*_from_zero(curve, rates), write(key), colour, dash, 1.3, "post"))
    return marks


def cost_chart(write: Writer, items: Named) -> Chart:
    marks: list[Any] = []
    nothing = dearest = 0.0
    for place, (name, curve) in enumerate(items):
        cheapest, text = curve.best
        least, costs = cheapest.value("cost"), cheapest.costs.prices.cost(curve.counts)
        label = write("plot.total_cost") if name is None else write.name(name)
        line = series(place, curve.thresholds, costs, label, steps="post")
        marks += [
            line,
            Level(level := least + cheapest.value("saving"), write("plot.flag_nothing")),
        ]
        if text is not None:
            label = write("plot.least_cost", value=least, threshold=text)
            marks.append(markers(cheapest.threshold, least, label, line.colour, "peak"))
        nothing, dearest = max(nothing, level), max(dearest, costs.max(initial=level))
    # Flagging everything can cost so much that the minimum would be lost in the floor.
    limits = (0, 1.05 * min(dearest, 2.5 * nothing)) if nothing else (None, None)
    y = Axis(write("plot.total_cost"), limits, style="amount" if nothing >= 10_000 else "")
    return Chart(write("plot.cost"), _threshold_axis(write, items), y, marks)
