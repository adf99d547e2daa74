"""Figures tested against stated values, such as those at the model's development."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from rarescore.analysis.against import FallTest, about_falls, fall_tests, no_fall
from rarescore.analysis.point import OperatingPoint
from rarescore.analysis.requirements import DIFFERENCE
from rarescore.analysis.samples import MOST_SAMPLES
from rarescore.analysis.statements import Finding, Statement
from rarescore.report.sections.optional import OptionalSection
from rarescore.report.tables import Cell, Table
from rarescore.report.writer import Writer
from rarescore.tally.planner import Plan, known


class Tested(NamedTuple):
    tests: list[FallTest]
    has_too_many_segments: bool


class AgainstSection(OptionalSection):
    name = "against"
    reads_other_settings = True
    values: Tested

    @staticmethod
    def analyse(point: OperatingPoint, setting: Any) -> Plan[Any]:
        stated, parts = setting[0], setting[1]["by"]
        is_too_many = parts is not None and len(parts.samples) > MOST_SAMPLES
        return known(Tested(fall_tests(point.model, stated, parts), is_too_many))

    def content(self) -> list[FallTest]:
        return self.values.tests

    def metrics(self) -> Mapping[str, Any]:
        tests = self.values.tests
        own = {test.metric + DIFFERENCE: test.difference for test in tests if test.segment is None}
        return {**own, "against_p": min(test.p_adjusted for test in tests)}

    def findings(self) -> list[Finding]:
        return about_falls(self.values.tests)

    def conclusions(self) -> Iterator[Statement]:
        return no_fall(self.values.tests)

    def tables(self, write: Writer) -> Iterator[Table]:
        tests = self.values.tests
        rows = [
            {
                **test._asdict(),
                "segment": write("word.every_row") if test.segment is None else test.segment,
                "figure": write.cell(f"column.{test.metric}"),
                "difference": Cell(test.difference.estimate, "signed"),
                "p_fall": Cell(test.p_value, "p"),
                "outcome": Cell(write("word.fallen"), "alarm")
                if test.fallen
                else write.cell("word.no_fall"),
            }
            for test in tests
        ]
        segment = "segment" * (tests[-1].segment is not None)
        adjusted = "p_adjusted" * (len(tests) > 1)
        columns = f"{segment} figure value against difference p_fall {adjusted} outcome"
        notes = [
            write("note.against"),
            *[write("note.against_holm", count=len(tests))] * bool(adjusted),
        ]
        yield write.table("against", rows, columns, *notes)

    def omissions(self, write: Writer) -> Iterator[str]:
        if self.values.has_too_many_segments:
            yield write("note.against_whole_only", most=MOST_SAMPLES)

    def methods(self, write: Writer) -> Iterator[str]:
        yield write("method.against")
