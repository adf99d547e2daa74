"""The sections and plots of one model's report."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from rarescore.analysis.curves import cost_curve, histogram, roc_curve
from rarescore.analysis.evaluation import model_verdict, point_verdict, usual_points
from rarescore.analysis.findings import about_model
from rarescore.analysis.point import OperatingPoint, summarize_point
from rarescore.analysis.stops import stops_of
from rarescore.report.charts import Plot
from rarescore.report.confusion import confusion_chart, matrix_at
from rarescore.report.credit import for_validator
from rarescore.report.curve_charts import cost_chart, det_chart
from rarescore.report.report import Outline, Report, Scope, Section
from rarescore.report.sections.against import AgainstSection
from rarescore.report.sections.calibration import CalibrationSection, with_grade
from rarescore.report.sections.carried import CarriedSection
from rarescore.report.sections.caught import CaseSection, ValueSection
from rarescore.report.sections.curves import CURVES, overlaid, three_curves
from rarescore.report.sections.explorer import ExplorerSection
from rarescore.report.sections.gains import GainsSection, distribution_chart
from rarescore.report.sections.headline import HeadlineSection
from rarescore.report.sections.net_benefit import NetBenefitSection
from rarescore.report.sections.optional import LeftOutSection, OptionalSection
from rarescore.report.sections.partial_auc import PartialAucSection
from rarescore.report.sections.points import ChosenPointSection, PointsSection
from rarescore.report.sections.review import ReviewSection
from rarescore.report.sections.samples import SamplesSection
from rarescore.report.sections.segments import SegmentsSection, segments_at
from rarescore.report.sections.source import SourceSection
from rarescore.report.sections.strategy import StrategySection
from rarescore.tally.extent import probability_obstacle
from rarescore.tally.planner import Plan, run, together

# By the keyword that asks for each.
OPTIONAL: dict[str, type[OptionalSection]] = {
    "against": AgainstSection,
    "value": ValueSection,
    "case": CaseSection,
    "review": ReviewSection,
    "partial_auc": PartialAucSection,
    "gains": GainsSection,
    "strategy": StrategySection,
    "calibration": CalibrationSection,
    "net_benefit": NetBenefitSection,
    "by": SegmentsSection,
    "reference": SamplesSection,
}
_OF_ONE_MODEL = {
    "confusion": (confusion_chart, matrix_at),
    "distribution": (distribution_chart, histogram),
    "cost": (cost_chart, cost_curve),
}


def model_outline(point: OperatingPoint, kind: str, settings: Mapping[str, Any]) -> Outline:
    """`kind` is "evaluation", or "threshold" for a report about the point itself."""
    settings = with_grade(point, settings)
    if unknown := settings.keys() - OPTIONAL.keys():
        raise TypeError(
            f"There is no keyword {min(unknown)!r}. Sections are {', '.join(OPTIONAL)}."
        )
    given = {key: value for key, value in settings.items() if value is not None}
    plots = model_plots(lambda: {None: point}, given, _OF_ONE_MODEL)
    return Outline(partial(model_report, point, kind, given), plots, point.model.provenance.paths)


def model_plots(
    points: Callable[[], Mapping[Any, OperatingPoint]],
    settings: Mapping[str, Any] = {},
    others: Mapping[str, Any] = {},
) -> dict[str, Callable[[], Plot]]:
    """Every kind of plot on which the points' models can be overlaid."""
    kinds: dict[str, Any] = {**CURVES, "det": (det_chart, roc_curve), **others}
    for keyword, section in OPTIONAL.items():
        values = partial(section.analyse, setting=_setting(settings.get(keyword)))
        kinds |= {kind: (draw, values) for kind, draw in section.charts.items()}

    def plot(kind: str) -> Plot:
        draw, values = kinds[kind]
        return run(overlaid(draw, values, points()))

    return {kind: partial(plot, kind) for kind in kinds}


def model_report(
    point: OperatingPoint, kind: str, settings: Mapping[str, Any], scope: Scope
) -> Report:
    model, is_chosen, alone = point.model, kind == "threshold", {None: point}
    asked = [key for key in OPTIONAL if settings.get(key, False) is not False]
    extra = [k for k in OPTIONAL if OPTIONAL[k].is_on_every_page and k not in settings]
    shown = asked + extra if scope == Scope.FULL else asked
    parts = segments_at(point, settings["by"]) if "by" in asked else None
    given = {**settings, "by": parts}
    drawn = {k: v for k, v in _OF_ONE_MODEL.items() if scope and (k != "cost" or point.costs)}
    findings, summaries, optional, explorer, curves, *plots = run(
        together(
            about_model(model),
            _summaries(point, is_chosen),
            together(*(_optional(key, point, given) for key in shown)),
            stops_at(point) if scope == Scope.FULL else None,
            three_curves(alone if scope else {}),
            *(overlaid(*each, alone) for each in drawn.values()),
        )
    )
    plot_of, found = dict(zip(drawn, plots, strict=True)), dict(zip(shown, optional, strict=True))
    if isinstance(gains := found.get("gains"), GainsSection):
        found["gains"] = replace(gains, distribution=plot_of.get("distribution"))
    costs = [plot_of["cost"]] if "cost" in plot_of else []
    points = (ChosenPointSection if is_chosen else PointsSection)(summaries, costs)
    source, headline = SourceSection.of(model, findings), HeadlineSection(model)
    controls = [ExplorerSection(point, explorer, curves)] if explorer else []

    def listed(keys: list[str]) -> list[OptionalSection]:
        return [found[key] for key in keys if not isinstance(found[key], str)]

    def left_out(keys: list[str]) -> Section:
        return LeftOutSection(
            {key: found[key] for key in keys if isinstance(found[key], str)}, extra
        )

    own = [points, headline] if is_chosen else [headline, points]
    carried = CarriedSection.of(summaries[0])
    sections = [source, *carried, *own, *listed(asked), left_out(asked)]
    # What the reader asked for comes first, and segments first of all.
    wanted = listed(sorted(asked, key=lambda key: key != "by"))
    if is_chosen:
        order = [points, *wanted, *controls]
    elif point.choice.rule == "youden":
        order = [*wanted, *controls, points]
    else:
        order = [*wanted, points, *controls]
    everything = [source, headline, *carried, *order, *listed(shown[len(asked) :]), left_out(shown)]
    every_finding = [finding for section in sections for finding in section.findings()]
    verdict = tuple((point_verdict if is_chosen else model_verdict)(summaries[0], every_finding))
    verdict += tuple(said for section in listed(asked) for said in section.conclusions())
    verdict = carried[0].leading(verdict) if carried else verdict
    extras = costs + ([found["by"].telling_plot()] if "by" in found else [])
    overview = _overview(curves, plot_of, extras) if scope else ()
    paths = model.provenance.paths
    report = Report(kind, verdict, sections, everything, paths, overview, curves)
    credit = partial(for_validator, point, given, scope)
    return replace(report, journal=curves[:1], by_field={"credit": credit})


def stops_at(point: OperatingPoint) -> Plan[Any]:
    return (yield from stops_of((yield from usual_points(point))))


def _summaries(point: OperatingPoint, is_chosen: bool) -> Plan[Any]:
    points = [point] if is_chosen else (yield from usual_points(point))
    return (yield from together(*map(summarize_point, points)))


def _setting(given: Any) -> Any:
    return None if isinstance(given, bool) else given


def _optional(
    keyword: str, point: OperatingPoint, settings: Mapping[str, Any]
) -> Plan[OptionalSection | str]:
    """The section, or the reason why it cannot be given."""
    section, sample = OPTIONAL[keyword], point.model.sample
    if section.needs_probabilities and (obstacle := (yield from probability_obstacle(sample))):
        return obstacle
    own = _setting(settings.get(keyword))
    setting = (own, settings) if section.reads_other_settings else own
    return section((yield from section.analyse(point, setting)))


def _overview(
    curves: list[Plot], others: Mapping[str, Plot], extras: list[Plot]
) -> list[list[Plot]]:
    if not extras:
        return [curves[:2], [curves[2], others["confusion"]]]
    return [curves, [others["confusion"], *extras, others["distribution"]][:3]]
