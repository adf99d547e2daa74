"""The kinds of chart, and which of them make up the overview of each kind of result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from rarescore.output.language import Words
from rarescore.output.outline import DEMO_TEST_SETS
from rarescore.output.plots import classes, curves, forest, sections
from rarescore.output.plots.chart import MOST_SERIES, Chart
from rarescore.output.plots.lettering import Lettering
from rarescore.output.views import ConfusionView, Document, Report

_PAINTERS: dict[str, Callable[..., None]] = {
    "roc": curves.roc,
    "pr": curves.precision_recall,
    "ks": curves.ks,
    "cost": curves.cost,
    "confusion": classes.confusion,
    "distribution": classes.distribution,
    "gains": sections.gains,
    "lift": sections.lift,
    "calibration": sections.reliability,
    "net_benefit": sections.net_benefit,
    "stability": sections.stability,
    "contributions": sections.contributions,
    "segments": forest.estimates,
    "differences": forest.differences,
}
_PANEL_WIDTH, _PANEL_HEIGHT, _WIDEST = 4.2, 3.9, 14.5  # inches


@dataclass(frozen=True)
class Panel:
    """A chart still to be drawn. `options` go to its painter, and `title` replaces the usual."""

    kind: str
    items: Sequence[Any]
    options: dict[str, str] = field(default_factory=dict)
    title: str | None = None

    def paint(self, chart: Chart) -> None:
        _PAINTERS[self.kind](chart, self.items, **self.options)
        if self.title:
            chart.title(self.title)


def overlay(kind: str, report: Report) -> Panel:
    """The report's models on one chart."""
    return Panel(kind, [getattr(model, kind) for model in report.models[:MOST_SERIES]])


def by_row(document: Document, metric: str) -> Panel:
    return Panel("segments", [document], {"metric": metric})


def all_classes(document: Document) -> Panel:
    labels = [str(label) for label in document["labels"]]
    return Panel("confusion", [ConfusionView(None, labels, np.array(document["confusion"], float))])


def demo_panels(report: Report, words: Words) -> dict[str, list[Panel]]:
    """The demo's charts. Bands would only blur its point."""
    named = list(zip((words(f"word.{key}") for key in DEMO_TEST_SETS), report.models, strict=True))
    panels = {"stepped": [Panel("roc", [report.stepped_roc], title=words("plot.stepped_roc"))]}
    for kind in ("roc", "pr"):
        views = [replace(getattr(model, kind), name=name, band=None) for name, model in named]
        panels[kind] = [Panel(kind, views, title=words(f"plot.demo_{kind}"))]
    for kind in ("ks", "confusion"):
        panels[kind] = []
        for name, model in named:
            title = words("join.label", label=name, text=words(f"plot.{kind}"))
            view = replace(getattr(model, kind), name=None)
            panels[kind].append(Panel(kind, [view], title=title))
    return panels


def _overview_rows(report: Report, words: Words) -> list[list[Panel]]:
    document = report.document
    kind = document["kind"]
    if kind == "stability":
        return [[Panel("stability", [document]), Panel("contributions", [document])]]
    if kind == "demo":
        demo = demo_panels(report, words)
        return [demo["roc"] + demo["pr"] + demo["stepped"], demo["confusion"] + demo["ks"]]
    first = [overlay("roc", report), overlay("pr", report)] if report.models else []
    if kind == "comparison":
        one_figure = {"metric": "average_precision"} if len(document["table"]) > 3 else {}
        differences = Panel("differences", [document], one_figure)
        return [first, [by_row(document, "average_precision"), differences]]
    if kind == "multiclass":
        return [first, [by_row(document, "average_precision"), all_classes(document)]]
    if kind == "segments":
        forests = [by_row(document, "roc_auc"), by_row(document, "average_precision")]
        return [forests, first] if first else [forests]
    second = [overlay("ks", report), overlay("confusion", report)]
    extras = [overlay("cost", report)] if report.models[0].cost else []
    extras += [by_row(document, "roc_auc")] if document.get("segments") else []
    if not extras:
        return [first, second]
    extras += [overlay("distribution", report)] if report.models[0].distribution else []
    return [[*first, second[0]], [second[1], *extras[:2]]]


def fill_overview(figure: Figure, report: Report, lettering: Lettering, log_fpr: bool) -> None:
    rows = _overview_rows(report, lettering.words)
    widest = max(map(len, rows))
    figure.set_size_inches(min(_PANEL_WIDTH * widest, _WIDEST), _PANEL_HEIGHT * len(rows))
    figure.set_layout_engine("constrained", w_pad=0.1, h_pad=0.1)
    # One grid lines the charts up, but a row of long names would squeeze the row above it.
    is_grid = all(len(row) == widest and row[-1].kind != "differences" for row in rows)
    grid = figure.add_gridspec(len(rows), widest if is_grid else 1)
    for index, row in enumerate(rows):
        if is_grid:
            axes = [figure.add_subplot(grid[index, place]) for place in range(widest)]
        else:
            axes = list(figure.add_subfigure(grid[index]).subplots(1, len(row), squeeze=False)[0])
        for panel, ax in zip(row, axes, strict=True):
            chart = Chart(ax, lettering, log_fpr=log_fpr)
            panel.paint(chart)
            chart.legend()
