"""Whether the scores can be read as probabilities."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np

from rarescore.analysis.calibration import Calibrated, CalibrationBin, calibrate
from rarescore.analysis.point import OperatingPoint
from rarescore.analysis.statements import Finding
from rarescore.measures.calibration import CALIBRATION
from rarescore.report.charts import Axis, Chart, Line, Named, Ranges, limits_of, markers, series
from rarescore.report.sections.optional import OptionalSection
from rarescore.report.tables import Table
from rarescore.report.writer import Writer
from rarescore.tally.planner import Plan
from rarescore.uncertainty.interval import Interval


def reliability_chart(write: Writer, items: Named) -> Chart:
    """Where most probabilities are small, both axes are logarithmic."""
    rows = [row for _, fit in items for row in fit.fine_bins]
    expected = np.array([row.expected for row in rows])
    values = np.r_[expected, limits_of([row.observed for row in rows])[::2].ravel()]
    top = float(np.nanmax(values))
    x, edge = Axis(write("plot.predicted_risk"), (-0.02 * top, 1.04 * top)), 0.0
    if np.median(expected) < 0.1 * top:
        floor = max(float(values[values > 0].min()) / 2, top * 1e-7)
        # Zero has no place on a log axis, so it is drawn at the edge.
        x, edge = Axis(x.label, (floor, top * 1.5), "log"), floor * 1.25
    marks: list[Any] = []
    for place, (name, fit) in enumerate(items):
        risks = np.maximum([row.expected for row in fit.fine_bins], edge)
        observed, low, high = limits_of([row.observed for row in fit.fine_bins])
        is_empty = observed < min(edge, 1e-300)
        label = write("column.model") if name is None else write.name(name)
        shown = np.where(is_empty, np.nan, observed)
        line = series(place, risks, shown, label, marker="dot", width=1.3)
        marks += [line, Ranges(risks, np.maximum(low, edge), high, line.colour, is_upright=True)]
        if is_empty.any():
            at, label = risks[is_empty], write("plot.none_observed")
            marks.append(markers(at, np.full(len(at), edge), label, line.colour, "below"))
    marks.append(Line([1e-300, 1], [1e-300, 1], write("plot.perfect")))
    return Chart(write("plot.calibration"), x, x._replace(label=write("plot.observed_rate")), marks)


class CalibrationSection(OptionalSection):
    name = "calibration"
    is_on_every_page = needs_probabilities = True
    charts: ClassVar = {"calibration": reliability_chart}
    values: Calibrated

    @staticmethod
    def analyse(point: OperatingPoint, setting: Any) -> Plan[Any]:
        return calibrate(point.model, setting)

    def findings(self) -> list[Finding]:
        return list(self.values.about_fit())

    def metrics(self) -> dict[str, Interval]:
        return {name: self.values.interval(name) for name in CALIBRATION}

    def content(self) -> Mapping[str, Any]:
        values = {name: self.values.value(name) for name in CALIBRATION}
        return {
            **values,
            "intervals": self.metrics(),
            "table": self.values.bins,
            "top": self.values.top_bins,
        }

    def tables(self, write: Writer) -> Iterator[Table]:
        yield write.table("calibration", write.explained(self.metrics()), "figure value meaning")
        yield write.table("reliability", self.values.bins, " ".join(CalibrationBin._fields))
        columns = " ".join(CalibrationBin._fields[1:])
        yield write.table("top_reliability", self.values.top_bins, columns, write("note.top"))
