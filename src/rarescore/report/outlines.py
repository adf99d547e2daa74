"""The sections and plots of each kind of result that is more, or less, than one model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from rarescore.analysis.calibration import Calibrated
from rarescore.analysis.classes import AVERAGED, Classes
from rarescore.analysis.demo import Experiment
from rarescore.analysis.findings import about_signal
from rarescore.analysis.model import Model
from rarescore.analysis.point import OperatingPoint, leading_point
from rarescore.analysis.segments import Segmentation
from rarescore.analysis.statements import alarms, say
from rarescore.report.charts import COLOURS, Plot
from rarescore.report.confusion import Matrix, confusion_chart, matrix_at
from rarescore.report.credit import with_samples
from rarescore.report.model_outline import model_plots, model_report, stops_at
from rarescore.report.report import Outline, Report, Scope, Section
from rarescore.report.sections.calibration import CalibrationSection
from rarescore.report.sections.classes import (
    AveragesSection,
    ClassesSection,
    PredictionsSection,
    shared_source,
)
from rarescore.report.sections.curves import CurvesSection, overlaid, three_curves
from rarescore.report.sections.demo import AtHalfSection, LessonSection
from rarescore.report.sections.explorer import ExplorerSection
from rarescore.report.sections.segments import SegmentsSection
from rarescore.report.sections.source import SourceSection
from rarescore.tally.planner import run

# More curves than this on one chart cannot be told apart.
MOST_DRAWN = len(COLOURS)


def segments_outline(parts: Segmentation) -> Outline:
    whole, paths = parts.point.model, parts.point.model.provenance.paths
    section = cache(lambda: SegmentsSection(run(SegmentsSection.analyse(parts.point, parts)), True))

    def drawn() -> dict[Any, OperatingPoint]:
        text, threshold = section().values.threshold_text, parts.point.threshold
        # The threshold's short spelling gives the same counts, and suits a legend.
        shared = float(text) if text and isinstance(threshold, float) else threshold
        return _worst(parts.models, [parts.rows[i].segment for i in parts.urgent], shared)

    def report(scope: Scope) -> Report:
        backwards = tuple(each for each in about_signal(whole) if each.code == "reversed")
        sections, verdict = [SourceSection.of(whole, backwards), section()], parts.verdict()
        curves = run(three_curves(drawn() if scope else {}))
        which = say("page.latest_curves" if parts.per else "page.worst_curves")
        everything = sections + [CurvesSection(curves, len(parts.rows), which)] * bool(curves)
        overview = [section().plots(), curves]
        return Report(
            "segments",
            (*alarms(backwards), *verdict),
            sections,
            everything,
            paths,
            overview,
            curves,
            by_field={"credit": partial(with_samples, {"by": parts}, scope)},
        )

    return Outline(report, {"segments": lambda: section().plots()[0], **model_plots(drawn)}, paths)


def classes_outline(classes: Classes) -> Outline:
    first, origin = next(iter(classes.models.values())), classes.provenance

    def predictions() -> PredictionsSection:
        return PredictionsSection(Matrix(tuple(classes.models), classes.confusion), first)

    def drawn() -> dict[Any, OperatingPoint]:
        return _worst(classes.models, [classes.rows[place].label for place in classes.urgent])

    def report(scope: Scope) -> Report:
        source = shared_source(classes, classes.findings)
        averages = AveragesSection(
            {name: classes.interval(name) for name in (*AVERAGED, "accuracy")}
        )
        top, last = [source, averages, ClassesSection(classes)], predictions()
        curves = run(three_curves(drawn() if scope else {}))
        charts = CurvesSection(curves, len(classes.models), say("page.worst_curves"))
        sections = [*top, last], [*top, last, charts]
        overview = [curves[:2], [top[-1].plots()[1], *last.plots()]]
        return Report(
            "multiclass", tuple(classes.verdict()), *sections, origin.paths, overview, curves
        )

    plots = model_plots(drawn)
    return Outline(report, {**plots, "confusion": lambda: predictions().plots()[0]}, origin.paths)


def calibration_outline(fit: Calibrated) -> Outline:
    own, paths = CalibrationSection(fit, is_subject=True), fit.model.provenance.paths
    sections = [replace(SourceSection.of(fit.model, fit.findings), explains=()), own]
    report = Report("calibration", tuple(fit.verdict()), sections, sections, paths, [own.plots()])
    return Outline(lambda scope: report, {"calibration": lambda: own.plots()[0]}, paths)


def demo_outline(experiment: Experiment) -> Outline:
    sets = {key: getattr(experiment, key) for key in Experiment._fields[:2]}
    named = {say(f"word.{key}"): point for key, point in sets.items()}

    def each_alone(plot: Plot, kind: str) -> list[Plot]:
        return [
            Plot(
                plot.draw, [(None, values)], say("join.label", label=name, text=say(f"plot.{kind}"))
            )
            for name, values in plot.items
        ]

    def bare(plot: Plot, title: str, **changes: Any) -> Plot:
        """Bands would only blur the point."""
        items = [(name, curve._replace(limits=None, **changes)) for name, curve in plot.items]
        return Plot(plot.draw, items, say(title))

    def report(scope: Scope) -> Report:
        members = {
            key: model_report(point, "evaluation", {}, Scope.SUMMARY) for key, point in sets.items()
        }
        verdict = tuple(experiment.verdict())
        top = [SourceSection.of(experiment.original.model), LessonSection(verdict, members)]
        roc, pr, ks = curves = run(three_curves(named))
        small = bare(run(three_curves({None: experiment.small}))[0], "plot.stepped_roc", mark=None)
        first, gaps = (
            [bare(roc, "plot.demo_roc"), bare(pr, "plot.demo_pr"), small],
            each_alone(ks, "ks"),
        )
        matrices = each_alone(run(overlaid(confusion_chart, matrix_at, named)), "confusion")
        at_half = AtHalfSection(dict(zip(sets, matrices, strict=True)))
        charts = [
            CurvesSection(first + gaps, remark=say("page.stepped_roc")),
            at_half,
            *explorer_of(experiment.original, curves, scope),
        ]
        return Report(
            "demo", verdict, [*top, at_half], top + charts, (), [first, matrices + gaps], curves
        )

    return Outline(report, model_plots(lambda: named), ())


def explorer_of(
    point: OperatingPoint, curves: Sequence[Plot], scope: Scope, name: Any = None
) -> list[Section]:
    return (
        [ExplorerSection(point, run(stops_at(point)), curves, name)] if scope == Scope.FULL else []
    )


def _worst(
    models: Mapping[Any, Model], urgent: Sequence[Any], threshold: Any = None
) -> dict[Any, OperatingPoint]:
    """The points of those most worth drawing, in their own order."""
    drawn = [name for name in urgent if name in models][:MOST_DRAWN]
    return {name: leading_point(models[name], threshold) for name in models if name in drawn}
