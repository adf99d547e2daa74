"""The kinds of chart, and which of them make up the overview of each kind of result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from rarescore.output.outline import DEMO_TEST_SETS
from rarescore.output.plots import classes, curves, forest, sections
from rarescore.output.plots.chart import MOST_SERIES, Chart
from rarescore.output.plots.lettering import Lettering
from rarescore.output.views import ConfusionView, Document, Report

PAINTERS: dict[str, Callable[..., None]] = {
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
PANEL_INCHES = (4.3, 3.9)


@dataclass(frozen=True)
class Panel:
    """A chart still to be drawn. `options` go to its painter, and `title` replaces the usual."""

    kind: str
    items: Sequence[Any]
    options: dict[str, str] = field(default_factory=dict)
    title: str | None = None

    def paint(self, chart: Chart) -> None:
        PAINTERS[self.kind](chart, self.items, **self.options)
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


def demo_panels(report: Report, lettering: Lettering) -> dict[str, list[Panel]]:
    """The demo's charts, with the two test sets named in the figure's language."""
    words = lettering.words
    names = [words(f"word.{key}") for key in DEMO_TEST_SETS]
    views = {
        kind: [
            replace(getattr(model, kind), name=n)
            for model, n in zip(report.models, names, strict=True)
        ]
        for kind in ("roc", "pr", "ks", "confusion")
    }
    panels = {kind: [Panel(kind, views[kind])] for kind in ("roc", "pr")}
    for kind in ("ks", "confusion"):
        panels[kind] = [
            Panel(
                kind,
                [replace(view, name=None)],
                title=words("join.label", label=words(f"plot.{kind}"), text=view.name),
            )
            for view in views[kind]
        ]
    panels["stepped"] = [Panel("roc", [report.stepped_roc], title=words("plot.stepped_roc"))]
    return panels


def _overview_rows(report: Report, lettering: Lettering) -> list[list[Panel]]:
    document = report.document
    kind = document["kind"]
    if kind == "stability":
        return [[Panel("stability", [document]), Panel("contributions", [document])]]
    if kind == "demo":
        demo = demo_panels(report, lettering)
        return [demo["roc"] + demo["pr"] + demo["stepped"], demo["confusion"] + demo["ks"]]
    first = [overlay("roc", report), overlay("pr", report)] if report.models else []
    if kind == "comparison":
        return [first, [by_row(document, "average_precision"), Panel("differences", [document])]]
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
    rows = _overview_rows(report, lettering)
    widest = max(map(len, rows))
    shrink = 1 if widest < 4 else 0.88
    figure.set_size_inches(PANEL_INCHES[0] * widest * shrink, PANEL_INCHES[1] * len(rows))
    figure.set_layout_engine("constrained", w_pad=0.1, h_pad=0.1)
    grid = figure.add_gridspec(len(rows), 1)
    is_regular = all(len(row) == widest for row in rows)
    if is_regular:
        grid = figure.add_gridspec(len(rows), widest)
    for index, row in enumerate(rows):
        places = (
            [grid[index, i] for i in range(widest)]
            if is_regular
            else grid[index].subgridspec(1, len(row))
        )
        for position, panel in enumerate(row):
            chart = Chart(figure.add_subplot(places[position]), lettering, log_fpr=log_fpr)
            panel.paint(chart)
            chart.legend()
