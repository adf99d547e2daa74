"""The sections and plots of a comparison across folds."""

from __future__ import annotations

from dataclasses import replace

from rarescore.analysis.fold_curves import pr_by_fold, roc_by_fold
from rarescore.analysis.folds import FoldRivals
from rarescore.report.charts import COLOURS, Plot
from rarescore.report.fold_charts import by_fold_chart, fold_pr_chart, fold_roc_chart
from rarescore.report.report import Outline, Report, Scope
from rarescore.report.sections.differences import DifferencesSection
from rarescore.report.sections.folds import ByFoldSection, FoldMeansSection
from rarescore.report.sections.source import SourceSection


def folds_outline(rivals: FoldRivals) -> Outline:
    drawn, metric = rivals.ranked[: len(COLOURS)], rivals.ordered_by
    if rivals.baseline not in (None, *drawn):
        drawn[-1] = rivals.baseline
    folds = {name: rivals.by_fold[name].values() for name in drawn}
    figures = [(name, (metric, list(rivals.used), rivals.values(name, metric))) for name in drawn]
    plots = {
        "roc": lambda: Plot(fold_roc_chart, [(n, roc_by_fold(folds[n])) for n in drawn]),
        "pr": lambda: Plot(fold_pr_chart, [(n, pr_by_fold(folds[n])) for n in drawn]),
        "folds": lambda: Plot(by_fold_chart, figures),
        "differences": lambda: DifferencesSection(rivals.tests).plot(),
    }

    def report(scope: Scope) -> Report:
        source = SourceSection.of(rivals.models[drawn[0]], rivals.findings, scores=None)
        source = replace(
            source, values={k: v for k, v in source.values.items() if k != "direction"}
        )
        curves = [plots[kind]() for kind in ("roc", "pr") if scope]
        by_fold, differences = plots["folds"](), DifferencesSection(rivals.tests)
        charts = ByFoldSection(rivals, [*curves, by_fold])
        sections = [source, FoldMeansSection(rivals), differences, charts]
        overview = [curves, [by_fold, differences.plot(metric if len(drawn) > 3 else None)]]
        verdict = tuple(rivals.verdict())
        return Report("fold_comparison", verdict, sections, sections, (), overview, curves)

    return Outline(report, plots, ())
