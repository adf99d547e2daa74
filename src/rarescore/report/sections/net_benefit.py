"""The decision curve."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from rarescore.analysis.net_benefit import NetBenefit, net_benefits
from rarescore.analysis.point import OperatingPoint
from rarescore.report.charts import Axis, Chart, Level, Line, Named, with_limits
from rarescore.report.sections.optional import OptionalSection
from rarescore.report.tables import Cell, Table
from rarescore.report.writer import Writer
from rarescore.tally.planner import Plan


def decision_chart(write: Writer, items: Named) -> Chart:
    marks: list[Any] = []
    top = 0.0
    for place, (_, rows) in enumerate(items):
        risks, benefits, treat_all, _ = zip(*rows, strict=True)
        marks += with_limits(write, items, place, risks, benefits)
        marks.append(Line(risks, treat_all, write("column.treat_all"), dash="dashed"))
        top = max(top, *treat_all, *(benefit.high for benefit in benefits))
    x = Axis(write("column.risk_threshold"), ticks=5)
    if min(risks) > 0 and np.median(risks) < 0.15 * max(risks):
        x = Axis(x.label, (min(risks) / 1.2, max(risks) * 1.2), "log")
    # Treating all plunges far below zero, where nothing is of interest.
    y = Axis(write("plot.benefit"), (-0.275 * top, 1.1 * top) if top else (None, None))
    return Chart(write("plot.net_benefit"), x, y, [*marks, Level(0, write("column.treat_none"))])


class NetBenefitSection(OptionalSection):
    name = "net_benefit"
    is_on_every_page = needs_probabilities = True
    charts: ClassVar = {"net_benefit": decision_chart}
    values: list[NetBenefit]

    @staticmethod
    def analyse(point: OperatingPoint, setting: Any) -> Plan[Any]:
        return net_benefits(point.model, setting)

    def tables(self, write: Writer) -> Iterator[Table]:
        rows = [
            {**row._asdict(), "risk_threshold": Cell(row.threshold, "share")} for row in self.values
        ]
        yield write.table("net_benefit", rows, "risk_threshold model treat_all treat_none")
