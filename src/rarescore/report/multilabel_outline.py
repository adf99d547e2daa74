"""The sections and plots of an evaluation of many labels."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from rarescore.analysis.multilabel import Labels
from rarescore.analysis.point import OperatingPoint, leading_point
from rarescore.analysis.statements import say
from rarescore.report.charts import COLOURS
from rarescore.report.model_outline import model_plots
from rarescore.report.report import Outline, Report, Scope
from rarescore.report.sections.classes import shared_source
from rarescore.report.sections.curves import CurvesSection, three_curves
from rarescore.report.sections.multilabel import LabelAveragesSection, LabelsSection
from rarescore.tally.planner import run


def multilabel_outline(labels: Labels) -> Outline:
    each, paths = LabelsSection(labels), labels.provenance.paths

    def drawn() -> dict[Any, OperatingPoint]:
        worst = [row.label for row in each.ranked[: len(COLOURS)]]
        return {label: leading_point(labels.models[label], None) for label in worst}

    def report(scope: Scope) -> Report:
        source = shared_source(labels, labels.findings)
        source = replace(source, names={**source.names, "label": None})
        sections = [source, LabelAveragesSection(labels), each]
        curves = run(three_curves(drawn() if scope else {}))
        charts = CurvesSection(curves, len(labels.models), say("page.worst_curves"))
        overview = [each.plots()[:2], curves[:2]]
        verdict = tuple(labels.verdict())
        return Report("multilabel", verdict, sections, [*sections, charts], paths, overview, curves)

    plots = {"labels": lambda: each.plots()[0], "positives": lambda: each.plots()[1]}
    return Outline(report, {**plots, **model_plots(drawn)}, paths)
