"""What a credit validator's report has without being asked."""

from __future__ import annotations

from dataclasses import replace

from rarescore.analysis.point import OperatingPoint
from rarescore.analysis.samples import MOST_SAMPLES, in_order_of_use
from rarescore.analysis.segments import Segmentation
from rarescore.analysis.statements import Alarm, say
from rarescore.report.report import Report, Scope, Section
from rarescore.report.sections.samples import SamplesSection
from rarescore.report.sections.strategy import StrategySection
from rarescore.tally.planner import run

_MOST_IN_A_SENTENCE = 4


def for_validator(
    point: OperatingPoint,
    parts: Segmentation | None,
    decided: frozenset[str],
    scope: Scope,
    report: Report,
) -> Report:
    """`decided` has the keywords by which sections were asked for, or turned off."""
    added: list[Section] = []
    if scope == Scope.FULL and "strategy" not in decided:
        added.append(StrategySection(run(StrategySection.analyse(point, None))))
    count = len(parts.samples) if parts else 0
    if scope == Scope.FULL and "reference" not in decided and 1 < count <= MOST_SAMPLES:
        added.append(SamplesSection(run(SamplesSection.analyse(point, (None, parts)))))
    verdict = list(report.verdict)
    if parts and len(parts.models) > 1 and count <= _MOST_IN_A_SENTENCE:
        each = [
            say("verdict.gini_in", segment=name, gini=parts.models[name].value("gini"))
            for name in in_order_of_use(parts.models)
        ]
        after_alarms = sum(isinstance(statement, Alarm) for statement in verdict)
        verdict.insert(after_alarms, say("verdict.gini_by_segment", each=each))
    return replace(report, verdict=tuple(verdict), every_section=[*report.every_section, *added])
