"""One model on each part of the rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rarescore.analysis.point import OperatingPoint
from rarescore.analysis.segments import SEGMENT_RATES, Segmentation, segment
from rarescore.analysis.statements import Finding
from rarescore.measures.ranking import COMPARED
from rarescore.report.charts import Plot
from rarescore.report.formats import printable
from rarescore.report.interval_charts import Estimates, estimates_chart, trend_chart
from rarescore.report.sections.differences import DifferencesSection
from rarescore.report.sections.optional import OptionalSection
from rarescore.report.tables import Cell, Table
from rarescore.report.writer import Writer
from rarescore.tally.planner import Plan


class Segmented(NamedTuple):
    parts: Segmentation
    threshold_text: str | None


class SegmentsSection(OptionalSection):
    name = "segments"
    values: Segmented

    @staticmethod
    def analyse(point: OperatingPoint, setting: Any) -> Plan[Any]:
        parts = setting if isinstance(setting, Segmentation) else segment(point, setting)
        return Segmented(parts, (yield from parts.point.text()))

    def content(self) -> Mapping[str, Any]:
        parts, text = self.values
        shared = {"threshold": parts.point.threshold, "threshold_text": text}
        tables = {"table": parts.rows, "tests": parts.tests}
        return {"by": parts.column, "per": parts.per, **shared, **tables}

    def findings(self) -> Sequence[Finding]:
        return self.values.parts.findings

    def facts(self, write: Writer) -> Mapping[str, str]:
        column, per = self.values.parts.column, self.values.parts.per
        by = printable(column, 200)
        by = write("word.by_period", by=by, period=write(f"period.{per}")) if per else by
        return {} if column is None else {"by": by}

    def plots(self) -> list[Plot]:
        parts = self.values.parts
        draw = trend_chart if parts.per else estimates_chart
        return [Plot(draw, [(None, Estimates(parts.rows, "segment", each))]) for each in COMPARED]

    def tables(self, write: Writer) -> Iterator[Table]:
        parts, text = self.values
        rows = [
            {
                **row._asdict(),
                "rank": row.rank or Cell(None),
                "note": row.note and write(f"word.{row.note}"),
            }
            for row in parts.rows
        ]
        notes = "note" * any(row.note for row in parts.rows)
        sizes = f"segment rank n_positive n_negative prevalence {notes}"
        yield write.table("segments", rows, " ".join([sizes, *COMPARED]))
        note = write("note.shared_threshold", threshold=write.threshold(text).text)
        yield write.table("segment_rates", rows, " ".join(["segment", *SEGMENT_RATES]), note)
        yield from DifferencesSection(parts.tests).tables(write)

    def methods(self, write: Writer) -> Iterator[str]:
        return DifferencesSection(self.values.parts.tests).methods(write)
