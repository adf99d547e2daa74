"""The curves that run along the threshold: ROC, precision-recall, K-S and cost."""

from __future__ import annotations

from collections.abc import Sequence
from weakref import WeakSet

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from rarescore.output.palette import COLOURS, GREY, INK
from rarescore.output.plots.chart import UNIT_RANGE, Chart
from rarescore.output.plots.lettering import short
from rarescore.output.views import CostView, Floats, KsView, PrView, RocView
from rarescore.output.wording import rule_name

# Under this average precision, a linear axis would press the whole curve onto the floor.
_LOG_PRECISION_BELOW = 0.05
_MOST_BANDS = 3
_LOG_GRID = np.r_[0, np.geomspace(1e-8, 1, 161)]
# What a K-S chart shows only for as long as it holds one model.
_class_lines: WeakSet[Line2D] = WeakSet()


def roc(chart: Chart, views: Sequence[RocView]) -> None:
    words = chart.words
    if chart.log_fpr:
        smallest = min(view.fpr[view.fpr > 0].min() for view in views)
        chart.log_axis("x", float(np.clip(smallest / 2, 1e-6, 0.01)), 1.1)
    is_log = chart.ax.get_xscale() == "log"
    for view in views:
        fpr, tpr = view.fpr, view.tpr
        if is_log:  # straight runs bend on this axis
            between = np.setdiff1d(_LOG_GRID, fpr)
            places = fpr.searchsorted(between)
            tpr = np.insert(tpr, places, np.interp(between, fpr, tpr))
            fpr = np.insert(fpr, places, between)
        label = chart.named(view.name, words("plot.auc_value", value=view.roc_auc))
        line = chart.series(fpr, tpr, label)
        _annotate(chart, view, line, views)
    diagonal = _LOG_GRID if is_log else np.array([0, 1])
    chart.reference(diagonal, diagonal, words("plot.chance"))
    chart.ax.set_ylim(UNIT_RANGE)
    if not is_log:
        chart.ax.set_xlim(UNIT_RANGE)
    chart.frame(words("plot.roc"), words("column.fpr"), words("plot.tpr"))


def precision_recall(chart: Chart, views: Sequence[PrView]) -> None:
    words = chart.words
    is_faint = max(view.average_precision for view in views) < _LOG_PRECISION_BELOW
    if (chart.is_fresh and is_faint) or chart.ax.get_yscale() == "log":
        chart.log_axis("y", min(view.prevalence for view in views) / 2.5, 1.15)
    else:
        chart.ax.set_ylim(UNIT_RANGE)
    levels = {view.prevalence for view in views}
    for view in views:
        label = chart.named(view.name, words("plot.ap_value", value=view.average_precision))
        line = chart.series(view.recall, view.precision, label, drawstyle="steps-pre")
        _annotate(chart, view, line, views)
        chance = words(
            "plot.chance_value" if len(levels) <= 2 else "plot.chance", value=view.prevalence
        )
        is_shared = chart.is_fresh and len(levels) == 1
        chart.level(view.prevalence, chance, color=GREY if is_shared else line.get_color())
    chart.ax.set_xlim(UNIT_RANGE)
    chart.frame(words("plot.pr"), words("column.recall"), words("column.precision"))


def _annotate(
    chart: Chart, view: RocView | PrView, line: Line2D, views: Sequence[RocView | PrView]
) -> None:
    """Add a curve's band and operating point. With several curves, one legend entry serves all."""
    is_alone = len(views) == 1 and chart.is_fresh
    if view.band and len(views) <= _MOST_BANDS:
        chart.band(view.band, line, labelled=is_alone)
    if not (mark := view.mark):
        return
    if all(each.mark and each.mark.threshold == mark.threshold for each in views):
        label = chart.mark_label(mark)
    else:
        label = chart.words("plot.marks", rule=rule_name(mark.rule, chart.words))
    x, y = (mark.fpr, mark.recall) if isinstance(view, RocView) else (mark.recall, mark.precision)
    chart.point(x, y, chart.once(label), INK if is_alone and not view.name else line.get_color())


def ks(chart: Chart, views: Sequence[KsView]) -> None:
    """One model shows both classes and their gap; several show only their gaps."""
    words, ax = chart.words, chart.ax
    chart.score_axis(np.concatenate([view.thresholds for view in views]), views[0].peak.threshold)
    is_alone = chart.is_fresh and len(views) == 1
    floor = 0 if chart.is_fresh else ax.get_ylim()[0]
    for line in [line for line in ax.lines if line in _class_lines]:
        line.remove()
    for view in views:
        peak = view.peak
        key = "plot.ks_value" if peak.threshold_text is None else "plot.ks_peak"
        figure = words(key, value=view.ks, threshold=peak.threshold_text)
        label = chart.named(view.name or (words("plot.gap") if is_alone else None), figure)
        line = chart.series(*_from_zero(view, view.gap), label, drawstyle="steps-post")
        if peak.threshold is not None:
            chart.point(peak.threshold, peak.recall - peak.fpr, None, line.get_color(), "D")
        if is_alone:
            drawn = len(ax.lines)
            _both_classes(chart, view)
            _class_lines.update(ax.lines[drawn:])
        floor = min(floor, view.gap.min(initial=0) + UNIT_RANGE[0])
    ax.set_yticks(np.linspace(-1, 1, 11 if floor > -0.3 else 5))
    ax.set_ylim(floor, UNIT_RANGE[1])
    chart.is_full = is_alone
    y_label = words("plot.share_flagged" if is_alone else "plot.rate_gap")
    chart.frame(words("plot.ks"), words("column.threshold"), y_label)


def _from_zero(view: KsView, rates: Floats) -> tuple[Floats, Floats]:
    """A line that rises from zero, where nothing is flagged."""
    thresholds = np.r_[view.thresholds[:1], view.thresholds]
    return thresholds, np.r_[0, rates][: len(thresholds)]


def _both_classes(chart: Chart, view: KsView) -> None:
    peak, mark = view.peak, view.mark
    if peak.threshold is not None:
        chart.line([peak.threshold] * 2, [peak.fpr, peak.recall], color=COLOURS[0], lw=0.8)
    if mark and mark.threshold is not None:
        chart.point(mark.threshold, mark.recall, chart.mark_label(mark), INK)
        chart.point(mark.threshold, mark.fpr, None, INK)
    for rates, name, colour, dashes in (
        (view.tpr, "plot.positives_line", COLOURS[1], "-"),
        (view.fpr, "plot.negatives_line", GREY, (0, (4, 1.5))),
    ):
        look = {"color": colour, "linestyle": dashes, "linewidth": 1.3, "drawstyle": "steps-post"}
        chart.line(*_from_zero(view, rates), chart.words(name), **look)


def cost(chart: Chart, views: Sequence[CostView]) -> None:
    words = chart.words
    chart.score_axis(np.concatenate([view.thresholds for view in views]), views[0].mark.threshold)
    for view in views:
        name = words("plot.total_cost") if view.name is None else short(view.name)
        line = chart.series(view.thresholds, view.cost, name, drawstyle="steps-post")
        chart.level(view.cost_of_flagging_nothing, words("plot.flag_nothing"))
        if view.mark.threshold is not None:
            least = words(
                "plot.least_cost", value=view.least_cost, threshold=view.mark.threshold_text
            )
            chart.point(view.mark.threshold, view.least_cost, least, line.get_color(), "D")
    # Flagging everything can cost so much that the minimum would be lost in the floor.
    nothing = max(view.cost_of_flagging_nothing for view in views)
    dearest = max(view.cost.max(initial=nothing) for view in views)
    if nothing > 0:
        top = 1.05 * min(dearest, 2.5 * nothing)
        chart.ax.set_ylim(0, top if chart.is_fresh else max(top, chart.ax.get_ylim()[1]))
    if nothing >= 10_000:
        chart.ax.yaxis.set_major_formatter(EngFormatter(sep=""))
    chart.frame(words("plot.cost"), words("column.threshold"), words("plot.total_cost"))
