"""The ROC, precision-recall and K-S curves of several models, segments or classes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rarescore.analysis.curves import ks_curve, pr_curve, roc_curve
from rarescore.analysis.point import OperatingPoint
from rarescore.analysis.statements import Statement, say
from rarescore.report.charts import Plot
from rarescore.report.curve_charts import ks_chart, pr_chart, roc_chart
from rarescore.report.report import Section
from rarescore.report.writer import Writer
from rarescore.tally.planner import Plan, together

CURVES = {"roc": (roc_chart, roc_curve), "pr": (pr_chart, pr_curve), "ks": (ks_chart, ks_curve)}


def overlaid(draw: Any, values: Any, points: Mapping[Any, OperatingPoint]) -> Plan[Plot]:
    """`values` makes a plan from a point, and `draw` a chart from what the plans give."""
    found = yield from together(*map(values, points.values()))
    return Plot(draw, list(zip(points, found, strict=True)))


def three_curves(points: Mapping[Any, OperatingPoint]) -> Plan[list[Plot]]:
    return together(*(overlaid(*kind, points) for kind in CURVES.values() if points))


@dataclass(frozen=True)
class CurvesSection(Section):
    """Where some of a `total` are left out, the `remark` says which are drawn."""

    name = "curves"
    curves: Sequence[Plot]
    total: int = 0
    remark: Statement | None = None

    def plots(self) -> Sequence[Plot]:
        return self.curves

    def lead(self, write: Writer) -> str:
        shown, said = len(self.curves[0].items), [say("lead.curves"), self.remark]
        if shown < self.total:
            said.insert(1, say("page.some_curves", shown=shown, total=self.total))
        elif self.total:
            said.pop()
        return write.paragraph(filter(None, said))
