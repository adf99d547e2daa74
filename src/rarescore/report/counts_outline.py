"""The report on a bare confusion matrix, which has no scores, threshold or curves."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from rarescore.analysis.evaluation import confusion_verdict
from rarescore.analysis.findings import about_balance, about_size
from rarescore.analysis.point import COUNTS, OperatingPoint, summarize_point
from rarescore.measures.confusion import RATES
from rarescore.report.charts import Plot
from rarescore.report.confusion import Matrix, class_table, confusion_chart, confusion_table
from rarescore.report.report import Outline, Report, Scope
from rarescore.report.sections.points import PointsSection, rate_methods
from rarescore.report.sections.source import SourceSection
from rarescore.report.tables import Table, cell_of
from rarescore.report.writer import Writer
from rarescore.tally.planner import run

_LEADING = ("recall", "precision", "specificity", "npv")


@dataclass(frozen=True)
class MatrixSection(PointsSection):
    name = "matrix"

    def json(self) -> Mapping[str, Any]:
        point, _, intervals = self.points[0]
        values = {name: point.value(name) for name in (*COUNTS, *RATES)}
        return {**values, "intervals": intervals, "report": point.class_report()}

    def plots(self) -> list[Plot]:
        return [_plot(self.points[0].point)]

    def tables(self, write: Writer) -> Iterator[Table]:
        point, _, intervals = self.points[0]
        leading = write.field.all_rates if write.field.publishes else _LEADING
        rows = [
            {"figure": write.cell(f"column.{name}"), "value": cell_of(intervals[name], name)}
            for name in write.field.used(dict.fromkeys([*leading, *RATES]))
        ]
        yield confusion_table(write, _matrix(point))
        yield write.table("every_rate", rows, "figure value")
        if write.field.used(["f1"]):
            yield class_table(write, point.class_report(), point.model, is_detail=True)

    def paper(self, write: Writer) -> Iterator[str]:
        return rate_methods(write)


def confusion_outline(point: OperatingPoint) -> Outline:
    def report(scope: Scope) -> Report:
        model, summary = point.model, run(summarize_point(point))
        findings = (*about_size(model.sample), *about_balance(model))
        source = SourceSection.of(model, findings)
        values = {key: value for key, value in source.values.items() if key != "direction"}
        sections = [replace(source, values=values), MatrixSection([summary])]
        verdict = tuple(confusion_verdict(summary, findings))
        return Report("confusion", verdict, sections, sections, (), [[_plot(point)]])

    return Outline(report, {"confusion": lambda: _plot(point)}, ())


def _matrix(point: OperatingPoint) -> Matrix:
    return Matrix((1, 0), point.counts.matrix())


def _plot(point: OperatingPoint) -> Plot:
    return Plot(confusion_chart, [(None, _matrix(point))])
