"""The cut-off strategy: the bad rate that comes with each approval rate."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar

from rarescore.analysis.point import OperatingPoint
from rarescore.analysis.strategy import CutOff, Strategy, strategy_of
from rarescore.report.charts import UNIT_RANGE, Axis, Chart, Named, with_limits
from rarescore.report.sections.gains import score_cell
from rarescore.report.sections.optional import OptionalSection
from rarescore.report.tables import Cell, Table, cell_of
from rarescore.report.writer import Writer
from rarescore.tally.planner import Plan

_COUNTS = ("approved", "approved_bads")


def strategy_chart(write: Writer, items: Named) -> Chart:
    marks: list[Any] = []
    for place, (_, strategy) in enumerate(items):
        rows = [row for row in strategy.cut_offs if row.approved]
        approval = [row.approval_rate.estimate for row in rows]
        marks += with_limits(write, items, place, approval, [row.bad_rate for row in rows])
    x = Axis(write("column.cut_approval_rate"), UNIT_RANGE, style="percent")
    y = Axis(write("column.cut_bad_rate"), (0, None), style="percent")
    return Chart(write("plot.strategy"), x, y, marks)


class StrategySection(OptionalSection):
    name = "strategy"
    charts: ClassVar = {"strategy": strategy_chart}
    values: Strategy

    @staticmethod
    def analyse(point: OperatingPoint, setting: Any) -> Plan[Any]:
        return strategy_of(point.model, setting)

    def content(self) -> list[CutOff]:
        return self.values.cut_offs

    def tables(self, write: Writer) -> Iterator[Table]:
        cut_offs, texts, _, direction = self.values
        rows = [self._cells(write, *each) for each in zip(cut_offs, texts, strict=True)]
        columns = " ".join(rows[0])
        table = write.table("strategy", rows, columns, write("note.strategy"))
        yield write.signed(table, direction)

    def methods(self, write: Writer) -> Iterator[str]:
        yield write("method.strategy")

    def _cells(self, write: Writer, row: CutOff, text: str | None) -> dict[str, Cell]:
        """Only the two rates that a cut-off is chosen by show their limits."""
        grades = self.values.grades
        is_grade = grades and text is not None
        cells = {
            "threshold": score_cell(row.threshold, grades) if is_grade else write.threshold(text),
            "cut_riskiest": score_cell(row.riskiest_approved, grades),
            "cut_approval_rate": cell_of(row.approval_rate, "rate"),
            "cut_bad_rate": cell_of(row.bad_rate, "rate"),
        }
        for key, value in list(row._asdict().items())[len(cells) :]:
            is_count = key in _COUNTS
            cells[f"cut_{key}"] = (
                Cell(value, "count") if is_count else Cell(value.estimate, "share")
            )
        return cells
