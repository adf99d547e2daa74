"""The money, and the cases, that the leading point catches."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from rarescore.analysis.caught import Caught, cases_caught, value_caught
from rarescore.analysis.point import OperatingPoint
from rarescore.analysis.statements import Statement, say
from rarescore.report.sections.optional import OptionalSection
from rarescore.report.tables import Cell, Table
from rarescore.report.writer import Writer
from rarescore.tally.planner import Plan, known


class ValueSection(OptionalSection):
    name, style = "value", "amount"
    values: Caught

    @staticmethod
    def analyse(point: OperatingPoint, setting: Any) -> Plan[Any]:
        return known(value_caught(point, setting))

    def json(self) -> Mapping[str, Any]:
        return {f"{self.name}_caught": self.values._asdict()}

    def metrics(self) -> Mapping[str, Any]:
        _, caught, missed, _, recall = self.values
        found = {"recall": recall, "caught": caught, "missed": missed}
        return {f"{self.name}_{key}": value for key, value in found.items()}

    def conclusions(self) -> Iterator[Statement]:
        column, caught, _, total, recall = self.values
        unit = say("verdict.case_column" if column else "verdict.case_unit", column=column)
        code = f"verdict.{self.name}_caught"
        yield say(code, caught=caught, total=total, unit=unit, **vars(recall))

    def tables(self, write: Writer) -> Iterator[Table]:
        column, caught, missed, total, recall = self.values
        sums = {"caught_total": total, "caught_part": caught, "missed_part": missed}
        row: dict[str, Any] = {"counted_by": Cell(column)} if column else {}
        row |= {key: Cell(value, self.style) for key, value in sums.items()}
        row[f"{self.name}_recall"] = recall
        yield write.table(self.name, [row], " ".join(row))

    def interval_methods(self) -> Mapping[str, str]:
        return {f"{self.name}_recall": self.values.recall.method}


class CaseSection(ValueSection):
    name, style = "case", "count"

    @staticmethod
    def analyse(point: OperatingPoint, setting: Any) -> Plan[Any]:
        return known(cases_caught(point, setting))
