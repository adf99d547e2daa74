"""The report as one offline HTML file."""

from __future__ import annotations

from collections.abc import Iterator

from rarescore import __version__
from rarescore.output.explorer import control_of
from rarescore.output.language import Words
from rarescore.output.markup import templates
from rarescore.output.methods import methods_of
from rarescore.output.outline import outline_of
from rarescore.output.plots.export import own_settings
from rarescore.output.plots.inline import InlineCharts
from rarescore.output.plots.panels import Panel, all_classes, by_row, demo_panels, overlay
from rarescore.output.tables import RANKING_FIGURES
from rarescore.output.views import Document, Report

_MOST_ROWS = 200
_CURVES = ("roc", "pr", "ks")
_SECTIONS = (
    *("comparison", "classes", "curves", "at_half", "explorer", "points"),
    *("partial_auc", "gains", "calibration", "net_benefit", "segments"),
    *("predictions", "stability"),
)


def page_html(report: Report, words: Words, log_fpr: bool) -> str:
    document = report.document
    outline = outline_of(document, words, _MOST_ROWS)
    with own_settings():
        inline = InlineCharts(words, log_fpr)
        charts = {
            section: [inline.draw(panel) for panel in panels]
            for section, panels in _panels(report, words)
        }
        control = report.explorer and control_of(report, report.explorer, inline)
    present = {*charts, *(table.section for table in outline.tables)}
    present |= {"explorer"} if control else set()
    # What a result is about comes first.
    lead = {"threshold": "points", "segments": "segments"}.get(document["kind"])
    sections = sorted(
        (name for name in _SECTIONS if name in present), key=lambda name: name != lead
    )
    return templates.get_template("page.html").render(
        words=words,
        outline=outline,
        sections=sections,
        charts=charts,
        control=control,
        remarks=dict(_remarks(report, words)),
        methods=methods_of(document, words),
        version=__version__,
    )


def _remarks(report: Report, words: Words) -> Iterator[tuple[str, str]]:
    """Which models a section shows, where that is not all of them."""
    document = report.document
    if document["kind"] == "comparison":
        yield "explorer", words("page.explored_model", model=document["table"][0]["model"])
    if len(report.models) < (total := len(document.get("table", ()))):
        yield "curves", words("page.some_curves", shown=len(report.models), total=total)


def _panels(report: Report, words: Words) -> Iterator[tuple[str, list[Panel]]]:
    document = report.document
    kind = document["kind"]
    if kind == "demo":
        demo = demo_panels(report, words)
        yield "curves", demo["roc"] + demo["pr"] + demo["stepped"] + demo["ks"]
        yield "at_half", demo["confusion"]
    elif kind == "stability":
        yield "stability", [Panel("stability", [document]), Panel("contributions", [document])]
    elif kind in ("evaluation", "threshold"):
        yield from _evaluation_panels(report)
    else:
        if report.models:
            yield "curves", [overlay(curve, report) for curve in _CURVES]
        if kind == "comparison":
            metrics = dict.fromkeys(test["metric"] for test in document["tests"])
            yield "comparison", [Panel("differences", [document], {"metric": m}) for m in metrics]
        else:
            yield "segments" if kind == "segments" else "classes", _forests(document)
        if kind == "multiclass":
            yield "predictions", [all_classes(document)]


def _evaluation_panels(report: Report) -> Iterator[tuple[str, list[Panel]]]:
    document, model = report.document, report.models[0]
    if model.cost:
        yield "points", [Panel("cost", [model.cost])]
    overlap = [Panel("distribution", [model.distribution])] if model.distribution else []
    bands = [(None, document["gains"])] if document.get("gains") else []
    if overlap or bands:
        yield "gains", overlap + [Panel(kind, bands) for kind in ("gains", "lift") if bands]
    for section in ("calibration", "net_benefit"):
        if document.get(section):
            yield section, [Panel(section, [(None, document[section])])]
    if document.get("segments"):
        yield "segments", _forests(document)


def _forests(document: Document) -> list[Panel]:
    return [by_row(document, metric) for metric in RANKING_FIGURES]
