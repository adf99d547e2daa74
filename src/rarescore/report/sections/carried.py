"""A point from earlier rows: then beside now, and whether its promise holds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from rarescore.analysis.carried import Promise, changed, figures_of, promise_of
from rarescore.analysis.evaluation import goal_of
from rarescore.analysis.point import Earlier, OperatingPoint, PointSummary
from rarescore.analysis.statements import Alarm, Statement, Verdict, say
from rarescore.measures.confusion import RATES
from rarescore.measures.thresholds import MONEY
from rarescore.report.report import Section
from rarescore.report.tables import Cell, Table, cell_of
from rarescore.report.writer import Writer
from rarescore.tally.planner import run
from rarescore.uncertainty.interval import Interval


@dataclass(frozen=True)
class CarriedSection(Section):
    name = "carried"
    point: OperatingPoint
    earlier: Earlier
    now: Mapping[str, Any]
    promise: Promise | None

    @classmethod
    def of(cls, lead: PointSummary) -> list[CarriedSection]:
        """Empty, unless the point was carried."""
        point = lead.point
        if point.earlier is None:
            return []
        promise = promise_of(point, run(point.spread()))
        return [cls(point, point.earlier, figures_of(point, lead.intervals), promise)]

    def json(self) -> Mapping[str, Any]:
        content = {
            "then": self.earlier.figures,
            "now": self.now,
            "changed": list(changed(self.earlier.figures, self.now)),
            "promise": self.promise and self.promise._asdict(),
            "not_carried": self.earlier.not_carried,
        }
        return {self.name: content}

    def leading(self, verdict: Verdict) -> Verdict:
        """The verdict, opened by how the point has fared. Alarms of any kind still come first."""
        return tuple(sorted([*self._fared(), *verdict], key=lambda s: not isinstance(s, Alarm)))

    def _fared(self) -> Iterator[Statement]:
        origin, then = self.earlier.choice, self.earlier.figures
        code = "verdict.carried_given" if origin.rule == "threshold" else "verdict.carried"
        yield say(code, goal=goal_of(replace(self.point, choice=origin)))
        if self.promise:
            yield _promised(self.promise)
        changes = [
            say("promised.change", figure=n, then=then[n].estimate, now=self.now[n].estimate)
            for n in changed(then, self.now)
        ]
        is_kept = not self.promise or self.promise.status == "holds"
        if changes:
            yield say("verdict.carried_changed", changes=changes)
        elif is_kept and isinstance(then["recall"], Interval) and self.point.value("flagged"):
            yield say("verdict.carried_steady")
        yield from (say(f"verdict.{what}_not_carried") for what in self.earlier.not_carried)

    def tables(self, write: Writer) -> Iterator[Table]:
        sides = {"then": self.earlier.figures, "now": self.now}
        moved = list(changed(*sides.values()))
        promised = [self.promise.figure] if self.promise else []
        names = ["rows", "prevalence", *write.field.all_rates, "mean_flagged", *promised, *moved]
        rows = [
            {
                "figure": write.cell(f"column.{name}"),
                **{side: _cell(own, name) for side, own in sides.items()},
                "note": Cell(write("word.changed"), "alarm") if name in moved else Cell(None),
            }
            for name in dict.fromkeys([*names, *MONEY])
            if any(name in own for own in sides.values())
        ]
        yield write.table("carried", rows, "figure then now" + " note" * bool(moved))


def _cell(figures: Mapping[str, Any], name: str) -> Cell:
    return cell_of(figures[name], name) if name in figures else Cell(None)


def _promised(promise: Promise) -> Statement:
    figure, target, value, status = promise
    if value.estimate != value.estimate:
        return Alarm("alarm.promise_undefined")
    code = "promised.share" if figure in RATES else "promised.count"
    reading = say(code, figure=figure, target=target, **vars(value))
    if status == "broken":
        return Alarm("alarm.promise_broken", {"reading": reading})
    return say(f"verdict.promise_{status}", reading=reading)
