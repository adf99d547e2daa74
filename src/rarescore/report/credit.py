"""What a credit validator's report has without being asked."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rarescore.analysis.point import OperatingPoint
from rarescore.analysis.samples import MOST_SAMPLES, in_order_of_use
from rarescore.analysis.segments import Segmentation
from rarescore.analysis.statements import Alarm, Verdict, say
from rarescore.report.report import Report, Scope
from rarescore.report.sections.samples import SamplesSection
from rarescore.report.sections.strategy import StrategySection
from rarescore.tally.planner import run

_MOST_IN_A_SENTENCE = 4


def for_validator(
    point: OperatingPoint, settings: Mapping[str, Any], scope: Scope, report: Report
) -> Report:
    """A section that is among the `settings` was already asked for, or turned off."""
    if scope == Scope.FULL:
        if "strategy" not in settings:
            strategy = StrategySection(run(StrategySection.analyse(point, None)))
            report = replace(report, every_section=[*report.every_section, strategy])
        charts = [p for s in report.every_section if s.name == "strategy" for p in s.plots()]
        report = replace(report, curves=[*report.curves, *charts])
    if settings["by"] is None:
        return report
    report = replace(report, verdict=_with_ginis(report.verdict, settings["by"]))
    return with_samples(settings, scope, report)


def with_samples(settings: Mapping[str, Any], scope: Scope, report: Report) -> Report:
    """With the gains and PSI of each of the segments in the setting "by"."""
    parts = settings["by"]
    if scope < Scope.FULL or "reference" in settings or not 1 < len(parts.samples) <= MOST_SAMPLES:
        return report
    section = SamplesSection(run(SamplesSection.analyse(parts.point, (None, settings))))
    return replace(report, every_section=[*report.every_section, section])


def _with_ginis(verdict: Verdict, parts: Segmentation) -> Verdict:
    """Development and later samples are judged apart, so their figures come before the whole's."""
    if len(parts.models) < 2 or len(parts.samples) > _MOST_IN_A_SENTENCE:
        return verdict
    each = [
        say("verdict.gini_in", segment=name, gini=parts.models[name].value("gini"))
        for name in in_order_of_use(parts.models)
    ]
    place = sum(isinstance(statement, Alarm) for statement in verdict)
    return (*verdict[:place], say("verdict.gini_by_segment", each=each), *verdict[place:])
