"""The requirements that a result was held to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rarescore.analysis.requirements import Outcome, Requirement, with_outcomes
from rarescore.report.report import Report, Section
from rarescore.report.tables import Cell, Table
from rarescore.report.writer import Writer


@dataclass(frozen=True)
class RequirementsSection(Section):
    outcomes: Sequence[Outcome]

    def json(self) -> Mapping[str, Any]:
        return {"requirements": self.outcomes}

    def tables(self, write: Writer) -> Iterator[Table]:
        rows = [
            {
                "requirement": each.requirement,
                "estimate": Cell(each.value, "score"),
                "outcome": write.cell("word.met")
                if each.met
                else Cell(write("word.unmet"), "alarm"),
            }
            for each in self.outcomes
        ]
        yield write.table("requirements", rows, "requirement estimate outcome")


def held_to(report: Report, requirements: Sequence[Requirement]) -> tuple[Report, list[Outcome]]:
    if not requirements:
        return report, []
    metrics = {name: each.metrics() for name, each in (report.members or {None: report}).items()}
    outcomes = [rule.outcome(own, name) for rule in requirements for name, own in metrics.items()]
    section = RequirementsSection(outcomes)
    judged = replace(
        report,
        verdict=with_outcomes(report.verdict, outcomes),
        sections=[*report.sections, section],
        every_section=[*report.every_section, section],
    )
    return judged, outcomes
