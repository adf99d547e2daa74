"""Operating points: one model's several, or the same rule's for each of several models."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rarescore.analysis.evaluation import goal_of, prices
from rarescore.analysis.point import COUNTS, OperatingPoint, PointSummary
from rarescore.measures.confusion import RATES
from rarescore.measures.thresholds import MONEY
from rarescore.report.charts import Plot
from rarescore.report.confusion import class_table
from rarescore.report.formats import to_float
from rarescore.report.report import Section
from rarescore.report.tables import Cell, Table, cell_of
from rarescore.report.writer import Writer


@dataclass(frozen=True)
class PointsSection(Section):
    """The first point leads."""

    name = "points"
    points: Sequence[PointSummary]
    cost_plots: Sequence[Plot] = ()

    def json(self) -> Mapping[str, Any]:
        return {"operating_points": [_entry(point) for point in self.points]}

    def metrics(self) -> Mapping[str, Any]:
        return _values(self.points[0])

    def lead(self, write: Writer) -> str:
        return _lead(write, self.points)

    def plots(self) -> Sequence[Plot]:
        return self.cost_plots

    def tables(self, write: Writer) -> Iterator[Table]:
        first, *others = self.points
        points = [first, *(p for p in others if p.point.choice.rule not in write.field.unused)]
        names = [_rule(write, point) for point in points]
        yield from point_tables(write, points, names)
        lead = self.points[0].point
        yield from _periods(write, self.points[0])
        yield _every_rate(write, points)
        note = write("note.at_point", goal=goal_of(lead))
        if write.field.used(["f1"]):
            yield class_table(write, lead.class_report(), lead.model, note, is_detail=True)

    def paper(self, write: Writer) -> Iterator[str]:
        return _paper(write, self.points[0].point)

    def interval_methods(self) -> Mapping[str, str]:
        return {name: self.points[0].intervals[name].method for name in ("precision", "recall")}


class ChosenPointSection(PointsSection):
    """The one point that a result is about."""

    def json(self) -> Mapping[str, Any]:
        entry = _entry(self.points[0])
        return {**entry, "operating_points": [entry]}

    def metrics(self) -> Mapping[str, Any]:
        return {**super().metrics(), "threshold": to_float(self.points[0].point.threshold)}

    def tables(self, write: Writer) -> Iterator[Table]:
        (own,) = self.points
        values, validation = _values(own), own.point.validation
        unseen = _out_of_sample(own.point) if validation else {}
        names = (*write.field.all_rates, *MONEY)
        rows = [
            {
                "figure": write.cell(f"column.{name}"),
                "value": cell_of(values[name], name),
                "out_of_sample": cell_of(unseen[name], name) if name in unseen else Cell(None),
            }
            for name in names
            if name in values
        ]
        yield next(point_tables(write, [own], [_rule(write, own)]))
        yield write.table("chosen_point", rows, "figure value" + " out_of_sample" * bool(unseen))
        yield from _periods(write, own)
        if write.field.used(["f1"]):
            yield class_table(write, own.point.class_report(), own.point.model)
        yield _every_rate(write, [own])


@dataclass(frozen=True)
class ModelPointsSection(Section):
    name = "points"
    points: Mapping[Any, PointSummary]
    is_asked_for: bool

    def lead(self, write: Writer) -> str:
        return _lead(write, self.points.values())

    def tables(self, write: Writer) -> Iterator[Table]:
        points = list(self.points.values())
        note = write("note.each_at_point", goal=goal_of(points[0].point))
        for place, table in enumerate(point_tables(write, points, list(self.points))):
            # A summary's tables follow one another, but a workbook has a sheet for each.
            is_said = place and write.most_rows is not None
            headings = [write("column.model"), *table.headings[1:]]
            notes = table.notes if is_said else [note, *table.notes]
            yield replace(table, headings=headings, notes=notes, is_detail=not self.is_asked_for)

    def paper(self, write: Writer) -> Iterator[str]:
        return _paper(write, next(iter(self.points.values())).point)


def point_tables(
    write: Writer, points: Sequence[PointSummary], names: Sequence[Any]
) -> Iterator[Table]:
    """Counts, rates and any costs, a row a point."""
    rows, with_asides = [], []
    for summary, name in zip(points, names, strict=True):
        threshold, validation = write.threshold(summary.threshold_text), summary.point.validation
        if validation and threshold.is_number:
            threshold = threshold._replace(limits=validation[:2])
        unseen = Cell(validation and validation.out_of_sample.cost, "amount")
        row = {"point": Cell(name), "threshold": threshold, "out_of_sample": unseen}
        rows.append({**_values(summary), **row})
        with_asides.append(rows[-1])
        if validation:
            aside = Cell(write("column.out_of_sample"), "aside")
            with_asides.append({**_out_of_sample(summary.point), "point": aside})
    has_range = any(row["threshold"].limits_text for row in rows)
    notes = [write("note.threshold_range")] * has_range
    counts = write.table("counts", rows, "point threshold tp fp fn tn", *notes)
    direction, *others = {summary.point.model.direction for summary in points}
    yield counts if others else write.signed(counts, direction)
    yield write.table("rates", with_asides, " ".join(["point", *write.field.rates]))
    if costs := points[0].point.costs:
        columns = f"point cost {'out_of_sample' * (len(with_asides) > len(rows))} saving"
        yield write.table("costs", rows, columns, write("note.prices", prices=prices(costs)))


def _is_chosen(point: OperatingPoint) -> bool:
    return point.choice.rule not in ("threshold", "default")


def _lead(write: Writer, points: Iterable[PointSummary]) -> str:
    is_chosen = any(_is_chosen(summary.point) for summary in points)
    return write("lead.points" if is_chosen else "lead.given_points")


def _paper(write: Writer, point: OperatingPoint) -> Iterator[str]:
    yield write("paper.chosen", goal=goal_of(point)) if _is_chosen(point) else write("paper.given")
    yield from rate_methods(write)
    if point.validation:
        yield write("paper.optimism")


def rate_methods(write: Writer) -> Iterator[str]:
    yield write("paper.rates")
    if "lr_positive" in write.field.all_rates:
        yield write("paper.likelihood_ratios")


def _out_of_sample(point: OperatingPoint) -> dict[str, Any]:
    """Every rate, as each trade shows others. A cost is known only where it was the rule."""
    assert point.held_out
    rates = {name: float(getattr(point.held_out.counts, name)) for name in RATES}
    return rates | {"cost": point.validation and point.validation.out_of_sample.cost}


def _rule(write: Writer, summary: PointSummary) -> str:
    return write(f"rule.{summary.point.choice.rule}")


def _values(summary: PointSummary) -> dict[str, Any]:
    return {**summary.intervals, **{name: summary.point.value(name) for name in COUNTS}}


def _entry(summary: PointSummary) -> dict[str, Any]:
    point = summary.point
    return {
        "rule": point.origin.rule,
        "settings": {**point.origin.settings, **(point.costs.settings if point.costs else {})},
        "threshold": point.threshold,
        "threshold_text": summary.threshold_text,
        **{name: point.value(name) for name in (*COUNTS, *RATES, *MONEY)},
        "validation": point.validation,
        "periods": point.choice.periods,
        "intervals": summary.intervals,
        "report": point.class_report(),
    }


def _periods(write: Writer, summary: PointSummary) -> Iterator[Table]:
    if periods := summary.point.choice.periods:
        row = {**periods._asdict(), "per": write.cell(f"period.{periods.per}")}
        yield write.table("periods", [row], " ".join(row))


def _every_rate(write: Writer, points: Sequence[PointSummary]) -> Table:
    headings = [write("column.figure"), *(_rule(write, point) for point in points)]
    values = [_values(point) for point in points]
    rows = [
        [write.cell(f"column.{name}"), *(cell_of(each[name], name) for each in values)]
        for name in write.field.used(["flagged", *RATES])
    ]
    return Table(write("table.every_rate"), headings, rows, is_detail=True, is_folded=True)
