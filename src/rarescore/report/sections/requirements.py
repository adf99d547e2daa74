"""The requirements that a result was held to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rarescore.analysis.requirements import Judged, Requirement, with_outcomes
from rarescore.errors import InputError
from rarescore.report.report import Report, Section
from rarescore.report.tables import Cell, Table
from rarescore.report.writer import Writer


@dataclass(frozen=True)
class RequirementsSection(Section):
    outcomes: Sequence[Judged]

    def json(self) -> Mapping[str, Any]:
        return {"requirements": [outcome for *_, outcome in self.outcomes]}

    def tables(self, write: Writer) -> Iterator[Table]:
        rows = [
            {
                "requirement": rule.text,
                "model": name,
                "required_of": Cell(name),
                "estimate": Cell(each.value, "score"),
                "outcome": write.cell("word.met")
                if each.met
                else Cell(write("word.unmet"), "alarm"),
            }
            for rule, name, each in sorted(self.outcomes, key=_failed_segments_first)
        ]
        model = "model" * any(row["model"] is not None for row in rows)
        model = "required_of" if any(rule.is_for_each for rule, *_ in self.outcomes) else model
        yield write.table("requirements", rows, f"requirement {model} estimate outcome")


def _failed_segments_first(judged: Judged) -> tuple[bool, bool]:
    """A table of many may be cut short."""
    rule, _, outcome = judged
    return rule.is_for_each, rule.is_for_each and outcome.met


def _judged_by(rule: Requirement, report: Report) -> dict[Any, dict[str, Any]]:
    if not rule.is_for_each:
        return {name: each.metrics() for name, each in (report.members or {None: report}).items()}
    found: dict[Any, dict[str, Any]] = {}
    for section in report.sections:
        for name, metrics in section.metrics_of_each().items():
            found.setdefault(name, {}).update(metrics)
    if not found:
        needed = "--features" if report.kind == "stability" else "--by"
        raise InputError(f"--require-each has nothing to judge. Add {needed}, or use --require.")
    return found


def held_to(report: Report, requirements: Sequence[Requirement]) -> tuple[Report, Sequence[Judged]]:
    if not requirements:
        return report, []
    section = RequirementsSection(
        [
            Judged(rule, name, rule.outcome(metrics, name))
            for rule in requirements
            for name, metrics in _judged_by(rule, report).items()
        ]
    )
    judged = replace(
        report,
        verdict=with_outcomes(report.verdict, section.outcomes),
        sections=[*report.sections, section],
        every_section=[*report.every_section, section],
    )
    return judged, section.outcomes
