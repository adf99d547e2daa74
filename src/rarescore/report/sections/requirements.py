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
    """Each outcome stands by its rule and the model that it judges, if there are several."""

    outcomes: Sequence[tuple[Requirement, Any, Outcome]]

    def json(self) -> Mapping[str, Any]:
        return {"requirements": [outcome for *_, outcome in self.outcomes]}

    def tables(self, write: Writer) -> Iterator[Table]:
        rows = [
            {
                "requirement": rule.text,
                "model": name,
                "estimate": Cell(each.value, "score"),
                "outcome": write.cell("word.met")
                if each.met
                else Cell(write("word.unmet"), "alarm"),
            }
            for rule, name, each in self.outcomes
        ]
        model = "model" * any(row["model"] is not None for row in rows)
        yield write.table("requirements", rows, f"requirement {model} estimate outcome")


def held_to(report: Report, requirements: Sequence[Requirement]) -> tuple[Report, list[Outcome]]:
    if not requirements:
        return report, []
    metrics = {name: each.metrics() for name, each in (report.members or {None: report}).items()}
    section = RequirementsSection(
        [(rule, n, rule.outcome(own, n)) for rule in requirements for n, own in metrics.items()]
    )
    outcomes = [outcome for *_, outcome in section.outcomes]
    judged = replace(
        report,
        verdict=with_outcomes(report.verdict, outcomes),
        sections=[*report.sections, section],
        every_section=[*report.every_section, section],
    )
    return judged, outcomes
