"""The sections and plots of a comparison, and of a swap set."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from rarescore.analysis.comparison import Rivals
from rarescore.analysis.point import OperatingPoint, leading_point, summarize_point
from rarescore.analysis.statements import say
from rarescore.analysis.swaps import Swaps
from rarescore.report.charts import Plot
from rarescore.report.interval_charts import Estimates, estimates_chart
from rarescore.report.model_outline import model_plots, model_report
from rarescore.report.outlines import MOST_DRAWN, explorer_of
from rarescore.report.report import Outline, Report, Scope, Section
from rarescore.report.sections.curves import CurvesSection, three_curves
from rarescore.report.sections.cutoffs import CutoffsSection, MarginsSection
from rarescore.report.sections.differences import DifferencesSection
from rarescore.report.sections.model_calibration import ModelCalibrationSection
from rarescore.report.sections.models import AgainstBaselineSection, ModelsSection
from rarescore.report.sections.points import ModelPointsSection
from rarescore.report.sections.source import SourceSection, scales_of
from rarescore.report.sections.swaps import SwapsSection
from rarescore.tally.planner import run


def comparison_outline(rivals: Rivals, calibration: Any = None) -> Outline:
    """`calibration` is True or its bins to ask for it, and False to keep it off a page too."""
    own, baseline = rivals.points, rivals.baseline
    points = {name: leading_point(model, own.get(name)) for name, model in rivals.ranked.items()}
    first_drawn = sorted(points, key=lambda name: name != baseline)[:MOST_DRAWN]
    drawn = {name: point for name, point in points.items() if name in first_drawn}
    (name, best), *_ = points.items()
    metric, paths = rivals.ordered_by, best.model.provenance.paths
    differences = cache(lambda: DifferencesSection(rivals.tests))
    is_asked = calibration is not None and calibration is not False

    @cache
    def fits() -> ModelCalibrationSection:
        shown = {name: point.model for name, point in (points if is_asked else drawn).items()}
        bins = None if calibration is True else calibration
        return run(ModelCalibrationSection.of(shown, bins, list(drawn)))

    def report(scope: Scope) -> Report:
        asked = [fits()] if is_asked else []
        extra = [fits()] if calibration is None and scope == Scope.FULL and fits().fits else []
        each = {n: _own_report(rivals, n, points[n], asked) for n in rivals.models}
        summaries = {name: run(summarize_point(point)) for name, point in points.items()}
        source = SourceSection.of(best.model, rivals.findings, scores=list(rivals.models))
        source = replace(source, values={**source.values, **scales_of(rivals.models)})
        first = [source, ModelsSection(rivals, each)]
        at_points = ModelPointsSection(summaries, is_asked_for=bool(own))
        tests = [differences(), *_on_request(rivals)]
        curves = run(three_curves(drawn if scope else {}))
        which = say("page.best_curves", metric=say(f"metric.{metric}"))
        charts = [
            CurvesSection(curves, len(points), which),
            *explorer_of(best, curves, scope, name),
        ]
        ranks = Plot(estimates_chart, [(None, Estimates(rivals.rows, "model", metric))])
        gaps = differences().plot(metric if len(points) > 3 else rivals.metric)
        calibrated = [plot for section in asked for plot in section.plots()]
        order = [at_points, *asked, *charts] if own else [*asked, *charts, at_points]
        return Report(
            "comparison",
            tuple(rivals.verdict()),
            [*first, tests[0], at_points, *tests[1:], *asked],
            [*first, *tests, *order, *extra],
            paths,
            overview=[curves[:2] + calibrated, [ranks, gaps]],
            curves=curves,
            members={n: report for n, report in each.items() if n != baseline},
            journal=curves[:1] + calibrated,
        )

    plots = {"differences": lambda: differences().plot(rivals.metric), **model_plots(lambda: drawn)}
    of_any = plots["calibration"]  # which says why, where no model is a probability
    plots["calibration"] = lambda: next(iter(fits().plots()), None) or of_any()
    return Outline(report, plots, paths)


def _own_report(
    rivals: Rivals, name: Any, point: OperatingPoint, asked: list[ModelCalibrationSection]
) -> Report:
    """With all that a requirement may name."""
    report = model_report(point, "evaluation", {}, Scope.SUMMARY)
    more: list[Section] = [each.fits[name] for each in asked if name in each.fits]
    if rivals.baseline not in (None, name):
        more.append(AgainstBaselineSection(rivals, name))
    return replace(report, sections=[*report.sections, *more])


def _on_request(rivals: Rivals) -> list[Section]:
    sections: list[Section] = [CutoffsSection(rivals)] if rivals.is_at_thresholds else []
    sections += [MarginsSection(rivals.margin_tests)] if rivals.margins else []
    return sections + ([SwapsSection(rivals.swaps)] if rivals.swaps else [])


def swaps_outline(swaps: Swaps) -> Outline:
    models: Mapping[Any, Any] = {
        name: point.model for name, point in zip(swaps.names, swaps.points, strict=True)
    }
    first, own = swaps.points[0].model, SwapsSection([swaps], is_subject=True)
    source = SourceSection.of(first, scores=list(models))
    sections = [replace(source, values={**source.values, **scales_of(models)}), own]
    paths = first.provenance.paths
    report = Report("swap_set", tuple(swaps.verdict()), sections, sections, paths, [own.plots()])
    return Outline(lambda scope: report, {"swap_set": lambda: own.plots()[0]}, paths)
